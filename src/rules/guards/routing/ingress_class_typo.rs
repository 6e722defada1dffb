use crate::document::syntax::resemblance::{is_near, nearest};
use crate::knative::config::network;
use crate::rules::guards::prelude::*;

guard! {
    /// The ingress class is a near miss of a built-in one, or empty
    ///
    /// Plugins match the class exactly. With a near miss, no plugin picks up the Ingress, and the Route stays in
    /// IngressNotConfigured. A class is a near miss if its first dot-separated part is a plugin's name (istio, kourier,
    /// contour or gateway-api) in any letter case, if it is one edit away from such a name, or if it is two edits away
    /// from a built-in class. Other classes belong to third parties, and pass.
    id: "ingress-class-typo",
    level: Deny,
    judges: &[ConfigMap, KnativeServing, Service, Route, DomainMapping],
    fixable: true,
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   annotations:
-    networking.knative.dev/ingress-class: kourier
+    networking.knative.dev/ingress-class: kourier.ingress.networking.knative.dev
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    if let Some(data) = subject.settings_for("config-network") {
        // Values in a ConfigMap are trimmed before use.
        let class = data.first_of(network::INGRESS_CLASS).and_then(Field::present);
        class.inspect(|field| check_class(*field, field.text().trim(), report));
    } else if subject.kind != Kind::ConfigMap
        && let Some(field) =
            Exposure::of(subject.kind, subject.namespace, subject.object, subject.world.settings()).class().annotation()
    {
        check_class(field, field.text(), report);
    }
}

fn check_class(field: Field, class: &str, report: &mut Report) {
    if class.is_empty() {
        let message = say!(
            "no plugin serves an empty class, so routing would stay in IngressNotConfigured",
            "Remove the key, or name a class"
        );
        report.flag(field, message);
    } else if let Some(meant) = plugin_meant_by(class) {
        // Under another domain, it could be a fork's.
        let is_certain = !class.contains('.') || class.trim().ends_with(".knative.dev");
        report.flag(field, message(class, meant)).fix(|edits| {
            if is_certain {
                edits.set(field, meant.class());
            }
        });
    }
}

/// Also judges the classes that are given as flags.
pub fn fault_in(class: &str) -> Option<Message> {
    plugin_meant_by(class).map(|meant| message(class, meant))
}

fn message(class: &str, meant: Plugin) -> Message {
    let (class, meant) = (Quoted(class), meant.class());
    say!("no plugin serves the class {class}, so routing would stay in IngressNotConfigured", "Use {meant}")
}

fn plugin_meant_by(class: &str) -> Option<Plugin> {
    if Plugin::of_class(class).is_some() {
        return None;
    }
    let first_part = class.split('.').next()?;
    // Names are short, so two edits would reach other words: `contoso` is that near to `contour`.
    let is_a_slip_for = |name| is_near(class, name) && strsim::osa_distance(class, name) == 1;
    let named = |plugin: &Plugin| first_part.eq_ignore_ascii_case(plugin.name()) || is_a_slip_for(plugin.name());
    Plugin::ALL.into_iter().find(named).or_else(|| Plugin::of_class(nearest(class, Plugin::ALL.map(Plugin::class))?))
}
