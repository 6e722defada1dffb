use std::cell::LazyCell;
use std::collections::HashSet;

use crate::knative::Authorship;
use crate::rules::guards::prelude::*;

guard! {
    /// A mount asks to be writable, and Knative makes it read-only
    ///
    /// Knative sets `readOnly: true` on the mount of every volume but an `emptyDir`, a claim or an ephemeral one,
    /// without a word. In a cluster, it has done so before kn-usher is asked, so the guard speaks only of what `kubectl
    /// apply` has recorded.
    id: "mount-read-only",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
-          volumeMounts: [{name: settings, mountPath: /etc/cart, readOnly: false}]
+          volumeMounts: [{name: settings, mountPath: /etc/cart, readOnly: true}]
       volumes: [{name: settings, configMap: {name: cart}}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let is_forced = |volume: &Field| volume.first_of(&["emptyDir", "persistentVolumeClaim", "ephemeral"]).is_none();
    let forced = items(subject.pod, "volumes").filter(is_forced).map(|volume| volume.get("name").text());
    if forced.clone().next().is_none() {
        return;
    }
    let may_have_asked = subject.object.set_aside().last_applied.contains(r#"readOnly\":false"#);
    let authorship = may_have_asked.then(|| Authorship::of(subject.object));
    let written = authorship.as_ref().map_or(subject.written, Authorship::last_applied);
    let forced = LazyCell::new(|| forced.collect::<HashSet<_>>());
    for (mount, as_written) in mounts(subject.object).zip(mounts(written)) {
        let name = mount.get("name");
        if as_written.get("readOnly").as_bool() == Some(false)
            && forced.contains(name.text())
            && name.equals(as_written.get("name"))
        {
            let message = say!(
                "Knative makes the mount of {name} read-only all the same, so writes there would fail",
                "Write to an emptyDir, and set this to true"
            );
            report.flag(mount.get("readOnly"), message).about(name);
        }
    }
}

fn mounts(object: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let pod = object.spec().get("template").spec();
    items(pod, "containers").chain(items(pod, "initContainers")).flat_map(|it| items(it, "volumeMounts"))
}
