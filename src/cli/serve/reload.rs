//! Follows the file of `--policy`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::cli::flags::ClusterPolicyFlags;
use crate::cli::project::Project;
use crate::cluster::Cache;
use crate::rules::guards::Policy;
use crate::sources::files::Entry;

const POLL: Duration = Duration::from_millis(500);

/// Fails on a file that is broken from the start.
pub fn start(policy: &ClusterPolicyFlags, cache: &Arc<Cache>) -> Result<()> {
    let Some(file) = &policy.file else { return Ok(()) };
    let (source, flags) = (Entry::named(file).read()?, policy.flags.policy());
    cache.set_policy(Project::parse(&source)?.policy(flags.clone()));
    tokio::spawn(follow(file.clone(), source.text, flags, cache.clone()));
    Ok(())
}

/// A file that is broken or gone leaves the last good policy in place.
async fn follow(file: PathBuf, loaded: String, flags: Policy, cache: Arc<Cache>) {
    let (mut earlier, mut handled) = (None, Some(loaded));
    loop {
        tokio::time::sleep(POLL).await;
        let source = Entry::named(&file).read();
        let text = source.as_ref().ok().map(|source| source.text.clone());
        // It must read the same twice, as a file that is half written can be a valid policy without its limits.
        if std::mem::replace(&mut earlier, text.clone()) != text || handled == text {
            continue;
        }
        handled = text;
        let project = source.and_then(|source| Project::parse(&source));
        match &project {
            Ok(project) => {
                cache.set_policy(project.policy(flags.clone()));
                tracing::info!(file = %file.display(), "loaded the policy");
            }
            Err(error) => tracing::warn!(cause = format!("{error:#}"), "keeping the last good policy"),
        }
        cache.metrics.policy_valid.set(project.is_ok().into());
    }
}
