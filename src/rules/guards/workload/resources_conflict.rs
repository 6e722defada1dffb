use crate::rules::guards::prelude::*;

guard! {
    /// A resource request is above its limit
    ///
    /// Knative does not compare requests with limits, and it fills in each from config-defaults by itself. Kubernetes
    /// then refuses the Deployment, and the Revision never becomes ready. The same holds for the annotations that size
    /// the queue-proxy sidecar, and for an extended resource, such as a GPU, that is requested without an equal limit.
    /// In `check`, a fault that the container itself states is an error of the stage `pod`.
    id: "resources-conflict",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
           resources:
             requests: {memory: 600Mi}
-            limits: {memory: 300Mi}
+            limits: {memory: 600Mi}
",
}

const REFUSED: &str = "so Kubernetes would refuse the Deployment";
const ADVICE: &str = "Set both, with the limit the higher";

fn check(subject: &Subject, report: &mut Report) {
    let template = subject.template();
    let sizes_sidecar = || template.annotations.members().any(|(key, _)| key.starts_with(keys::SIDECAR_PREFIX));
    for container in template.containers() {
        let resources = Container::field(container).map(|it| it.find("resources").filter(|it| !it.is_empty()));
        // Where nothing is written, the fault is the ConfigMap's.
        if resources.map_or_else(|| !sizes_sidecar(), |it| it.is_none()) {
            continue;
        }
        for (name, _) in keys::SIDECAR_RESOURCES {
            let Some(limit) = template.amount(container, Bound::Limit, name) else { continue };
            let request = template.amount(container, Bound::Request, name);
            let Some(request) = request.filter(|it| it.milli > limit.milli) else { continue };
            if let Some(field) = resources.flatten().map(|it| it.get("requests").get(name)) {
                let message = say!("the {name} request, {request}, is above the limit, {limit}, {REFUSED}", "{ADVICE}");
                report.flag(field, message).about(format_args!("{} {}", request.milli, limit.milli)).explains(field);
            } else if let Some(field) = request.field.or(limit.field) {
                let message =
                    say!("the sidecar's request, {request}, is above its limit, {limit}, {REFUSED}", "{ADVICE}");
                report.flag(field, message);
            }
        }
        resources.flatten().inspect(|resources| check_extended(*resources, report));
    }
}

fn check_extended(resources: Field, report: &mut Report) {
    /// Real containers have a few, and each is looked up among the limits.
    const MAX_RESOURCES: usize = 64;
    let is_extended = |(name, _): &(&str, Field)| name.contains('/') && !name.contains("kubernetes.io/");
    for (name, request) in resources.get("requests").members().filter(is_extended).take(MAX_RESOURCES) {
        let milli = |field| Amount::of(field).map(|amount| amount.milli);
        if milli(request) != resources.get("limits").find(name).and_then(milli) {
            let message =
                say!(("{} needs a limit that equals this request, {REFUSED}", Quoted(name)), "Set that limit");
            report.flag(request, message).explains(request);
        }
    }
}
