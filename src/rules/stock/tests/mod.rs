//! Each rule, with an object that meets it and one that breaks it.

mod defaults;
mod internal;
mod pod;
mod properties;
mod releases;
mod serving;

use serde_json::{Value, json};

use super::*;
use crate::finding::Finding;
use crate::testing::{merged, object};

/// A write by the user `bo` to the object `cart`.
#[derive(Clone)]
struct Case {
    kind: Kind,
    object: Value,
    old: Value,
    subresource: &'static str,
    settings: Settings,
}

impl Case {
    fn new(kind: Kind, rest: Value) -> Self {
        Self {
            kind,
            object: object(kind, "cart", rest),
            old: Value::Null,
            subresource: "",
            settings: Settings::default(),
        }
    }

    fn revision(spec: Value) -> Self {
        Self::new(Kind::Revision, json!({"spec": merged(json!({"containers": [{"image": "cart"}]}), spec)}))
    }

    fn container(container: Value) -> Self {
        Self::revision(json!({"containers": [merged(json!({"image": "cart"}), container)]}))
    }

    fn service(rest: Value) -> Self {
        let spec = json!({"template": {"spec": {"containers": [{"image": "cart"}]}}, "traffic": [{"percent": 100}]});
        Self::new(Kind::Service, merged(json!({"spec": spec}), rest))
    }

    fn under(self, config_map: &str, data: Value) -> Self {
        Self {
            settings: self.settings.with(config_map, Document::of(&data).unwrap().root(), &mut Report::default()),
            ..self
        }
    }

    fn enabling(self, flags: &[&str]) -> Self {
        self.under("config-features", flags.iter().map(|flag| (*flag, "enabled")).collect())
    }

    /// An update from this object to one with `patch` merged over it.
    fn then(&self, patch: Value) -> Self {
        Self { old: self.object.clone(), object: merged(self.object.clone(), patch), ..self.clone() }
    }

    fn run<T>(&self, rules: impl FnOnce(&Request, &Settings) -> T) -> T {
        let (object, old) = (Document::of(&self.object).unwrap(), Document::of(&self.old).unwrap());
        let operation = if self.old.is_null() { Operation::Create } else { Operation::Update };
        let create = Request::create(self.kind, "shop", object.root());
        rules(
            &Request { operation, subresource: self.subresource, user: "bo", old: old.root(), ..create },
            &self.settings,
        )
    }

    fn edits(&self) -> Edits {
        let mut edits = Edits::default();
        self.run(|request, settings| apply_defaults(request, settings, &mut edits, &mut Report::default()));
        edits
    }

    fn defaulted(&self) -> Self {
        let mut next = self.clone();
        json_patch::patch(&mut next.object, &self.edits().to_patch()).unwrap();
        next
    }

    fn report(&self) -> Report {
        let mut report = Report::default();
        let rules = if self.kind == Kind::ConfigMap { validate_config_map } else { validate };
        self.run(|request, settings| rules(request, settings, &mut report));
        report
    }

    fn lines(&self, severity: Severity) -> Vec<String> {
        self.report().findings.iter().filter(|finding| finding.severity == severity).map(Finding::to_string).collect()
    }

    /// There is one error for each of `expected`, and it holds that text.
    #[track_caller]
    fn faults(&self, expected: &[&str]) {
        let found = self.lines(Severity::Error);
        let agree =
            found.len() == expected.len() && found.iter().zip(expected).all(|(found, part)| found.contains(part));
        assert!(agree, "found {found:#?}\nexpected {expected:#?}\nin {}", self.object);
    }

    /// Passes if `expected` is empty.
    #[track_caller]
    fn fault(&self, expected: &str) {
        self.faults(if expected.is_empty() { &[] } else { std::slice::from_ref(&expected) });
    }
}

#[test]
fn a_wrong_type_is_reported_in_place_of_what_it_would_cause() {
    Case::container(json!({"image": 7})).fault("spec.containers[0].image: expected text, found 7");
}

#[test]
fn a_deletion_always_passes() {
    let mut report = Report::default();
    Case::container(json!({"image": 7})).run(|request, settings| {
        let deletion = Request { operation: Operation::Delete, object: request.old, old: request.object, ..*request };
        validate(&deletion, settings, &mut report);
    });
    assert_eq!(report.findings, []);
}

#[test]
fn every_one_of_many_faults_is_counted() {
    let variables = vec![json!({"name": "PORT"}); 50_000];
    assert_eq!(Case::container(json!({"env": variables})).report().count(Severity::Error), 50_000);
}

#[test]
fn only_knatives_config_maps_are_judged() {
    let config_map = |name| Case::new(Kind::ConfigMap, json!({"metadata": {"name": name}, "data": {"buckets": "0"}}));
    config_map("config-leader-election").fault(r#"data.buckets: "0" is not allowed. Use 1 to 10"#);
    config_map("config-other").fault("");
}

#[test]
fn an_edited_example_is_refused() {
    let metadata = json!({"name": "config-gc", "annotations": {"knative.dev/example-checksum": "9fbadef3"}});
    for (example, fault) in [("a\nb", ""), (" a\r\n\n\r\nb\n", ""), ("a\nc", "data._example: no longer matches")] {
        Case::new(Kind::ConfigMap, json!({"metadata": metadata, "data": {"_example": example}})).fault(fault);
    }
}

#[test]
fn a_dry_run_tries_the_pod_that_knative_would_make() {
    let tried = |case: &Case, dry_run| {
        let pod = case.run(|request, settings| dry_run_pod(&Request { dry_run, ..*request }, settings))?;
        Some(serde_json::from_str::<Value>(&pod.json).unwrap())
    };
    let container =
        json!({"image": "cart", "ports": [{"name": "h2c", "containerPort": 81}], "livenessProbe": {"tcpSocket": {}}});
    let service = Case::service(json!({"spec": {"template": {"spec": {"containers": [container]}}}}));
    let container = json!({
        "name": "user-container", "image": "cart", "ports": [{"name": "user-port", "containerPort": 81}],
        "env": [{"name": "PORT", "value": "81"}, {"name": "K_REVISION"}, {"name": "K_CONFIGURATION"}, {"name": "K_SERVICE"}],
        "livenessProbe": {"tcpSocket": {"port": 81}}, "terminationMessagePolicy": "FallbackToLogsOnError",
        "lifecycle": {"preStop": {"httpGet": {"path": "/wait-for-drain", "port": 8022}}},
    });
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "dry-run-validation", "namespace": "shop"},
        "spec": {"containers": [container], "enableServiceLinks": false, "terminationGracePeriodSeconds": 300},
    });
    assert_eq!((tried(&service, true), tried(&service, false)), (Some(pod), None));

    let configuration = Case { kind: Kind::Configuration, ..service };
    let owned = configuration.then(json!({"metadata": {"labels": {"serving.knative.dev/service": "cart"}}}));
    assert_eq!(
        [configuration, owned, Case::revision(json!({}))].map(|case| tried(&case, true).is_some()),
        [true, false, false]
    );
}
