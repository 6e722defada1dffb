//! The gauge of what `health` finds on stored objects.

use std::collections::HashMap;

use crate::cluster::telemetry::Metrics;
use crate::controllers::Key;
use crate::finding::{Rule, Severity};

/// Past this many series, further namespaces count under [`OTHERS`].
const MAX_SERIES: usize = 1000;
/// No namespace can have this name.
const OTHERS: &str = "_others";

type Labels = [(&'static str, String); 3];

#[derive(Default)]
pub struct OpenFindings {
    /// Where each object's findings are counted. Most objects have none.
    counted: HashMap<Key, Vec<Labels>>,
    series: usize,
}

impl OpenFindings {
    /// Replaces what was counted for that object.
    pub fn record(&mut self, key: &Key, findings: &[(Rule, Severity)], metrics: &Metrics) {
        let gauges = &metrics.open_findings;
        let now = Vec::from_iter(findings.iter().map(|(rule, severity)| {
            let severity = if *severity == Severity::Error { "error" } else { "warning" };
            let mut labels = [("rule", rule.id), ("severity", severity), ("namespace", &key.namespace)]
                .map(|(name, value)| (name, value.to_owned()));
            if self.series >= MAX_SERIES && gauges.get(&labels).is_none() {
                labels[2].1 = OTHERS.into();
            }
            self.series += usize::from(gauges.get_or_create(&labels).inc() == 0);
            labels
        }));
        let earlier = if now.is_empty() { self.counted.remove(key) } else { self.counted.insert(key.clone(), now) };
        for labels in earlier.into_iter().flatten() {
            if gauges.get_or_create_owned(&labels).dec() == 1 {
                self.series -= usize::from(gauges.remove(&labels));
            }
        }
    }

    /// For a replica that no longer leads, whose counts would go stale.
    pub fn clear(&mut self, metrics: &Metrics) {
        *self = Self::default();
        metrics.open_findings.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::knative::Kind;

    #[test]
    fn the_series_are_bounded_and_go_with_their_findings() {
        let (metrics, mut open) = (Metrics::default(), OpenFindings::default());
        let keys = Vec::from_iter((0..MAX_SERIES + 7).map(|index| Key::new(Kind::Service, &format!("n{index}"), "a")));
        let series =
            || Vec::from_iter(metrics.to_text().lines().filter(|it| it.contains("open_findings{")).map(String::from));
        keys.iter().chain(&keys).for_each(|key| open.record(key, &[(Rule::KNATIVE, Severity::Error)], &metrics));
        assert_eq!(series().len(), MAX_SERIES + 1);
        assert!(series().iter().any(|line| line.ends_with("namespace=\"_others\"} 7")));
        keys.iter().for_each(|key| open.record(key, &[], &metrics));
        assert_eq!((series().len(), open.series), (0, 0));
    }
}
