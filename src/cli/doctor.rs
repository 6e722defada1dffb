//! `kn-usher doctor`

use std::process::ExitCode;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::flags::block_on;
use super::inspect::{Format, InspectFlags, unread_in_cluster, unread_in_dump};
use super::verdict::to_stdout;
use crate::diagnose::{Status, doctor};
use crate::knative::Kind;
use crate::report::{Examined, write_json};

/// Without one of these in a dump, a check is unknown.
const NEEDED: [Kind; 6] = [
    Kind::ConfigMap,
    Kind::Deployment,
    Kind::CoreService,
    Kind::EndpointSlice,
    Kind::NetworkPolicy,
    Kind::ValidatingWebhooks,
];

pub fn run(flags: &InspectFlags) -> Result<ExitCode> {
    flags.warn_of_unknown_release();
    let examined = match &flags.from {
        Some(path) => {
            let (world, taken) = flags.load(path, &flags.knative_namespace)?;
            let lacking = NEEDED.into_iter().filter(|kind| world.store(*kind).entries().next().is_none());
            Examined { examination: doctor(world.lister(), taken), unread: unread_in_dump(lacking) }
        }
        None => block_on(async {
            let (client, now) = (flags.cluster.client().await?, Timestamp::now());
            let (examination, fetcher) =
                flags.fetch(&client, &flags.knative_namespace, |_, cluster| doctor(cluster, now)).await?;
            Ok(Examined { examination, unread: unread_in_cluster(&fetcher) })
        })?,
    };
    if examined.examination.checks.iter().all(|check| check.status == Status::Unknown) {
        bail!("nothing of Knative could be read: {}", examined.unread.join(". "));
    }
    to_stdout(|out| match flags.format {
        Format::Text => examined.write_text(out),
        Format::Json => write_json(&examined, out),
    })?;
    Ok(ExitCode::from(u8::from(!examined.examination.healthy)))
}
