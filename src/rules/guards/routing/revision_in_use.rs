use crate::rules::guards::prelude::*;
use crate::world::{Configuration, Lookup, Route, Target};

guard! {
    /// A live Route names the Revision that is being deleted
    ///
    /// Deleting it would drop its traffic. Even at 0%, or under a tag, the whole Route would turn RevisionMissing. The
    /// finding names the Route and the percent. Garbage collection passes, and so does the deletion of the Revision's
    /// owner or namespace. To delete the Revision anyway, put the waiver annotation on it first.
    id: "revision-in-use",
    level: Deny,
    judges: &[Revision],
    reads: &[Route, Configuration],
    needs: &[Delete],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata: {name: web}
 spec:
   traffic:
     - {configurationName: cart, percent: 100}
-    - {revisionName: cart-1, percent: 0, tag: old}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Revision
 metadata: {name: cart-1}
 spec:
   containers: [{image: example.com/cart}]
",
}

/// Kubernetes' own deleters, with and without credentials for each controller.
const CLEANERS: &[&str] = &[
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:namespace-controller",
    "system:kube-controller-manager",
];

fn check(revision: &Subject, report: &mut Report) {
    if is_cleaning_up(revision) {
        return;
    }
    let name = revision.name;
    let routes = revision.world.linked_to::<Route>(Kind::Revision, revision.namespace, name.text());
    for route in routes.filter(|route| !route.meta.terminating) {
        let (wanted, serving) = (share(&route.wanted, name.text()), share(&route.serving, name.text()));
        let route = Quoted(&route.meta.name);
        let message = match wanted.max(serving) {
            Some(percent @ 1..) => say!(
                "the Route {route} sends {percent}% of its traffic to this Revision, and those requests would fail",
                "Move the traffic first"
            ),
            // Named only in the status, it is the latest Revision or is on its way out, and the Route moves on by itself.
            _ if wanted.is_none() => continue,
            _ => say!(
                "the Route {route} names this Revision at 0%, and without it the whole Route would be RevisionMissing",
                "Remove that traffic target first"
            ),
        };
        report.flag(name, message);
    }
}

/// `None` if no target names the Revision.
fn share(targets: &[Target], revision: &str) -> Option<i64> {
    let to_revision = targets.iter().filter(|target| target.revision.as_deref() == Some(revision));
    to_revision.map(|target| target.percent).reduce(i64::saturating_add)
}

/// The owner's state is checked as well as the user, since clusters run their collectors under many names.
fn is_cleaning_up(revision: &Subject) -> bool {
    let account = revision.user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'));
    let owner = revision.object.controlled_by(Kind::Configuration);
    CLEANERS.contains(&revision.user)
        || account == Some((revision.world.knative_namespace(), "controller"))
        || owner.is_some_and(|owner| match revision.world.get::<Configuration>(revision.namespace, owner) {
            Lookup::Found(configuration) => configuration.meta.terminating,
            Lookup::Absent => true,
            Lookup::Unknown => false,
        })
}
