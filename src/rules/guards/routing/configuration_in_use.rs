use std::collections::HashSet;

use crate::rules::guards::prelude::*;
use crate::world::Target;

guard! {
    /// The Configuration already belongs to another Route
    ///
    /// This rule is for teams that want one Route to each Configuration. A Service's Configuration belongs to that
    /// Service's Route. Any other belongs to the Route in its label `serving.knative.dev/route`, which the labeler keeps
    /// while this rule is on, or else to the oldest Route that names it.
    id: "configuration-in-use",
    level: Off,
    judges: &[Route],
    reads: &[Route, Configuration, Revision],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata: {name: first}
 spec:
   traffic: [{configurationName: cart, percent: 100}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata: {name: second}
 spec:
-  traffic: [{configurationName: cart, percent: 100}]
+  traffic: [{configurationName: basket, percent: 100}]
",
}

fn check(route: &Subject, report: &mut Report) {
    let (own_name, mut seen) = (route.name.text(), HashSet::new());
    for field in route.spec.get("traffic").items() {
        let target = Target::read(field);
        if let Some(name) = route.world.configuration_of(route.namespace, &target)
            && seen.insert(name.to_owned())
            && let Some(holder) = route.world.holder_of(route.namespace, name).filter(|holder| *holder != own_name)
        {
            report.flag(field, message(name, holder, own_name)).about(name);
        }
    }
}

/// Also the text of the labeler's Event.
pub fn message(configuration: &str, holder: &str, route: &str) -> Message {
    let (configuration, holder, route) = (Quoted(configuration), Quoted(holder), Quoted(route));
    say!(
        "the Configuration {configuration} belongs to the Route {holder}, so the Route {route} cannot use it",
        "Route to it from {holder}, or make another Configuration"
    )
}
