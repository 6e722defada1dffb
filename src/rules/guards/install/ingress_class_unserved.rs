use super::choice::class_set_by_hand;
use crate::knative::config::table::network::INGRESS_CLASS;
use crate::knative::ingress_class::is_on_openshift;
use crate::rules::guards::prelude::*;
use crate::world::{Cached, KnativeConfigMap, KnativeServing};

guard! {
    /// The class names a built-in plugin that is not enabled
    ///
    /// No controller would serve the Ingresses. A KnativeServing is denied when it enables another plugin. It is only
    /// warned when it enables none or lists manifests of its own, because the plugin may be installed that way. A Service, Route or DomainMapping is
    /// warned when its annotation names a plugin that the cluster's KnativeServing leaves off. The class of an ingress controller, such as
    /// `nginx` or Contour's own, is warned wherever it stands.
    id: "ingress-class-unserved",
    level: Deny,
    judges: &[ConfigMap, KnativeServing, Service, Route, DomainMapping],
    reads: &[KnativeServing, ConfigMap],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   ingress:
     kourier: {enabled: true}
   config:
     network:
-      ingress-class: contour.ingress.networking.knative.dev
+      ingress-class: kourier.ingress.networking.knative.dev
",
}

fn check(subject: &Subject, report: &mut Report) {
    match subject.kind {
        Kind::KnativeServing => check_setting(subject, report),
        Kind::ConfigMap => {}
        _ => check_annotation(subject, report),
    }
    check_foreign_class(subject, report);
}

/// Classes of Kubernetes' own Ingress, whose controllers do not serve Knative's under that name.
const CORE_CLASSES: [&str; 5] = ["nginx", "haproxy", "alb", "gce", "openshift-default"];

fn check_foreign_class(subject: &Subject, report: &mut Report) {
    let written = subject.written(INGRESS_CLASS).or_else(|| subject.annotations.first_of(keys::INGRESS_CLASS));
    let Some((field, class)) = written.map(|field| (field, field.text().trim())) else { return };
    let is_contours = |it: &Settings| it.gateways.iter().any(|it| it.plugin == Plugin::Contour && it.class == class);
    let plugin = match subject.kind {
        // `ingress-class-typo` speaks of a plugin's bare name.
        _ if class.contains('.') || Plugin::ALL.iter().any(|it| it.name() == class) => return,
        _ if CORE_CLASSES.contains(&class) => Plugin::Kourier,
        Kind::KnativeServing if is_contours(&subject.settings_after(&[ConfigMap::Contour])) => Plugin::Contour,
        kind if kind != Kind::KnativeServing && is_contours(subject.settings()) => Plugin::Contour,
        _ => return,
    };
    let message = say!(
        "{field} is the class of an ingress controller, not of a plugin for Knative, so routing would stay in IngressNotConfigured",
        ("Use the plugin's class, such as {}", plugin.class())
    );
    report.flag(field, message).certainty(Likely);
}

fn check_setting(serving: &Subject, report: &mut Report) {
    let choice = serving.installation();
    let (needed, origin, certainty) = match (choice.class, class_set_by_hand(serving)) {
        (Some(class), _) => (Plugin::of_class(class), "", Certain),
        // OpenShift's operator sets the class itself.
        _ if is_on_openshift(serving.object) => return,
        // Whoever set the class there installed its plugin the same way.
        (None, Some(_)) if !choice.ingress.exists() => return,
        (None, Some(class)) if class != Plugin::DEFAULT.class() => {
            (Plugin::of_class(class), ", in config-network,", Likely)
        }
        // The mistake is the missing `enabled`, of which `ingress-plugin-off` speaks.
        _ if choice.plugins.is_empty() && choice.undecided_plugins().next().is_some() => return,
        _ => (Some(Plugin::Istio), ", by default,", Certain),
    };
    let Some(needed) = needed.filter(|plugin| !choice.plugins.contains(plugin)) else { return };
    if choice.own_manifests().any(|manifest| manifest.get("URL").text().contains(needed.name())) {
        return;
    }
    let fault = format!("the class is{origin} {needed}'s, but {needed} is off");
    let enable = format!("set spec.ingress.{needed}.enabled: true");
    let other = choice.plugins.first().filter(|_| choice.ingress.exists() && !serving.has_own_manifests());
    match other.map(|other| other.class()) {
        Some(other) => {
            let message = say!("{fault}, so no Route would become ready", "Set ingress-class to {other}, or {enable}");
            report.flag(choice.class_field(), message).certainty(certainty);
        }
        None => {
            let message = say!("{fault}", "Unless it is installed by hand, no Route will become ready: {enable}");
            report.flag(choice.class_field(), message).certainty(Likely);
        }
    }
}

fn check_annotation(subject: &Subject, report: &mut Report) {
    let Some(field) = subject.exposure().class().annotation() else { return };
    let Some(needed) = Plugin::of_class(field.text()) else { return };
    // A KnativeServing that names no plugins has left the choice to someone who also set the class, as on OpenShift.
    let is_the_clusters_class = |serving: &Cached<KnativeServing>| {
        let network = subject.world.get::<KnativeConfigMap>(&serving.meta.namespace, "config-network").found();
        !serving.names_plugins && network.is_some_and(|it| it.ingress_class.as_deref() == Some(needed.class()))
    };
    let mut servings = subject.world.all::<KnativeServing>().peekable();
    if servings.peek().is_some() && !servings.any(|it| it.plugins.contains(&needed) || is_the_clusters_class(it)) {
        let message = say!(
            "the cluster's KnativeServing leaves {needed} off",
            "Unless it is installed by hand, routing will stay in \
             IngressNotConfigured: remove this annotation, or set spec.ingress.{needed}.enabled: true there"
        );
        report.flag(field, message).certainty(Likely);
    }
}
