//! The bodies that cost the most memory or time within the server's limits. `tests/offline/limits.rs` sends them too.

use serde_json::{Value, json};

const ALLOWED: &str = r#""allowed":true"#;
const DENIED: &str = r#""allowed":false"#;

pub struct Body {
    pub name: &'static str,
    pub path: &'static str,
    pub json: String,
    /// In the start of its answer.
    pub expected: &'static str,
}

pub fn all() -> Vec<Body> {
    let all = [to_default(), to_validate(), of_settings(), short_but_slow(), to_convert()].into_iter().flatten();
    all.map(|(name, path, json, expected)| Body { name, path, json, expected }).collect()
}

type Row = (&'static str, &'static str, String, &'static str);

fn to_default() -> Vec<Row> {
    // Whether it changes the spec shows only once both objects are respelt and given their defaults.
    let update = |targets, unknown: Value| {
        let object = |key: &str| json!({"spec": {"traffic": null, key: times(targets, json!({})), "x": unknown}});
        review(json!({"operation": "UPDATE", "object": object("Traffic"), "oldObject": object("traffic")}))
    };
    let labels = |value: &str| -> Value { (0..240_000).map(|index| (format!("{index:x}"), value)).collect() };
    let labelled = |labels| json!({"spec": {"Traffic": [], "template": {"metadata": {"labels": labels}}}});
    let relabelling =
        json!({"operation": "UPDATE", "object": labelled(labels("\n")), "oldObject": labelled(labels("\n"))});
    let probed = json!({"name": "a", "resources": {}, "ports": [{"containerPort": 1}]});
    let long_arguments =
        with_containers(json!([{"image": "a", "args": times(1000, ("x".repeat(8000) + "\n").into())}]));
    let rows = [
        ("many maps", update(1, times(99_000, json!({"a": 0}))), ALLOWED),
        ("many values and defaults", update(24_000, times(220_000, "\n".into())), ALLOWED),
        ("defaults in a short body", update(2_400, json!(0)), ALLOWED),
        ("many labels", review(relabelling).replacen(r#""0":"\n""#, r#""0":null"#, 1), ALLOWED),
        ("many probes", with_spec(with_containers(times(33_000, probed))), ALLOWED),
        ("too many defaults", with_spec(with_containers(times(99_000, json!({})))), "defaults"),
        ("long strings", with_spec(long_arguments.clone()), ALLOWED),
        ("a long patch", with_spec(json!({"Traffic": [], "template": long_arguments["template"]})), ALLOWED),
    ];
    rows.map(|(name, json, expected)| (name, "/defaulting", json, expected)).into()
}

fn to_validate() -> Vec<Row> {
    let faults = with_containers(json!([{"image": "a", "env": times(99_000, json!({"name": "K_SERVICE"}))}]));
    let mut containers: Value = (0..83_000).map(|index| json!({"name": format!("c{index}"), "image": "app"})).collect();
    let empty = with_spec(with_containers(times(99_000, json!({}))));
    containers[0]["ports"] = json!([{"containerPort": 8080}]);
    let mut dry_run = json!({"dryRun": true, "object": {"spec": with_containers(containers)}});
    dry_run["object"]["spec"]["traffic"] = json!([{"latestRevision": true, "percent": 100}]);
    let near_misses: Value = (0..20_000).map(|index| (format!("{index}.knative.dev/min-scale"), "1")).collect();
    let misplaced = json!({"autoscaling.knative.dev/min-scale": times(99_000, json!({"a": 0}))});
    let annotated = |annotations| review(json!({"object": {"metadata": {"annotations": annotations}}}));
    vec![
        ("many faults", "/resource-validation", with_spec(faults), "faults"),
        ("a dry run of a large Pod", "/resource-validation", review(dry_run), ALLOWED),
        ("many containers", "/validate", empty, "uid"),
        ("many near misses", "/validate", annotated(near_misses), "uid"),
        ("a large fix", "/validate", annotated(misplaced), "uid"),
        ("text for a request", "/validate", json!({"request": unprintable(7)}).to_string(), "invalid type: string"),
    ]
}

fn of_settings() -> Vec<Row> {
    let wrong_types: Value = (0..1000).map(|index| (format!("k{index}"), json!([1]))).collect();
    let long_key = json!({"domain": {"d".repeat(400_000): format!("selector: {wrong_types}")}});
    let selector = format!("selector: {{{}}}", Vec::from_iter((0..7000).map(|index| format!("{index:x}"))).join(","));
    let domains: Value = (0..48).map(|index| (format!("d{index}.example.com"), &*selector)).collect();
    let keys: Value = (0..68_000).map(|index| (format!("k{index:x}"), "")).collect();
    let nested = format!("{}0{}", "{a: ".repeat(90), "}".repeat(90));
    let aliases = format!("x: &x {nested}\ny: [{}]\n#{}", "*x, ".repeat(380), "-".repeat(30_000));
    vec![
        ("faults under a long key", "/validate", serving(long_key), DENIED),
        ("many selectors", "/validate", serving(json!({"domain": domains})), "uid"),
        ("many settings", "/validate", serving(json!({"domain": keys, "network": keys, "features": keys})), "uid"),
        ("YAML that expands", "/validate", serving(json!({"domain": {"example.com": aliases}})), "uid"),
        ("maps for a setting", "/validate", serving(json!({"network": {"a": times(99_000, json!({"a": 0}))}})), "uid"),
    ]
}

/// Too short, and with too few values, for their size to give them away.
fn short_but_slow() -> Vec<Row> {
    let near_misses = |count: usize| {
        let keys = (0..count).map(|index| (format!("autoscaling.knative.de/key-{index:04}-xxxxxxxxxxx"), "1"));
        review(json!({"object": {"metadata": {"annotations": Value::from_iter(keys)}}}))
    };
    let unknown = |count: usize| Value::from_iter((0..count).map(|index| (format!("scale-to-zero-key-{index}"), "1")));
    let aliases = format!("x: &x [{}]\ny: [{}]", "a, ".repeat(100), "*x, ".repeat(10));
    let domains = Value::from_iter((0..30).map(|index| (format!("d{index}.example.com"), &*aliases)));
    let looping = "{{range 30}}{{range 30}}{{$a := 1}}{{end}}{{end}}{{.Name}}.{{.Domain}}";
    vec![
        ("short: 2,500 near misses", "/validate", near_misses(2500), "uid"),
        ("short: 100 near misses", "/validate", near_misses(100), "uid"),
        ("short: unknown settings", "/validate", serving(json!({"autoscaler": unknown(2000)})), "uid"),
        ("short: a few settings", "/validate", serving(json!({"autoscaler": unknown(50)})), "uid"),
        ("short: aliases", "/validate", serving(json!({"domain": domains})), "uid"),
        ("short: a loop", "/validate", serving(json!({"network": {"domain-template": looping}})), "uid"),
        ("short: containers", "/defaulting", with_spec(with_containers(times(4500, json!({})))), "uid"),
        ("short: a few containers", "/defaulting", with_spec(with_containers(times(300, json!({})))), "uid"),
    ]
}

fn to_convert() -> Vec<Row> {
    let maps = times(980, (0..100).fold(json!(0), |inner, _| json!({"a": inner})));
    let resources = json!({"resources": [{"x": maps}]});
    let serving = json!({"apiVersion": "operator.knative.dev/v1alpha1", "kind": "KnativeServing", "spec": resources});
    let rows = [
        ("maps to convert", conversion_of(json!([mapping(maps)])), "Success"),
        ("maps to remember", conversion_to("operator.knative.dev/v1beta1", json!([serving])), "256 KiB"),
        ("a long list", conversion_of_mebibytes(63), "Success"),
        ("too large an object", conversion_of(json!([mapping("x".repeat(63 << 20).into())])), "larger than"),
        ("text for a list", conversion_of(unprintable(63)), "invalid type: string"),
    ];
    rows.map(|(name, json, expected)| (name, "/convert", json, expected)).into()
}

/// The README's review, with a merge patch applied to its request.
pub fn review(request: Value) -> String {
    let mut review = serde_json::from_str(include_str!("../../samples/retired-visibility.json")).unwrap_or_default();
    json_patch::merge(&mut review, &json!({"request": request}));
    review.to_string()
}

pub fn conversion_of_mebibytes(count: usize) -> String {
    conversion_of(times(count, mapping("x".repeat(1 << 20).into())))
}

fn times(count: usize, item: Value) -> Value {
    vec![item; count].into()
}

/// Quoted, each of its characters takes six bytes.
fn unprintable(mebibytes: usize) -> Value {
    "\x7f".repeat(mebibytes << 20).into()
}

fn serving(config: Value) -> String {
    let kind = json!({"group": "operator.knative.dev", "version": "v1beta1", "kind": "KnativeServing"});
    review(json!({"kind": kind, "object": {"spec": {"config": config}}}))
}

fn with_spec(spec: Value) -> String {
    review(json!({"object": {"spec": spec}}))
}

fn with_containers(containers: Value) -> Value {
    json!({"template": {"spec": {"containers": containers}}})
}

fn mapping(spec: Value) -> Value {
    json!({"apiVersion": "serving.knative.dev/v1alpha1", "kind": "DomainMapping", "spec": {"x": spec}})
}

fn conversion_of(mappings: Value) -> String {
    conversion_to("serving.knative.dev/v1beta1", mappings)
}

fn conversion_to(version: &str, objects: Value) -> String {
    let request = json!({"uid": "1", "desiredAPIVersion": version, "objects": objects});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": request}).to_string()
}
