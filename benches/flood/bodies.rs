//! The bodies that cost the most memory within the server's limits. `tests/limits.rs` sends them too.

use serde_json::{Value, json};

pub struct Body {
    pub name: &'static str,
    pub path: &'static str,
    pub json: String,
    /// In the start of its answer.
    pub expected: &'static str,
}

/// The README's review, with a merge patch applied to its request.
pub fn review(request: Value) -> String {
    let mut review = serde_json::from_str(include_str!("../../samples/retired-visibility.json")).unwrap_or_default();
    json_patch::merge(&mut review, &json!({"request": request}));
    review.to_string()
}

fn with_spec(spec: Value) -> String {
    review(json!({"object": {"spec": spec}}))
}

fn with_container(container: Value) -> Value {
    json!({"template": {"spec": {"containers": [container]}}})
}

fn conversion_of(objects: Value) -> String {
    let request = json!({"uid": "1", "desiredAPIVersion": "serving.knative.dev/v1beta1", "objects": objects});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": request}).to_string()
}

fn mapping(spec: Value) -> Value {
    json!({"apiVersion": "serving.knative.dev/v1alpha1", "kind": "DomainMapping", "spec": {"x": spec}})
}

pub fn conversion_of_mebibytes(count: usize) -> String {
    conversion_of(json!(vec![mapping("x".repeat(1 << 20).into()); count]))
}

/// Whether it changes the spec shows only once both objects are respelt and given their defaults.
fn update_with_maps(count: usize) -> String {
    let object = |target| json!({"spec": {"Traffic": [target], "x": vec![json!({"a": 0}); count]}});
    review(json!({"operation": "UPDATE", "object": object(json!({})), "oldObject": object(json!({"percent": 1}))}))
}

pub fn all() -> Vec<Body> {
    const ALLOWED: &str = r#""allowed":true"#;
    let near_misses: Value = (0..20_000).map(|index| (format!("{index}.knative.dev/min-scale"), "1")).collect();
    let long_arguments = with_container(json!({"image": "example.com/app", "args": vec!["x".repeat(8000); 1000]}));
    let many_faults =
        with_container(json!({"image": "example.com/app", "env": vec![json!({"name": "K_SERVICE"}); 99_000]}));
    // Quoted, each of these takes six bytes.
    let unprintable = |mebibytes: usize| json!("\x7f".repeat(mebibytes << 20));
    let with_targets = |count| with_spec(json!({"traffic": vec![json!({}); count]}));
    let small_maps = mapping(json!(vec![json!({"a": 0}); 49_000]));
    let selector: Value = (0..1000).map(|index| (format!("k{index}"), json!([1]))).collect();
    let domain = json!({"config": {"domain": {"d".repeat(400_000): format!("selector: {selector}")}}});
    let serving = json!({"group": "operator.knative.dev", "version": "v1beta1", "kind": "KnativeServing"});
    let all = [
        (
            "faults under a long key",
            "/validate",
            review(json!({"kind": serving, "object": {"spec": domain}})),
            "faults",
        ),
        ("many maps", "/defaulting", update_with_maps(99_000), ALLOWED),
        ("maps in a short body", "/defaulting", update_with_maps(2_400), ALLOWED),
        ("many defaults", "/defaulting", with_targets(24_000), ALLOWED),
        ("too many defaults", "/defaulting", with_targets(99_000), "defaults"),
        ("long strings", "/defaulting", with_spec(long_arguments.clone()), ALLOWED),
        (
            "a long patch",
            "/defaulting",
            with_spec(json!({"Traffic": [], "template": long_arguments["template"]})),
            ALLOWED,
        ),
        ("many faults", "/resource-validation", with_spec(many_faults), "faults"),
        ("many near misses", "/validate", review(json!({"object": {"metadata": {"annotations": near_misses}}})), "uid"),
        ("text for a request", "/validate", json!({"request": unprintable(7)}).to_string(), "invalid type: string"),
        ("maps to convert", "/convert", conversion_of(json!([small_maps])), "Success"),
        ("a long list", "/convert", conversion_of_mebibytes(63), "Success"),
        (
            "too large an object",
            "/convert",
            conversion_of(json!([mapping("x".repeat(63 << 20).into())])),
            "larger than",
        ),
        ("text for a list", "/convert", conversion_of(unprintable(63)), "invalid type: string"),
    ];
    all.map(|(name, path, json, expected)| Body { name, path, json, expected }).into()
}
