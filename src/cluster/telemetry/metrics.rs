//! Every metric. `docs/operations.md` lists them, and a test holds it to that.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

/// The values are static, so that no request can make a new series.
type Labelled<M, const N: usize> = Family<[(&'static str, &'static str); N], M>;

const LATENCY_BUCKETS: [f64; 12] =
    [0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0, 10.0];

pub struct Metrics {
    registry: Registry,
    requests: Labelled<Counter, 2>,
    verdicts: Labelled<Counter, 2>,
    latency: Labelled<Histogram, 1>,
    findings: Labelled<Counter, 2>,
    waivers: Labelled<Counter, 1>,
    pub panics: Counter,
    pub certificate_expiry: Gauge,
    config_valid: Labelled<Gauge, 1>,
    pub policy_valid: Gauge,
    /// `OpenFindings` bounds its series.
    pub open_findings: Family<[(&'static str, String); 3], Gauge>,
    /// One series at a time.
    release: Family<[(&'static str, String); 3], Gauge>,
    watch_errors: Labelled<Counter, 1>,
    leases: Labelled<Gauge, 2>,
    passes: Labelled<Counter, 2>,
    writes: Labelled<Counter, 1>,
}

/// The series that every request touches, looked up once.
pub struct EndpointMetrics {
    pub answered: Counter,
    pub allowed: Counter,
    pub denied: Counter,
    pub latency: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("kn_usher");
        let latency: Labelled<Histogram, 1> = Family::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS));
        registry.register("request_duration_seconds", "Time from a request's headers to its answer", latency.clone());
        let all = &mut registry;
        let policy_valid: Gauge = add(all, "policy_valid", "0 while the file of --policy is missing or invalid");
        policy_valid.set(1);
        Self {
            policy_valid,
            open_findings: add(all, "open_findings", "Findings on stored objects, by rule, severity and namespace"),
            requests: add(all, "requests", "Requests, by endpoint and HTTP status code"),
            verdicts: add(all, "verdicts", "Reviews answered, by endpoint and verdict"),
            findings: add(all, "findings", "Findings, by rule and severity"),
            waivers: add(all, "waivers", "Reviews in which a waiver silenced a rule, by rule"),
            panics: add(all, "panics", "Panics caught in a rule, a conversion or a reconciler"),
            certificate_expiry: add(all, "certificate_expiry_timestamp_seconds", "When the served certificate expires"),
            config_valid: add(all, "config_valid", "0 while a ConfigMap is missing or invalid"),
            release: add(all, "knative_release", "1 for the release of Knative whose rules apply"),
            watch_errors: add(all, "watch_errors", "Failed lists and watches, by kind"),
            leases: add(all, "leases", "A reconciler's Leases, by what this replica does about them"),
            passes: add(all, "reconciles", "Passes over one object, by reconciler and result"),
            writes: add(all, "writes", "Objects written, by reconciler"),
            latency,
            registry,
        }
    }
}

impl Metrics {
    pub fn endpoint(&self, endpoint: &'static str) -> EndpointMetrics {
        let verdicts = |verdict| self.verdicts.get_or_create_owned(&[("endpoint", endpoint), ("verdict", verdict)]);
        EndpointMetrics {
            answered: self.requests(endpoint, "200"),
            allowed: verdicts("allowed"),
            denied: verdicts("denied"),
            latency: self.latency.get_or_create_owned(&[("endpoint", endpoint)]),
        }
    }

    pub fn requests(&self, endpoint: &'static str, code: &'static str) -> Counter {
        self.requests.get_or_create_owned(&[("endpoint", endpoint), ("code", code)])
    }

    pub fn findings(&self, rule: &'static str, severity: &'static str) -> Counter {
        self.findings.get_or_create_owned(&[("rule", rule), ("severity", severity)])
    }

    pub fn waivers(&self, rule: &'static str) -> Counter {
        self.waivers.get_or_create_owned(&[("rule", rule)])
    }

    pub fn config_valid(&self, config_map: &'static str) -> Gauge {
        self.config_valid.get_or_create_owned(&[("configmap", config_map)])
    }

    /// Says whether that is a change.
    pub fn set_release(&self, used: String, found: String, source: &'static str) -> bool {
        let labels = [("release", used), ("found", found), ("source", source.into())];
        let is_new = self.release.get(&labels).is_none();
        if is_new {
            self.release.clear();
            self.release.get_or_create(&labels).set(1);
        }
        is_new
    }

    pub fn watch_errors(&self, kind: &'static str) -> Counter {
        self.watch_errors.get_or_create_owned(&[("kind", kind)])
    }

    pub fn leases(&self, reconciler: &'static str, state: &'static str) -> Gauge {
        self.leases.get_or_create_owned(&[("reconciler", reconciler), ("state", state)])
    }

    pub fn passes(&self, reconciler: &'static str, result: &'static str) -> Counter {
        self.passes.get_or_create_owned(&[("reconciler", reconciler), ("result", result)])
    }

    pub fn writes(&self, reconciler: &'static str) -> Counter {
        self.writes.get_or_create_owned(&[("reconciler", reconciler)])
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        // Cannot fail: the writer is memory.
        prometheus_client::encoding::text::encode(&mut text, &self.registry).unwrap_or_default();
        text
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Without the endings that a counter's and a histogram's series add.
    fn names_in(text: &str) -> BTreeSet<&str> {
        let words = text.split(|letter: char| !letter.is_ascii_lowercase() && letter != '_');
        let names = words.filter_map(|word| word.strip_prefix("kn_usher_"));
        names
            .map(|name| {
                ["_total", "_bucket", "_sum", "_count"].iter().fold(name, |name, end| name.trim_end_matches(end))
            })
            .collect()
    }

    #[test]
    fn the_manual_the_dashboard_and_the_alerts_name_these_metrics() {
        let metrics = Metrics::default();
        // A family without a series is not written.
        let _ = (metrics.endpoint(""), metrics.findings("", ""), metrics.config_valid(""), metrics.watch_errors(""));
        let _ = (metrics.leases("", ""), metrics.passes("", ""), metrics.writes(""), metrics.waivers(""));
        metrics.set_release(String::new(), String::new(), "");
        drop(metrics.open_findings.get_or_create(&Default::default()));
        let (text, read) = (metrics.to_text(), crate::testing::read_from_checkout);
        assert_eq!(names_in(&read("docs/operations.md")), names_in(&text));
        assert_eq!(names_in(&read("deploy/chart/manifests/monitoring/dashboard.json")), names_in(&text));
        assert!(names_in(&read("deploy/chart/manifests/monitoring/alerts.yaml")).is_subset(&names_in(&text)));
    }
}
