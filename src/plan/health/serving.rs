//! `IngressConfigured` and `WorkloadsHealthy`.

use super::{ConditionType, Fault, Verdict, findings};
use crate::api::condition::State;
use crate::api::ingress_class::Plugin;
use crate::api::{Kind, keys};
use crate::config::section_of;
use crate::rules::guards::Context;
use crate::snapshot::{Cached, Deployment, KnativeServing, Lookup, Snapshot};
use crate::syntax::{Listed, Quoted};

pub const INGRESS_CONFIGURED: ConditionType = ConditionType { name: "IngressConfigured", is_lazy: false };
pub const WORKLOADS_HEALTHY: ConditionType = ConditionType { name: "WorkloadsHealthy", is_lazy: false };

pub fn ingress(serving: &Cached<KnativeServing>, context: &Context) -> Verdict {
    if let Some(fault) = findings(Kind::KnativeServing, &serving.excerpt, &serving.meta, context) {
        return Verdict::Bad(fault);
    }
    let live = match context.snapshot.network_configs.lookup(&serving.meta.namespace, "config-network") {
        Lookup::Found(config) => config.ingress_class.as_deref().unwrap_or(Plugin::Istio.class()),
        Lookup::Absent => {
            return Verdict::Unknown(Fault::new("ConfigMapMissing", "the operator has not made config-network yet"));
        }
        Lookup::Unknown => return Verdict::Silent,
    };
    let document = serving.excerpt.document();
    let asked = section_of(document.root(), "config-network").first_of(keys::INGRESS_CLASS_SETTING);
    // One that names no class leaves the ConfigMap to its user.
    match asked.map_or(live, |class| class.text().trim()) {
        asked if asked == live => Verdict::Good,
        asked => {
            let (asked, live) = (Quoted(asked), Quoted(live));
            let message = format!(
                "config-network gives the class {live}, where this object asks for {asked}. If that lasts, see the operator's log, and look for another spelling of the key in the ConfigMap"
            );
            Verdict::Bad(Fault::new("ClassNotApplied", message))
        }
    }
}

pub fn workloads(serving: &Cached<KnativeServing>, snapshot: &Snapshot) -> Verdict {
    if !snapshot.deployments.listed {
        return Verdict::Silent;
    }
    let owned: Vec<_> = snapshot.deployments_of(serving).collect();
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
    } else {
        let reason = if owned.iter().all(|deployment| deployment.available) {
            "RolloutUnfinished"
        } else {
            "DeploymentUnavailable"
        };
        Verdict::Pending(Fault::new(reason, message))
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
