//! `IngressConfigured` and `WorkloadsHealthy`.

use super::findings::{self, keep_stored_if_unsynced};
use super::{ConditionType, Fault, Pass, Verdict};
use crate::document::syntax::{Listed, Quoted};
use crate::knative::condition::{Condition, State};
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object};
use crate::world::model::Installation;
use crate::world::{Deployment, KnativeConfigMap, Lookup};

pub const INGRESS_CONFIGURED: ConditionType =
    ConditionType { name: "IngressConfigured", on: &[Kind::KnativeServing], is_lazy: false, verdict: ingress };
pub const WORKLOADS_HEALTHY: ConditionType =
    ConditionType { name: "WorkloadsHealthy", on: &[Kind::KnativeServing], is_lazy: false, verdict: workloads };

/// Its ConfigMaps and Deployments are then in another cluster.
fn is_remote(pass: &Pass) -> bool {
    pass.object.document().root().spec().get("clusterProfileRef").exists()
}

fn ingress(pass: &Pass, stored: Option<&Condition>) -> Verdict {
    let verdict = match (findings::verdict(pass, stored), class_applied(pass)) {
        (Verdict::Bad(fault), _) | (_, Verdict::Bad(fault)) => Verdict::Bad(fault),
        (Verdict::Good, of_the_class) => of_the_class,
        (warning, _) => warning,
    };
    keep_stored_if_unsynced(verdict, pass, stored)
}

fn class_applied(pass: &Pass) -> Verdict {
    let live = match pass.cluster.get::<KnativeConfigMap>(&pass.object.meta.namespace, "config-network") {
        _ if is_remote(pass) => return Verdict::Good,
        Lookup::Found(network) => network.ingress_class.as_deref().unwrap_or(Plugin::DEFAULT.class()),
        Lookup::Absent => {
            return Verdict::Unknown(Fault::new("ConfigMapMissing", "the operator has not made config-network yet"));
        }
        Lookup::Unknown => return Verdict::KeepStored,
    };
    let document = pass.object.document();
    // A KnativeServing that names no class leaves the ConfigMap to its user.
    let Some(asked) = Installation::of(document.root()).class.filter(|it| *it != live) else { return Verdict::Good };
    let (asked, live) = (Quoted(asked), Quoted(live));
    let message = format!(
        "config-network gives the class {live}, where this object asks for {asked}. If that lasts, see the operator's log, and look for another spelling of the key in the ConfigMap"
    );
    Verdict::Bad(Fault::new("ClassNotApplied", message))
}

fn workloads(pass: &Pass, _: Option<&Condition>) -> Verdict {
    if is_remote(pass) {
        return Verdict::Remove;
    }
    if !pass.context.world.deployments.is_listed() {
        return Verdict::KeepStored;
    }
    let owned: Vec<_> = pass.cluster.deployments_of(pass.object.meta).collect();
    let lagging: Vec<_> = owned
        .iter()
        .filter_map(|deployment| Some(format!("{} {}", Quoted(&deployment.meta.name), lag(deployment)?)))
        .collect();
    let message = format!("Deployments that are not healthy: {}", Listed(&lagging));
    if owned.is_empty() {
        Verdict::Unknown(Fault::new("NoDeployments", "the operator has made no Deployment yet"))
    } else if owned.iter().any(|deployment| deployment.ready.state == State::False) {
        Verdict::Bad(Fault::new("DeploymentFailed", message))
    } else if lagging.is_empty() {
        Verdict::Good
    } else if owned.iter().all(|deployment| deployment.available) {
        Verdict::Pending(Fault::new("RolloutUnfinished", message))
    } else {
        Verdict::Pending(Fault::new("DeploymentUnavailable", message))
    }
}

fn lag(deployment: &Deployment) -> Option<String> {
    if deployment.ready.state == State::False {
        Some(format!("has failed ({})", deployment.ready.reason))
    } else if !deployment.available {
        Some("is not available".into())
    } else {
        (!deployment.rolled_out).then(|| "has not finished rolling out".into())
    }
}
