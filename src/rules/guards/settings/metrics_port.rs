use crate::knative::config::table::observability::*;
use crate::rules::guards::prelude::*;

guard! {
    /// Metrics are served on a port that is taken
    ///
    /// With the protocol `prometheus`, an endpoint is an address to listen on. The sidecar has 9090 for the autoscaler,
    /// and Knative's components have ports of their own. One that cannot listen exits. A scrape of the sidecar's port for
    /// requests keeps a Revision awake.
    id: "metrics-port",
    judges: &[ConfigMap, KnativeServing, Service, Configuration],
    reads: &[ConfigMap],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-observability, namespace: knative-serving}
 data:
   request-metrics-protocol: prometheus
-  request-metrics-endpoint: ":9090"
+  request-metrics-endpoint: ":9091"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let scraped = subject.template_annotations.find("prometheus.io/port");
    if let Some(port) = scraped.filter(|port| matches!(port.text(), "8012" | "8013")) {
        let message = say!(
            "on port {port} each scrape counts as a request, so the Revision would never scale to zero",
            "Scrape the container's own port"
        );
        report.flag(port, message).certainty(Likely);
    }
    let endpoints: [(_, _, &[u16], _); 2] = [
        (REQUEST_METRICS_PROTOCOL, REQUEST_METRICS_ENDPOINT, &[8012, 8013, 8022, 8080, 9090], "a Revision's Pod"),
        (METRICS_PROTOCOL, METRICS_ENDPOINT, &[8008, 8012, 8013, 8080, 8443], "one of Knative's components"),
    ];
    for (protocol, endpoint, taken, holder) in endpoints {
        let Some(field) = subject.written(endpoint) else { continue };
        let port = field.text().trim().rsplit(':').next().and_then(|port| port.parse().ok());
        if let Some(port) = port.filter(|port| taken.contains(port))
            && subject.settings_after(&[ConfigMap::Observability]).get(protocol).word() == "prometheus"
        {
            let message = say!(
                "port {port} is taken in {holder}, which would fail to start",
                "Choose another, or remove this key"
            );
            report.flag(field, message).certainty(Likely);
        }
    }
}
