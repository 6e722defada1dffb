use crate::rules::guards::prelude::*;
use crate::world::CoreService;

guard! {
    /// Knative needs a name that another object of the namespace already has
    ///
    /// Knative makes a Kubernetes Service for each Route, for each of its tags and for each Revision. For a Service it
    /// also makes a Route and a Configuration of the same name. It takes over nothing that it did not make, so the
    /// Route stays unready. This often happens when a Deployment is moved to Knative and its old Service is left
    /// behind.
    id: "name-taken",
    judges: &[Service, Route],
    reads: &[CoreService, Service, Route, Configuration, Revision],
    check,
    example: "
 apiVersion: v1
 kind: Service
 metadata:
-  name: cart
+  name: cart-direct
   namespace: shop
 spec:
   ports: [{port: 80}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let (cluster, namespace, own) = (subject.world, subject.namespace, subject.name.text());
    let live = |kind, name: &str| cluster.find(kind, namespace, name).found().filter(|it| !it.meta.terminating);
    // An export keeps Knative's labels and may drop the owner.
    let stands_alone = |it: &Entry| it.excerpt.is_some() && !it.document().root().labels().get(keys::SERVICE).exists();
    let template_name = subject.spec.get("template").metadata().get("name");
    for (field, name) in subject.exposure().names().filter(|_| !own.is_empty()) {
        let core = cluster.get::<CoreService>(namespace, &name).found().filter(|it| !it.meta.terminating);
        let rivals: &[Kind] = match (name == own, subject.kind) {
            (true, Kind::Service) => &[Kind::Route, Kind::Configuration],
            (true, _) => &[],
            (false, _) => &[Kind::Service, Kind::Route],
        };
        let rival = match core.map(|core| core.route.as_deref()) {
            Some(route) if route != Some(own) => "Kubernetes Service",
            _ if name == template_name.text() || live(Kind::Revision, &name).is_some() => "Revision",
            _ => match rivals.iter().find(|kind| live(**kind, &name).is_some_and(|it| stands_alone(&it))) {
                Some(kind) => kind.name(),
                None => continue,
            },
        };
        let message = say!(
            ("a {rival} has the name {}, which Knative needs, so the Route would not become ready", Quoted(&name)),
            "Delete that, or rename one"
        );
        report.flag(field, message).certainty(Transient);
    }
    if !template_name.text().is_empty()
        && let Some(revision) = live(Kind::Revision, template_name.text())
        && let Some(owner) = revision.meta.controlled_by(Kind::Configuration).filter(|owner| *owner != own)
    {
        let message =
            say!(("{} already has a Revision of this name, so none would be made", Quoted(owner)), "Choose another");
        report.flag(template_name, message).certainty(Transient);
    }
}
