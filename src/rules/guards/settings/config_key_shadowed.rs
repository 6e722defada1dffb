use crate::document::Field;
use crate::knative::Kind;
use crate::knative::config::table::deployment::SIDECAR_IMAGE;
use crate::knative::config::{ConfigMap, section_of};
use crate::rules::guards::{Findings, Subject};
use crate::world::Entry;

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

fn check(subject: &Subject, findings: &mut Findings) {
    for section in subject.sections() {
        let is_laid_over = subject.kind == Kind::KnativeServing;
        let stored = subject.config_map(section.map).filter(|_| is_laid_over).map(Entry::document).unwrap_or_default();
        for key in section.map.keys().filter(|key| key.spellings.len() > 1) {
            for (rank, loser) in
                key.spellings.iter().enumerate().filter_map(|(rank, it)| Some((rank, section.data.find(it)?)))
            {
                let (better, differs) = (&key.spellings[..rank], |it: &Field| it.text().trim() != loser.text().trim());
                if let Some(winner) = section.data.first_of(better) {
                    // In config-network, `spelling-conflict` has the word.
                    if differs(&winner) && section.map != ConfigMap::Network {
                        let message = format_args!(
                            "{} is the same key and wins with {winner}, so this has no effect. Remove one",
                            winner.key()
                        );
                        findings.flag(loser, message);
                    }
                    continue;
                }
                let is_shipped = is_laid_over && rank > 0 && key == SIDECAR_IMAGE;
                let was_ours = section_of(subject.old, section.map.name()).first_of(better).is_some();
                if is_shipped
                    || (!was_ours && stored.root().get("data").first_of(better).is_some_and(|it| differs(&it)))
                {
                    let message = format_args!(
                        "{} has the newer spelling {}, which wins, so this has no effect. Rename the key",
                        section.map,
                        key.name()
                    );
                    findings.flag(loser, message);
                }
            }
        }
    }
}
