use crate::document::syntax::duration;
use crate::knative::config::table::features;
use crate::knative::keys::PROGRESS_DEADLINE;
use crate::knative::release::V1_22;
use crate::rules::guards::prelude::*;

guard! {
    /// A probe outlasts the progress deadline, or cannot work as it is written
    ///
    /// Knative gives up on a new Revision at its progress deadline, 600 seconds by default, however long its probes
    /// would wait. It replaces the port of a liveness probe with the container's. It does not fill in the port of a
    /// startup probe, and it accepts a `successThreshold` that Kubernetes then refuses.
    id: "probe-conflict",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
+    metadata:
+      annotations: {serving.knative.dev/progress-deadline: 35m}
     spec:
       containers:
         - image: example.com/cart
           startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 30, failureThreshold: 60}
",
}

fn check(subject: &Subject, report: &mut Report) {
    let containers = subject.pod.get("containers");
    for container in containers.items() {
        let [startup, readiness, liveness] =
            ["startupProbe", "readinessProbe", "livenessProbe"].map(|it| container.find(it));
        let number = |probe: Field, name, default| probe.get(name).as_i64().filter(|it| *it > 0).unwrap_or(default);
        if let Some(probe) = startup {
            let tries = number(probe, "periodSeconds", 10).saturating_mul(number(probe, "failureThreshold", 3));
            check_deadline(probe, number(probe, "initialDelaySeconds", 0).saturating_add(tries), subject, report);
            if let Some(port) = port_of(probe).filter(|port| !port.exists() || port.as_i64() == Some(0)) {
                let message = say!(
                    "Knative fills in no port for a startup probe, so Kubernetes would refuse the Deployment",
                    "Give the port's number"
                );
                report.flag(port, message).about("none");
            }
        }
        if let Some(delay) = readiness.and_then(|probe| probe.find("initialDelaySeconds")) {
            check_deadline(delay, delay.as_i64().unwrap_or(0), subject, report);
        }
        let serves = container.find("ports").is_some_and(|it| !it.is_empty()) || containers.items().nth(1).is_none();
        if let Some(port) = liveness.and_then(port_of).filter(|_| serves) {
            check_liveness_port(port, subject, report);
        }
        let thresholds = [startup, liveness].into_iter().flatten().filter_map(|probe| probe.find("successThreshold"));
        for threshold in thresholds.filter(|threshold| threshold.as_i64() > Some(1)) {
            let message = say!("Kubernetes allows only 1 here, so it would refuse the Deployment", "Remove it");
            report.flag(threshold, message).explains(threshold);
        }
    }
}

fn port_of(probe: Field) -> Option<Field> {
    Some(probe.first_of(&["httpGet", "tcpSocket"])?.present()?.get("port"))
}

fn check_deadline(field: Field, seconds: i64, subject: &Subject, report: &mut Report) {
    let deadline = subject.template().get(PROGRESS_DEADLINE);
    if duration::parse(deadline.text()).is_some_and(|deadline| (1..seconds).contains(&deadline.as_secs())) {
        let message = say!(
            "this allows {seconds}s, but Knative gives up on the Revision after {deadline}",
            ("Raise the annotation {} on the template", PROGRESS_DEADLINE[0])
        );
        report.flag(field, message).about(seconds);
    }
}

fn check_liveness_port(port: Field, subject: &Subject, report: &mut Report) {
    let own = subject.template().port();
    let can_be_kept = subject.known_release() >= V1_22;
    if port.as_i64().is_some_and(|port| ![0, own].contains(&port))
        && !(can_be_kept && subject.settings().get(features::SIDECAR_PROBES).is_on())
    {
        let or = if can_be_kept { format!(", or enable {}", features::SIDECAR_PROBES) } else { String::new() };
        let message =
            say!("Knative would probe the container's port, {own}, and not {port}", "Answer the probe there{or}");
        report.flag(port, message);
    }
}
