//! YAML inside the values of a ConfigMap.

use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::api::shape::Shape;
use crate::finding::Report;
use crate::json::{Document, Field};

/// The first document in `text`, which is the field's, with its keys in their proper case. `None` after a fault.
pub fn read(field: Field, text: &str, shape: Shape, report: &mut Report) -> Option<Value> {
    let mut faults = Report::default();
    let value = parse(text).and_then(|value| {
        let document = Document::of(&value).map_err(|error| error.to_string())?;
        shape.wrong_types(document.root(), &mut faults);
        Ok(shape.respelt(document.root()))
    });
    for fault in &faults.findings {
        report.error(field, format_args!("in this YAML, {fault}"));
    }
    let value =
        value.inspect_err(|cause| report.error(field, format_args!("{field} is not YAML: {}", cause.escape_debug())));
    value.ok().filter(|_| faults.findings.is_empty())
}

fn parse(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    let first = serde_saphyr::read_with_options::<_, Value>(&mut text.as_bytes(), options).next();
    let mut value = first.transpose().map_err(|error| error.to_string())?.unwrap_or_default();
    quote_scalars(&mut value);
    Ok(value)
}

/// All that Knative reads in these documents is text, for which it takes a number or a boolean too.
fn quote_scalars(value: &mut Value) {
    match value {
        Value::Bool(_) | Value::Number(_) => *value = value.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(quote_scalars),
        Value::Object(members) => members.values_mut().for_each(quote_scalars),
        Value::Null | Value::String(_) => {}
    }
}

/// The labels that the member `selector` asks for.
pub fn selector(parent: &Value) -> impl Iterator<Item = (&str, &str)> {
    let labels = parent["selector"].as_object().into_iter().flatten();
    labels.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}
