use crate::document::syntax::resemblance::squash;
use crate::rules::guards::key_walk::split;
use crate::rules::guards::prelude::*;

guard! {
    /// A key resembles a routing or autoscaling annotation
    ///
    /// Knative does not read a key with the wrong prefix, the wrong letter case or a typo. The finding suggests the
    /// right key. Keys that resemble none, and keys under other projects' domains, pass.
    id: "annotation-unknown",
    judges: &[Service, Route, DomainMapping],
    fixable: true,
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
-        autoscaling.knative.dev/maxscale: "10"
+        autoscaling.knative.dev/max-scale: "10"
     spec:
       containers: [{image: example.com/cart}]
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    for (field, place, state) in &subject.keys().metadata {
        let State::Misspelt(meant) = state else { continue };
        let map = subject.map_at(*place);
        let message = say!("Knative does not read this key", ("Use {}", meant.name()));
        report.flag(*field, message).explains(*field).fix(|edits| {
            // Only where the letters are right, since `mix-scale` could be either bound.
            let has_its_letters = meant.iter().any(|it| squash(split(it).1) == squash(split(field.key()).1));
            if has_its_letters && meant.place() == *place && map.first_of(meant).is_none() {
                edits.relocate(*field, map.get(meant.name()));
            }
        });
    }
}
