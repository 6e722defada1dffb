//! `DeploymentHealthy`.

use super::{ConditionType, Fault, Verdict};
use crate::api::Kind;
use crate::api::condition::State;
use crate::snapshot::{Cached, Revision, Snapshot};
use crate::syntax::Quoted;

pub const DEPLOYMENT_HEALTHY: ConditionType = ConditionType { name: "DeploymentHealthy", is_lazy: true };

const NO_POD: &str = "NoAvailablePod";

pub fn judge(revision: &Cached<Revision>, snapshot: &Snapshot) -> Verdict {
    let mut deployments = snapshot.deployments.linked_to(Kind::Revision, &revision.meta.namespace, &revision.meta.name);
    let Some(deployment) = deployments.find(|deployment| deployment.meta.is_controlled_by(&revision.meta)) else {
        return Verdict::Silent;
    };
    let stored = revision.status.conditions.get(DEPLOYMENT_HEALTHY.name);
    let has_a_cause = stored.is_some_and(|stored| stored.state == State::False && &*stored.reason != NO_POD);
    let (ready, wanted) = (&deployment.ready, deployment.wanted_pods);
    match ready.state {
        // Knative scales a failed Revision to zero, after which its Deployment no longer says why.
        State::False if has_a_cause && wanted == 0 => Verdict::Silent,
        State::False => Verdict::Bad(Fault::new(
            if ready.reason.is_empty() { "DeploymentFailed" } else { &ready.reason },
            &ready.message,
        )),
        State::Unknown if deployment.available_pods > 0 => Verdict::Unknown(Fault::new(&ready.reason, &ready.message)),
        _ if deployment.available_pods > 0 => Verdict::Good,
        _ if has_a_cause || wanted == 0 => Verdict::Silent,
        _ => {
            let name = Quoted(&deployment.meta.name);
            Verdict::Pending(Fault::new(
                NO_POD,
                format!("the Deployment {name} wants Pods and has none available. Their events say why"),
            ))
        }
    }
}
