use crate::knative::keys::WAIVER;
use crate::rules::guards::Guard;
use crate::rules::guards::policy::waivers;
use crate::rules::guards::prelude::*;

guard! {
    /// A waiver names no rule
    ///
    /// The annotation `kn-usher.io/allow` lists the ids of the rules that an object opts out of, with commas between
    /// them. A misspelt id waives nothing.
    id: "waiver-unknown",
    judges: &[ConfigMap, KnativeServing, Service, Route, Configuration, DomainMapping],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   annotations:
-    kn-usher.io/allow: timeout-conflicts
+    kn-usher.io/allow: timeout-conflict
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

/// More than there are rules. Each is compared with them all.
const MAX_IDS: usize = 200;

fn check(subject: &Subject, report: &mut Report) {
    let Some(field) = subject.annotations.find(WAIVER) else { return };
    for id in waivers(subject.object).take(MAX_IDS) {
        if Guard::all().all(|guard| guard.id != id) {
            let message =
                say!(("this waives nothing, as there is no rule {}", Quoted(id)), ("{}", Guard::advice_on(id)));
            report.flag(field, message).about(id);
        }
    }
}
