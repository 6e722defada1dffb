use crate::knative::config::table::network::{CLUSTER_LOCAL_TLS, HTTP_PROTOCOL, INGRESS_CLASS, SYSTEM_INTERNAL_TLS};
use crate::rules::guards::prelude::*;

guard! {
    /// The ingress plugin lacks a feature that is turned on
    ///
    /// The plugin for Gateway API writes no redirect to HTTPS, and has neither `cluster-local-domain-tls` nor
    /// `system-internal-tls`. Istio's has no `system-internal-tls`. Knative accepts these settings with any plugin. The
    /// guard is silent for a release that is newer than kn-usher knows.
    id: "plugin-lacks",
    judges: &[ConfigMap, KnativeServing, Service, Route, DomainMapping],
    reads: &[ConfigMap],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-network, namespace: knative-serving}
 data:
   ingress-class: gateway-api.ingress.networking.knative.dev
-  http-protocol: Redirected
+  http-protocol: Enabled
",
}

const NO_REDIRECT: &str =
    "the plugin for Gateway API writes no redirect, so HTTP would be served as it is, if the Route became ready at all";
const OWN_ROUTE: &str = "Remove this, and redirect with an HTTPRoute of your own";

fn check(subject: &Subject, report: &mut Report) {
    if subject.settings_for("config-network").is_none() {
        let Some(field) = subject.annotations.first_of(keys::HTTP_PROTOCOL).filter(is_redirect) else { return };
        if subject.exposure().plugin() == Some(Plugin::GatewayApi) && subject.release().is_known() {
            report.flag(field, say!("{NO_REDIRECT}", "{OWN_ROUTE}"));
        }
        return;
    }
    if [HTTP_PROTOCOL, CLUSTER_LOCAL_TLS, SYSTEM_INTERNAL_TLS].iter().all(|key| subject.written(key).is_none()) {
        return;
    }
    let settings = subject.settings_after(&[ConfigMap::Network]);
    // A file that names no class may be a patch.
    let class = Some(settings.get(INGRESS_CLASS)).filter(|it| it.is_written() || subject.origin != Origin::File);
    let Some(plugin) = class.and_then(|it| Plugin::of_class(it.text)).filter(|_| subject.release().is_known()) else {
        return;
    };
    if let Some(field) = subject.written(HTTP_PROTOCOL).filter(|it| is_redirect(it) && plugin == Plugin::GatewayApi) {
        report.flag(field, say!("{NO_REDIRECT}", "{OWN_ROUTE}"));
    }
    let lacking: &[&Key] = match plugin {
        Plugin::GatewayApi => &[CLUSTER_LOCAL_TLS, SYSTEM_INTERNAL_TLS],
        Plugin::Istio => &[SYSTEM_INTERNAL_TLS],
        _ => &[],
    };
    for field in lacking.iter().filter(|key| settings.get(key).is_on()).filter_map(|key| subject.written(key)) {
        let message = say!(
            "the {plugin} plugin does not have this feature, so that traffic would not be encrypted",
            "Turn it off, or use Kourier"
        );
        report.flag(field, message);
    }
}
