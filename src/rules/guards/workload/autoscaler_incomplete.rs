use crate::document::syntax::resemblance::nearest;
use crate::knative::config::autoscaler::{HPA, KPA, default_metric};
use crate::knative::keys::{METRIC, TARGET};
use crate::rules::guards::prelude::*;
use crate::world::limits::LimitRange;

guard! {
    /// The HPA class lacks what it needs to scale on its metric
    ///
    /// Knative gives the HorizontalPodAutoscaler a metric only together with a target. Without one, it scales on 80%
    /// CPU whatever the metric says. A CPU target is a percentage of each container's CPU request, so every container
    /// needs a request. A memory target is in Mi. The metrics `concurrency` and `rps` exist only for Knative's own
    /// autoscaler.
    id: "autoscaler-incomplete",
    judges: &[Service, Configuration],
    reads: &[LimitRange],
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
         autoscaling.knative.dev/class: hpa.autoscaling.knative.dev
         autoscaling.knative.dev/metric: memory
+        autoscaling.knative.dev/target: "200"
     spec:
       containers: [{image: example.com/cart}]
"#,
}

/// No Pod has this many Mi, so bytes or Ki were meant.
const ABSURD_MEMORY: f64 = 8e6;

fn check(subject: &Subject, report: &mut Report) {
    if subject.template().autoscaler() != Autoscaler::Hpa {
        return;
    }
    let (metric, target) = (subject.template_annotations.get(METRIC[0]), subject.template_annotations.get(TARGET[0]));
    let (name, amount) = (metric.as_str().unwrap_or(default_metric(HPA)), target.text().parse::<f64>().ok());
    let built_in = ["cpu", "memory"].into_iter().find(|known| known.eq_ignore_ascii_case(name));
    let meant = built_in.or_else(|| nearest(name, ["memory"])).or((name == "mem").then_some("memory"));
    let (field, message) = match (name, amount) {
        ("concurrency" | "rps", _) => (
            metric,
            say!(
                "the HPA has no source for {metric}, so the Revision would never scale",
                "Use cpu or memory, or the class {KPA}"
            ),
        ),
        _ if let Some(meant) = meant.filter(|meant| *meant != name) => {
            (metric, say!("the HPA would ask for a custom metric {metric}, and never scale", "Use {meant}"))
        }
        ("cpu", Some(..1.0)) => (
            target,
            say!(
                "{target} is read as 1% of the request, so the Revision would scale out at any load",
                "Use a percentage, such as 70"
            ),
        ),
        ("cpu", Some(_)) => return check_cpu_requests(subject, report),
        ("cpu", None) => return,
        // A sample's blank, to be filled in.
        _ if name.starts_with('<') => return,
        (_, None) => (
            metric,
            say!("without a target, Knative drops this metric and the HPA scales on 80% CPU", ("Add {}", TARGET[0])),
        ),
        (_, Some(..1.0)) => (target, say!("{target} is cut to 0, which the HPA refuses", "Use a whole number")),
        ("memory", Some(ABSURD_MEMORY..)) => {
            (target, say!("{target} is read as Mi, so the Revision would never scale up", "Give the target in Mi"))
        }
        _ => return,
    };
    report.flag(field, message);
}

fn check_cpu_requests(subject: &Subject, report: &mut Report) {
    // Kubernetes takes a limit as the request, and a LimitRange can supply either.
    let template = subject.template();
    let lacks_cpu =
        |it: &Field| Bound::BOTH.iter().all(|bound| template.amount(Container::Own(*it), *bound, "cpu").is_none());
    if let Some(container) = items(subject.pod, "containers").find(lacks_cpu)
        && subject.world.within::<LimitRange>(subject.namespace).next().is_none()
    {
        let message = say!(
            "the HPA's cpu target is a percentage of this request",
            "Unless a LimitRange supplies one, the Revision would never scale. Set it"
        );
        report.flag(container.get("resources").get("requests").get("cpu"), message);
    }
}
