//! What the benchmark sends.

use std::path::Path;

use bytes::Bytes;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Body {
    pub name: String,
    pub path: String,
    pub json: Bytes,
}

impl Body {
    pub fn read(argument: &str) -> Result<Self, String> {
        let (path, file) = argument.split_once('=').ok_or("expected PATH=FILE, such as /defaulting=review.json")?;
        let name = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, path: path.into(), json: std::fs::read(file).map_err(|error| error.to_string())?.into() })
    }

    /// The guards' counterpart of one of stock's paths.
    pub fn guard_path(&self) -> Option<&'static str> {
        match &*self.path {
            "/defaulting" => Some("/mutate"),
            "/resource-validation" => Some("/validate"),
            _ => None,
        }
    }
}

pub fn own() -> Vec<Body> {
    let route = json!({"traffic": [{"revisionName": "cart-00001", "percent": 60}]});
    vec![
        review("create", "/defaulting", object("Service", service(1, 0)), Value::Null),
        review("update", "/resource-validation", object("Service", service(1, 21)), object("Service", service(1, 20))),
        review("denial", "/resource-validation", object("Route", route), Value::Null),
        review("large", "/defaulting", object("Service", service(8, 150)), Value::Null),
    ]
}

fn service(containers: usize, variables: usize) -> Value {
    let env: Value =
        (0..variables).map(|index| json!({"name": format!("SETTING_{index}"), "value": "a value"})).collect();
    let container = |index: usize| {
        let ports = (index == 0).then(|| json!([{"containerPort": 8080}]));
        json!({"name": format!("part-{index}"), "image": "example.com/shop/cart:1.4", "env": env, "ports": ports})
    };
    json!({"template": {"spec": {"containers": (0..containers).map(container).collect::<Value>()}}})
}

fn object(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": "serving.knative.dev/v1", "kind": kind, "metadata": {"name": "cart", "namespace": "shop"}, "spec": spec})
}

fn review(name: &str, path: &str, object: Value, old: Value) -> Body {
    let request = json!({
        "uid": "7f0b2891-916f-4ed6-b7cd-27bff1815a8c", "namespace": "shop", "name": "cart", "userInfo": {"username": "ada"},
        "kind": {"group": "serving.knative.dev", "version": "v1", "kind": object["kind"]},
        "operation": if old.is_null() { "CREATE" } else { "UPDATE" }, "object": object, "oldObject": old,
    });
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    Body { name: name.into(), path: path.into(), json: review.to_string().into() }
}
