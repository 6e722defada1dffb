use super::visibility_public::asks_in_vain;
use crate::knative::keys::{CLUSTER_LOCAL, VISIBILITY};
use crate::rules::guards::prelude::*;
use crate::world::{Route, Service};

guard! {
    /// An update makes a private Service or Route public
    ///
    /// One label, or one selector in config-domain, is all that keeps a Service private, and Knative says nothing when
    /// it goes. The warning on config-domain counts the Services that would get a public host.
    id: "becomes-public",
    judges: &[ConfigMap, KnativeServing, Service, Route],
    reads: &[ConfigMap, Service, Route],
    needs: &[Update],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   labels: {networking.knative.dev/visibility: cluster-local}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
+  labels: {networking.knative.dev/visibility: cluster-local}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    if matches!(subject.kind, Kind::ConfigMap | Kind::KnativeServing) {
        return check_domains(subject, report);
    }
    let (kind, settings) = (subject.kind, subject.settings());
    if Visibility::of(subject.old.labels(), settings).is_kept_private()
        && !Visibility::of(subject.labels, settings).is_kept_private()
        && !asks_in_vain(subject.object)
    {
        let message = say!(
            "with these labels, this {kind} is no longer private and becomes public",
            "If that is not meant, set the label {VISIBILITY}: {CLUSTER_LOCAL}"
        );
        report.flag(subject.labels, message);
    }
}

fn check_domains(subject: &Subject, report: &mut Report) {
    let Some(data) = subject.settings_for(ConfigMap::Domain.name()) else { return };
    let before = subject.reversed().settings_after(&[ConfigMap::Domain]);
    let after = subject.settings_after(&[ConfigMap::Domain]);
    if before.domains.iter().eq(after.domains.iter()) {
        return;
    }
    let services = subject.world.all::<Service>().map(|it| it.entry());
    let published = services.chain(subject.world.all::<Route>().map(|it| it.entry())).filter(|entry| {
        let (document, meta) = (entry.document(), entry.meta);
        let exposure = Exposure::of(meta.kind, &meta.namespace, document.root(), &after);
        entry.excerpt.is_some()
            && Visibility::of(document.root().labels(), &before).is_kept_private()
            && exposure.public_host(&meta.name).is_some()
    });
    let subjects = match published.count() {
        0 => return,
        1 => "1 private Service or Route becomes".into(),
        count => format!("{count} private Services or Routes become"),
    };
    report.flag(data, say!("with these domains, {subjects} public", "If that is not meant, keep the selector"));
}
