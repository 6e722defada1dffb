use crate::knative::config::section_of;
use crate::knative::config::table::deployment::SIDECAR_IMAGE;
use crate::rules::guards::prelude::*;

guard! {
    /// An older spelling of a key loses to a newer one
    ///
    /// When a ConfigMap has two spellings of one key, Knative takes the newer. The operator only adds keys to a
    /// ConfigMap, so an older spelling in a KnativeServing loses to a newer one that is already there. The shipped
    /// config-deployment always has `queue-sidecar-image`.
    id: "config-key-shadowed",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
     deployment:
-      queueSidecarImage: mirror.example.com/queue:1.23.0
+      queue-sidecar-image: mirror.example.com/queue:1.23.0
",
}

fn check(subject: &Subject, report: &mut Report) {
    for (field, map, state) in &subject.keys().settings {
        let differs = |other: Field| other.text().trim() != field.text().trim();
        let message = match state {
            // `spelling-conflict` reports those of config-network.
            State::Shadowed(winner) if differs(*winner) && *map != ConfigMap::Network => {
                say!(("{} is the same key and wins with {winner}, so this has no effect", winner.key()), "Remove one")
            }
            State::Read(key) if subject.kind == Kind::KnativeServing && key.spellings[1..].contains(&field.key()) => {
                let better = key.spellings.split(|it| *it == field.key()).next().unwrap_or_default();
                let stored = subject.config_map(*map).map(Entry::document).unwrap_or_default();
                let was_ours = section_of(subject.old, map.name()).first_of(better).is_some();
                if *key != SIDECAR_IMAGE
                    && (was_ours || !stored.root().get("data").first_of(better).is_some_and(differs))
                {
                    continue;
                }
                say!(
                    ("{map} has the newer spelling {}, which wins, so this has no effect", key.name()),
                    "Rename the key"
                )
            }
            _ => continue,
        };
        report.flag(*field, message);
    }
}
