use crate::document::syntax::quantity::Quantity;
use crate::knative::config::defaults::RESOURCES;
use crate::knative::config::setting::Setting;
use crate::knative::config::table::autoscaler::{INITIAL_SCALE, MAX_SCALE, POD_RETENTION, SCALE_TO_ZERO};
use crate::knative::config::table::istio;
use crate::knative::config::table::leader_election::{LEASE_DURATION, RENEW_DEADLINE, RETRY_PERIOD};
use crate::rules::guards::prelude::*;

guard! {
    /// Two settings of one ConfigMap contradict one another
    ///
    /// Knative accepts a default request above the default limit, and then no Revision starts. It accepts an `initial-
    /// scale` above `max-scale`. It accepts timings for leader election that make every controller exit at its next
    /// restart. One of the two settings is often a default that nobody wrote.
    id: "config-conflict",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-leader-election, namespace: knative-serving}
 data:
   lease-duration: 15s
+  renew-deadline: 10s
+  retry-period: 2s
",
}

const NO_LEADER: &str = "every controller would exit at its next restart";

fn milli(setting: Setting) -> Option<i128> {
    Quantity::parse(setting.text).map(Quantity::milli)
}

fn seconds(setting: Setting) -> f64 {
    setting.duration().unwrap_or_default().as_secs_f64()
}

fn check(subject: &Subject, report: &mut Report) {
    if let Some(list) = subject.written(istio::EXTERNAL_GATEWAYS).or_else(|| subject.written(istio::LOCAL_GATEWAYS))
        && let settings = subject.settings_after(&[ConfigMap::Istio])
        && [istio::NAMED_GATEWAYS, istio::NAMED_LOCAL_GATEWAYS]
            .iter()
            .any(|key| settings.values(key.map).all(key).next().is_some())
    {
        let message = say!(
            "net-istio cannot load this list beside keys that start with gateway. or local-gateway",
            "Move those into the lists"
        );
        report.flag(list, message);
    }
    if let Some(field) = subject.written(POD_RETENTION)
        && let settings = subject.settings_after(&[ConfigMap::Autoscaler])
        && !settings.get(SCALE_TO_ZERO).is_on()
        && seconds(settings.get(POD_RETENTION)) > 0.0
    {
        let message =
            say!("enable-scale-to-zero is false, so this has no effect", "Remove it, or use scale-down-delay");
        report.flag(field, message);
    }
    check_pairs(subject, report);
}

fn check_pairs(subject: &Subject, report: &mut Report) {
    let mut compare = |low: &'static Key, high, is_too_high: fn(Setting, Setting) -> bool, effect: &str| {
        let Some(field) = subject.written(low).or_else(|| subject.written(high)) else { return };
        let settings = subject.settings_after(&[low.map]);
        let (low, high) = (settings.get(low), settings.get(high));
        if is_too_high(low, high) {
            let (low, high) = (Effective::Setting(low), Effective::Setting(high));
            let message = say!("{low} is too high for {high}, so {effect}", "Lower the first, or raise the second");
            report.flag(field, message);
        }
    };

    let (requests, limits) = RESOURCES.split_at(RESOURCES.len() / 2);
    let of_containers = requests.iter().zip(limits).map(|(request, limit)| (request.2, limit.2));
    let of_sidecar =
        keys::SIDECAR_RESOURCES.iter().filter_map(|(_, [request, limit])| request.setting.zip(limit.setting));
    for (request, limit) in of_containers.chain(of_sidecar) {
        let effect = "Kubernetes would refuse the Deployment of each new Revision that sets neither";
        compare(request, limit, |request, limit| milli(limit).is_some() && milli(request) > milli(limit), effect);
    }

    let effect = "each new Revision would start with more Pods than it may have";
    compare(INITIAL_SCALE, MAX_SCALE, |first, max| max.integer() > Some(0) && first.integer() > max.integer(), effect);

    compare(RENEW_DEADLINE, LEASE_DURATION, |renew, lease| renew.duration() >= lease.duration(), NO_LEADER);
    // client-go adds up to a fifth as jitter.
    let effect = "every controller would exit at its next restart, as the second must be over 1.2 times the first";
    compare(RETRY_PERIOD, RENEW_DEADLINE, |retry, renew| seconds(retry) * 1.2 >= seconds(renew), effect);
}
