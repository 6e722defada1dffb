use super::hosts::{Hosts, is_private};
use super::visibility_public::asks_in_vain;
use crate::document::Field;
use crate::knative::config::{ConfigMap, Settings};
use crate::knative::keys::{CLUSTER_LOCAL, VISIBILITY};
use crate::knative::{Kind, Object};
use crate::rules::guards::{Findings, Subject};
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

fn check(subject: &Subject, findings: &mut Findings) {
    if matches!(subject.kind, Kind::ConfigMap | Kind::KnativeServing) {
        return check_domains(subject, findings);
    }
    let (kind, settings) = (subject.kind, subject.settings);
    if is_kept_private(subject.old.labels(), settings)
        && !is_kept_private(subject.labels, settings)
        && !asks_in_vain(subject.object)
    {
        let message = format_args!(
            "with these labels, this {kind} is no longer private and becomes public. If that is not meant, set the label {VISIBILITY}: {CLUSTER_LOCAL}"
        );
        findings.flag(subject.labels, message);
    }
}

fn check_domains(subject: &Subject, findings: &mut Findings) {
    let Some(data) = subject.settings_for(ConfigMap::Domain.name()) else { return };
    let before = subject.as_stored().settings_after(&[ConfigMap::Domain]);
    let after = subject.settings_after(&[ConfigMap::Domain]);
    if before.domains.iter().eq(after.domains.iter()) {
        return;
    }
    let services = subject.cluster.all::<Service>().map(|it| it.entry());
    let published = services.chain(subject.cluster.all::<Route>().map(|it| it.entry())).filter(|entry| {
        let (document, meta) = (entry.document(), entry.meta);
        let (labels, annotations) = (document.root().labels(), document.root().annotations());
        let hosts = Hosts { namespace: &meta.namespace, labels, annotations, settings: &after };
        entry.excerpt.is_some() && is_kept_private(labels, &before) && hosts.public(&meta.name).is_some()
    });
    let subjects = match published.count() {
        0 => return,
        1 => "1 private Service or Route becomes".into(),
        count => format!("{count} private Services or Routes become"),
    };
    findings.flag(data, format_args!("with these domains, {subjects} public. If that is not meant, keep the selector"));
}

/// On purpose. Where config-domain has no domain at all, nothing has been chosen yet.
fn is_kept_private(labels: Field, settings: &Settings) -> bool {
    is_private(labels, settings)
        || (settings.domains.for_labels(labels).is_none() && settings.domains.iter().next().is_some())
}
