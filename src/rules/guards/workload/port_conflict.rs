use crate::knative::config::table::features::AUTODETECT_HTTP2;
use crate::rules::guards::prelude::*;
use crate::world::model::listeners::{Listener, listeners, mentions};

guard! {
    /// The container listens where Knative does not send requests, or on a port of the sidecar
    ///
    /// Knative sends requests to the one declared port, or to 8080, in plain HTTP/1 unless that port is named `h2c`.
    /// Its sidecar holds 8012 or 8013, 8022 and 9090 in the same Pod. The guard goes by what the template shows: an
    /// option such as `--port`, a variable such as `SERVER_PORT`, a probe of gRPC or HTTPS, or the stock image of nginx
    /// or httpd.
    id: "port-conflict",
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
           args: [--port=3000]
+          ports: [{containerPort: 3000}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    // Not `subject.template()`, as most of this holds even where the settings could not be read.
    let template = Template::of(subject.object, subject.world.settings());
    let Some(serving) = template.serving_container() else { return };
    let sidecars = [template.sidecars_port(), 8022, 9090];
    for container in items(subject.pod, "containers") {
        let listeners = listeners(container);
        if let Some(Listener { field, port, .. }) = listeners.iter().find(|it| sidecars.contains(&it.port)) {
            let message = say!(
                "Knative's sidecar listens on {port} in the same Pod, so one of the two would fail to start",
                "Choose another port"
            );
            report.flag(*field, message).certainty(Likely);
        } else if container.is(serving) {
            check_port(serving, &listeners, template, report);
            check_protocol(serving, &listeners, template, subject, report);
        }
    }
}

fn check_port(container: Field, listeners: &[Listener], template: Template, report: &mut Report) {
    let port = template.port();
    // Another container may be the one that answers.
    if template.spec.get("containers").items().nth(1).is_some() {
        return;
    }
    let told = listeners.iter().find(|it| it.is_main).map(|it| (it.field, it.port));
    let stock = || {
        let image = container.find("image")?;
        let name =
            image.text().trim_start_matches("docker.io/").trim_start_matches("library/").split([':', '@']).next()?;
        let is_unchanged =
            ["command", "args", "volumeMounts"].iter().all(|it| container.find(it).is_none_or(Field::is_empty));
        (matches!(name, "nginx" | "httpd") && is_unchanged && port != 80).then_some((image, 80))
    };
    if let Some((field, own)) = told.or_else(stock).filter(|_| !mentions(container, port)) {
        let message = say!(
            "this has the container listen on {own}, but Knative sends requests to {port}, so the Revision would not become ready",
            "Set ports: [{{containerPort: {own}}}]"
        );
        report.flag(field, message).certainty(Likely);
    }
}

fn check_protocol(
    container: Field,
    listeners: &[Listener],
    template: Template,
    subject: &Subject,
    report: &mut Report,
) {
    let own = template.port();
    let probes = ["readinessProbe", "livenessProbe", "startupProbe"].into_iter().filter_map(|it| container.find(it));
    let on_its_port = |kind| {
        let handlers = probes.clone().filter_map(move |probe| probe.find(kind)?.present());
        handlers.filter(|it| it.get("port").as_i64().is_none_or(|port| [0, own].contains(&port)))
    };
    if let Some(scheme) = on_its_port("httpGet").filter_map(|it| it.find("scheme")).find(|it| it.text() == "HTTPS") {
        let message = say!(
            "this port speaks HTTPS, but Knative's sidecar sends it plain HTTP, so every request would fail",
            "Serve plain HTTP there. The gateway ends TLS"
        );
        report.flag(scheme, message).certainty(Likely);
    }
    let mut here = listeners.iter().filter(|it| it.port == own);
    let speaks_grpc =
        on_its_port("grpc").next().is_some() || (here.clone().next().is_some() && here.all(|it| it.is_grpc));
    if speaks_grpc && !template.is_h2c() && !subject.settings().get(AUTODETECT_HTTP2).is_on() {
        let message = say!(
            "this port speaks gRPC but is not named h2c, so calls would reach it as HTTP/1 and fail",
            "Give it name: h2c"
        );
        let port = template.declared_port().unwrap_or(container.get("ports"));
        report.flag(port, message).about("grpc").certainty(Likely);
    }
}
