use std::collections::HashSet;

use super::target;
use crate::finding::Finding;
use crate::knative::config;
use crate::knative::schema;
use crate::rules::guards::prelude::*;
use crate::rules::guards::status::update_refused::refusals;

guard! {
    /// The new release would refuse an object or a setting that is stored
    ///
    /// Knative validates an object when it is written, so the upgrade succeeds and the next change to the object fails.
    /// A ConfigMap is worse: the new release's components read it as they start, and exit.
    id: "upgrade-refuses-object",
    level: Deny,
    judges: &[ConfigMap, KnativeServing, Service, Route, Configuration, DomainMapping],
    needs: &[Stored, Upgrade],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-features, namespace: knative-serving, labels: {app.kubernetes.io/version: 1.22.1}}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
           startupProbe:
-            httpGet: {path: /ready, port: web}
+            httpGet: {path: /ready, port: 8080}
",
}

fn check(subject: &Subject, report: &mut Report) {
    let target = target(subject);
    let later = faults(subject, target);
    if later.is_empty() {
        return;
    }
    // What is refused today, as after a change of settings, is not the upgrade's doing. `update-refused` reports it.
    let today: HashSet<_> = faults(subject, subject.known_release()).into_iter().map(|fault| fault.path).collect();
    let what = if subject.kind == Kind::ConfigMap { "this ConfigMap" } else { "the next change to this object" };
    for fault in later.iter().filter(|fault| !today.contains(&fault.path)) {
        let field = subject.object.at(&fault.path);
        report.flag(field, fault.message.clone().after(format_args!("Knative {target} would refuse {what}: ")));
    }
}

fn faults(subject: &Subject, release: Release) -> Vec<Finding> {
    let mut report = Report::default();
    match subject.kind {
        Kind::ConfigMap => {}
        Kind::KnativeServing => schema::required(subject.kind, subject.object, release, &mut report),
        _ => return refusals(subject, &subject.settings().in_release(release)),
    }
    subject.sections().iter().for_each(|it| config::validate(it.map, it.data, release, &mut report));
    report.findings.into_iter().filter(Finding::is_error).collect()
}
