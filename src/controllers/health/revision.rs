//! `DeploymentHealthy`.

use super::{ConditionType, Fault, Pass, Verdict};
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::knative::condition::{Condition, State};

pub const DEPLOYMENT_HEALTHY: ConditionType =
    ConditionType { name: "DeploymentHealthy", on: &[Kind::Revision], is_lazy: true, verdict };

const NO_POD: &str = "NoAvailablePod";

fn verdict(pass: &Pass, stored: Option<&Condition>) -> Verdict {
    let Some(deployment) = pass.cluster.deployments_of(pass.object.meta).next() else { return Verdict::KeepStored };
    let has_a_cause = stored.is_some_and(|stored| stored.state == State::False && &*stored.reason != NO_POD);
    let (ready, wanted) = (&deployment.ready, deployment.wanted_pods);
    match ready.state {
        // Knative scales a failed Revision to zero, after which its Deployment no longer says why.
        State::False if has_a_cause && wanted == 0 => Verdict::KeepStored,
        State::False if ready.reason.is_empty() => Verdict::Bad(Fault::new("DeploymentFailed", &ready.message)),
        State::False => Verdict::Bad(Fault::new(&ready.reason, &ready.message)),
        State::Unknown if deployment.available_pods > 0 => Verdict::Unknown(Fault::new(&ready.reason, &ready.message)),
        _ if deployment.available_pods > 0 => Verdict::Good,
        _ if has_a_cause || wanted == 0 => Verdict::KeepStored,
        _ => {
            let name = Quoted(&deployment.meta.name);
            let message = format!("the Deployment {name} wants Pods and has none available. Their events say why");
            Verdict::Pending(Fault::new(NO_POD, message))
        }
    }
}
