use std::time::Duration;

use serde_json::{Value, json};

use super::features::SecureDefaults;
use super::table::features as flags;
use super::*;
use crate::document::{Document, Step};
use crate::testing::{merged, settings};

/// The keys at fault.
fn faults(name: &str, data: &Value) -> Vec<String> {
    let base = if name == "deployment" { json!({"queueSidecarImage": "queue"}) } else { json!({}) };
    let (data, mut report) = (merged(base, data.clone()), Report::default());
    Settings::default().with(&format!("config-{name}"), Document::of(&data).unwrap().root(), &mut report);
    let key = |step: &Step| if let Step::Key(key) = step { key.clone() } else { String::new() };
    report.findings.iter().map(|finding| key(&finding.path.0[0])).collect()
}

/// A ConfigMap, a key, values that pass, and values that do not.
#[rustfmt::skip]
const VALUES: &[(&str, &str, &[&str], &[&str])] = &[
    ("autoscaler", "enable-scale-to-zero", &["false", "T"], &["no", " true", ""]),
    ("autoscaler", "max-scale-up-rate", &["1.1", "NaN"], &["1", "fast"]),
    ("autoscaler", "max-scale-down-rate", &["2"], &["0.5"]),
    ("autoscaler", "container-concurrency-target-percentage", &["0.5", "100"], &["0", "101"]),
    ("autoscaler", "container-concurrency-target-default", &["0.02"], &["0.01"]),
    ("autoscaler", "requests-per-second-target-default", &["0.01"], &["0.009"]),
    ("autoscaler", "target-burst-capacity", &["-1", "0"], &["-2"]),
    ("autoscaler", "panic-window-percentage", &["1", "100"], &["0.9", "101"]),
    ("autoscaler", "panic-threshold-percentage", &["-5"], &["200%"]),
    ("autoscaler", "activator-capacity", &["1"], &["0.9"]),
    ("autoscaler", "initial-scale", &["1"], &["0", "-1", "2147483648"]),
    ("autoscaler", "min-scale", &["0"], &["-1", "1.0"]),
    ("autoscaler", "max-scale", &["0"], &["-1"]),
    ("autoscaler", "max-scale-limit", &["0"], &["-1"]),
    ("autoscaler", "stable-window", &["6s", "1h"], &["5s", "61m", "6.5s", "60"]),
    ("autoscaler", "scale-down-delay", &["0", "2h"], &["-1s", "1.5s"]),
    ("autoscaler", "scale-to-zero-grace-period", &["1ms"], &["0s"]),
    ("autoscaler", "scale-to-zero-pod-retention-period", &["0s", "1.5s"], &["-1s"]),
    ("certmanager", "issuerRef", &["", "name: 7\ncolour: [red]"], &["letsencrypt", "name: {a: b}", "kind: ["]),
    ("certmanager", "issuerRef", &["name: .inf", "{}{", "%YAML 1.1\n---\nname: a"], &["x: .nan", "\t", "na\u{85}me: a", "{name:? a}", "x: [!a, b]"]),
    ("certmanager", "clusterLocalIssuerRef", &["kind: Issuer"], &["Kind: [a]"]),
    ("certmanager", "systemInternalIssuerRef", &["{}"], &["- a"]),
    ("defaults", "revision-timeout-seconds", &["600", "-1"], &["601", "5m"]),
    ("defaults", "revision-response-start-timeout-seconds", &["300"], &["301"]),
    ("defaults", "revision-idle-timeout-seconds", &["0"], &["301"]),
    ("defaults", "container-concurrency", &["0", "1000"], &["-1", "1001"]),
    ("defaults", "container-concurrency-max-limit", &["1"], &["0"]),
    ("defaults", "allow-container-concurrency-zero", &["0"], &["off"]),
    ("defaults", "revision-ephemeral-storage-limit", &["1Gi"], &["1GB", ""]),
    ("defaults", "container-name-template", &["{{.Name}}", r#"{{index .Labels "app"}}"#], &["{{.Name", "{{.Service}}"]),
    ("defaults", "init-container-name-template", &["{{.Generation}}", "{{range .OwnerReferences}}{{.Name}}{{end}}{{len .Finalizers}}"], &["{{lower .Name}}"]),
    ("deployment", "queue-sidecar-image", &["x"], &["", " "]),
    ("deployment", "progressDeadline", &["1s"], &["0s", "1.5s"]),
    ("deployment", "digest-resolution-timeout", &["1ms"], &["0"]),
    ("deployment", "queueSidecarCPULimit", &["1"], &["one"]),
    ("deployment", "queue-sidecar-memory-request", &["1Mi"], &["1mb"]),
    ("deployment", "pod-is-always-schedulable", &["true"], &["yes"]),
    ("deployment", "default-affinity-type", &["none"], &["None", ""]),
    ("deployment", "runtime-class-name", &["kata:", "kata: {selector: {a: true}}"], &["kata", "Kata: {}", "a: {selector: {a b: c}}", "a: {selector: {a: b c}}"]),
    ("deployment", "runtime-class-name", &["a:\n selector:\n  b: |\n   c", "a: {selector: {b: .nan}}"], &["a:\n selector:\n  b: |\n   c\n  d: e", "a: {selector: {b: .inf}}"]),
    ("domain", "example.com", &["", "# none", "selector: {a: b}\nselector: {1: 2}", "a: b\n---\n- c"], &["default", "selector: a=b", "selector:\n\ta: b"]),
    ("domain", "_example", &["{{"], &[]),
    ("features", "multi-container", &["nonsense"], &[]),
    ("gc", "retain-since-create-time", &["", " Disabled", "0s"], &["-1s", "2d"]),
    ("gc", "retain-since-last-active-time", &["1h "], &["never"]),
    ("gc", "min-non-active-revisions", &["0", "1000"], &["-1", "1001", "disabled"]),
    ("gc", "max-non-active-revisions", &["20", "disabled", ""], &["-1", "+20"]),
    ("leader-election", "buckets", &["1", "10"], &["0", "11", "+1"]),
    ("leader-election", "leaseDuration", &["-1s"], &["15"]),
    ("logging", "loglevel.webhook", &["", "WARN", "İNFO"], &["trace", " info"]),
    ("logging", "loglevel.", &["trace"], &[]),
    ("network", "rollout-duration", &["0"], &["-1", "1s"]),
    ("network", "autocreate-cluster-domain-claims", &["true"], &["enabled", "true "]),
    ("network", "enable-mesh-pod-addressability", &["1"], &[""]),
    ("network", "internal-encryption", &["false"], &["disabled"]),
    ("network", "httpProtocol", &["", "Redirected"], &["https"]),
    ("network", "system-internal-tls", &["Enabled"], &["true"]),
    ("network", "cluster-local-domain-tls", &[""], &["strict"]),
    ("network", "namespace-wildcard-cert-selector", &["", "matchLabels: {a: b}"], &["a=b", "matchLabels: [a]"]),
    ("network", "domain-template", &["{{.Name}}:80/"], &["", "{{.Tag}}", "a/b", "a?b", "a:b", "{{.Labels.zone}}.a"]),
    ("network", "tag-template", &["{{.Tag}} / x"], &["{{.Namespace}}", "{{.Tag"]),
    ("observability", "tracing-protocol", &["stdout", " none"], &["", "prometheus"]),
    ("observability", "metrics-protocol", &["prometheus"], &["stdout"]),
    ("observability", "request-metrics-endpoint", &[""], &["collector:4317"]),
    ("observability", "tracing-sampling-rate", &["0", "1"], &["1.1", "-0.1"]),
    ("observability", "runtime-export-interval", &["0s"], &["-1s"]),
    ("observability", "runtime-profiling", &["enabled"], &["Enabled"]),
    ("observability", "logging.enable-var-log-collection", &["true"], &["on"]),
    ("observability", "logging.request-log-template", &["", "{{js .No.Such}}"], &["{{json .Request}}"]),
];

#[test]
fn each_key_has_its_values() {
    for (name, key, good, bad) in VALUES {
        good.iter().for_each(|value| assert_eq!(faults(name, &json!({*key: value})), [""; 0], "{key}: {value}"));
        bad.iter().for_each(|value| assert_eq!(faults(name, &json!({*key: value})), [*key], "{value}"));
    }
}

#[test]
fn keys_are_judged_together() {
    for (name, data, expected) in [
        ("autoscaler", json!({"initial-scale": "0", "allow-zero-initial-scale": "true"}), &[][..]),
        ("autoscaler", json!({"max-scale-limit": "5"}), &["max-scale"]),
        ("autoscaler", json!({"max-scale-limit": "5", "max-scale": "6"}), &["max-scale"]),
        ("autoscaler", json!({"min-scale": "3", "max-scale": "2"}), &["min-scale"]),
        ("autoscaler", json!({"stable-window": "1", "min-scale": "x"}), &["stable-window", "min-scale"]),
        ("defaults", json!({"max-revision-timeout-seconds": "299"}), &["revision-timeout-seconds"]),
        (
            "defaults",
            json!({"max-revision-timeout-seconds": "x", "revision-timeout-seconds": "900"}),
            &["max-revision-timeout-seconds"],
        ),
        ("deployment", json!({"queueSidecarImage": ""}), &["queueSidecarImage"]),
        ("gc", json!({"max-non-active-revisions": "19"}), &["min-non-active-revisions"]),
        ("network", json!({"rollout-duration": "1", "rolloutDuration": "-1"}), &[]),
        ("network", json!({"rollout-duration": "1", "rolloutDuration": "x"}), &["rolloutDuration"]),
        ("observability", json!({"metrics-protocol": "grpc"}), &["metrics-endpoint"]),
        (
            "observability",
            json!({"logging.enable-request-log": "true", "logging.request-log-template": ""}),
            &["logging.request-log-template"],
        ),
    ] {
        assert_eq!(faults(name, &data), expected, "{data}");
    }
}

#[test]
fn a_flag_is_read_in_any_case_and_anything_else_leaves_the_default() {
    let features = settings(json!({"config-features": {
        "kubernetes.podspec-affinity": "Allowed", "kubernetes.podspec-init-containers": "allowed", "multi-container": "off",
        "kubernetes.podspec-hostipc": " enabled", "secure-pod-defaults": "AllowRootBounded",
    }}))
    .features;
    let asked = [flags::AFFINITY, flags::INIT_CONTAINERS, flags::MULTI_CONTAINER, flags::HOST_IPC];
    assert_eq!(asked.map(|feature| features.is_on(feature)), [true, false, true, false]);
    assert_eq!(features.secure_defaults, SecureDefaults::AllowRoot);
}

#[test]
fn an_election_takes_the_winning_spelling_and_only_usable_times() {
    let data =
        json!({"lease-duration": "1m30s", "leaseDuration": "5s", "retryPeriod": "0s", "map-lease-prefix.a": "b"});
    let expected = LeaderElection {
        lease_duration: Duration::from_secs(90),
        lease_prefixes: [("a".into(), "b".into())].into(),
        ..LeaderElection::default()
    };
    assert_eq!(*settings(json!({"config-leader-election": data})).leader_election, expected);
}

#[test]
fn the_most_specific_domain_wins() {
    let domains =
        settings(json!({"config-domain": {"a.com": "", "b.com": "Selector: {public: yes, tier: 1}"}})).domains;
    for (labels, domain) in [(json!({"tier": "1"}), "a.com"), (json!({"public": "true", "tier": "1"}), "b.com")] {
        assert_eq!(domains.for_labels(|key| labels[key].as_str()), Some(domain));
    }
}
