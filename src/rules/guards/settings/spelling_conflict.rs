use crate::document::Field;
use crate::document::syntax::boolean;
use crate::knative::Kind;
use crate::knative::config::ConfigMap;
use crate::knative::config::network::HttpProtocol;
use crate::knative::keys::{self, Spellings};
use crate::rules::guards::{Findings, Subject, Weight};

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

fn check(subject: &Subject, findings: &mut Findings) {
    if let Some(data) = subject.settings_for("config-network") {
        let keys = Vec::from_iter(ConfigMap::Network.keys_in(subject.settings.release).map(|key| key.spellings));
        check_map(data, &keys, str::trim, Weight::Certain, findings);
    } else if subject.kind != Kind::ConfigMap {
        check_map(subject.annotations, keys::ROUTING, |text| text, Weight::Certain, findings);
        check_map(subject.template_annotations, keys::autoscaling::ALL, |text| text, Weight::Likely, findings);
    }
}

fn check_map(map: Field, keys: &[Spellings], as_read: fn(&str) -> &str, weight: Weight, findings: &mut Findings) {
    if map.members().nth(1).is_none() {
        return;
    }
    for spellings in keys.iter().filter(|spellings| spellings.len() > 1) {
        let mut written = spellings.iter().filter_map(|key| map.find(key));
        let Some(winner) = written.next() else { continue };
        for loser in written.filter(|other| !mean_the_same(as_read(winner.text()), as_read(other.text()))) {
            let message = format_args!(
                "{loser} would be ignored, as {} is the same key and wins with {winner}. Remove {} or make them agree",
                winner.key(),
                loser.key()
            );
            findings.flag(loser, message).weigh(weight);
        }
    }
}

fn mean_the_same(one: &str, other: &str) -> bool {
    one == other
        || boolean::parse(one).is_some_and(|value| boolean::parse(other) == Some(value))
        || HttpProtocol::parse(one).is_some_and(|value| HttpProtocol::parse(other) == Some(value))
}
