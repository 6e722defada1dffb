use crate::document::syntax::boolean;
use crate::knative::config::network::HttpProtocol;
use crate::rules::guards::prelude::*;

guard! {
    /// Two spellings of one key have different values
    ///
    /// Knative reads several keys under an old and a new name, and silently takes one. In ConfigMaps `ingress-class`
    /// wins over `ingress.class`, and in annotations it is the reverse. The finding names the winner. For autoscaling
    /// annotations it is only a warning, because `kn` and KServe write the new spelling beside the old.
    id: "spelling-conflict",
    level: Deny,
    judges: &[ConfigMap, KnativeServing, Service, Route, DomainMapping],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-network, namespace: knative-serving}
 data:
-  ingress-class: istio.ingress.networking.knative.dev
-  ingress.class: kourier.ingress.networking.knative.dev
+  ingress-class: kourier.ingress.networking.knative.dev
",
}

fn check(subject: &Subject, report: &mut Report) {
    let mut compare = |loser: Field, winner: Field, as_read: fn(&str) -> &str, certainty| {
        if !mean_the_same(as_read(winner.text()), as_read(loser.text())) {
            let message = say!(
                ("{loser} would be ignored, as {} is the same key and wins with {winner}", winner.key()),
                ("Remove {} or make them agree", loser.key())
            );
            report.flag(loser, message).certainty(certainty);
        }
    };
    for (field, map, state) in &subject.keys().settings {
        if let (ConfigMap::Network, State::Shadowed(winner)) = (map, state) {
            compare(*field, *winner, str::trim, Certain);
        }
    }
    for (field, place, state) in &subject.keys().metadata {
        if let State::Shadowed(winner) = state {
            compare(*field, *winner, |text| text, if *place == Place::Annotations { Certain } else { Likely });
        }
    }
}

fn mean_the_same(one: &str, other: &str) -> bool {
    one == other
        || boolean::parse(one).is_some_and(|value| boolean::parse(other) == Some(value))
        || HttpProtocol::parse(one).is_some_and(|value| HttpProtocol::parse(other) == Some(value))
}
