//! YAML inside the values of a ConfigMap.

use serde_json::Value;

use crate::document::yaml::{self, Content, Node};
use crate::document::{Document, Field};
use crate::finding::{Message, Report};
use crate::knative::schema::Shape;

/// The first document in `text`, which is the field's, with its keys in their proper case. `None` after a fault.
pub fn read(field: Field, text: &str, shape: Shape, report: &mut Report) -> Option<Value> {
    let mut faults = Report::default();
    let value = parse(text, shape).and_then(|value| {
        let document = Document::of(&value).map_err(Message::from)?;
        shape.wrong_types(document.root(), &mut faults);
        Ok(Document::build(|copy| shape.respell(document.root(), copy)).root().to_value())
    });
    for fault in &faults.findings {
        let place = if fault.path.0.is_empty() { String::new() } else { format!("{}: ", fault.path) };
        report.error(field, fault.message.clone().after(format_args!("in this YAML, {place}")));
    }
    let value = value.inspect_err(|cause| report.error(field, cause.clone().after(format_args!("in {field}, "))));
    value.ok().filter(|_| faults.findings.is_empty())
}

/// As [`read`], for text whose faults are reported elsewhere.
pub fn value(text: &str, shape: Shape) -> Option<Value> {
    read(Document::default().root(), text, shape, &mut Report::default())
}

/// With the keys as they are written, and those that Knative passes over.
pub fn parse(text: &str, shape: Shape) -> Result<Value, Message> {
    let root = yaml::parse_embedded(text).map_err(|broken| {
        let line = text.bytes().take(broken.span.start).filter(|byte| *byte == b'\n').count() + 1;
        Message::from(format_args!("at line {line}, {}", broken.message))
    })?;
    decode(&root, Some(shape)).ok_or_else(|| say!(".inf and .nan are not allowed", "Put them in quotes"))
}

/// Where Knative reads text, it takes a number or a boolean too. Anywhere else a number must be finite. What has no
/// shape becomes `null`, as aliases could make it a very large tree.
fn decode(node: &Node, shape: Option<Shape>) -> Option<Value> {
    let inner = |name: &str| match shape? {
        Shape::List(inner) | Shape::Map(inner) => Some(*inner),
        shape => Some(shape.member_in_any_case(name)?.shape),
    };
    let value = match (&node.content, shape) {
        (Content::List(items), _) => items.iter().map(|item| decode(item, inner(""))).collect::<Option<_>>()?,
        (Content::Map(members), _) => {
            let members = members.iter().map(|it| Some((&*it.name, decode(&it.value, inner(&it.name))?)));
            members.collect::<Option<_>>()?
        }
        (Content::Bool(value), Some(Shape::Text)) => value.to_string().into(),
        (Content::Integer(number), Some(Shape::Text)) => number.to_string().into(),
        (Content::Float(f64::INFINITY), Some(Shape::Text)) => "+Inf".into(),
        (Content::Float(number), Some(Shape::Text)) => number.to_string().into(),
        (Content::Float(number), _) if !number.is_finite() => return None,
        _ => node.to_value(),
    };
    Some(shape.map_or(Value::Null, |_| value))
}

/// The labels that the member `selector` asks for.
pub fn selector(parent: &Value) -> impl Iterator<Item = (&str, &str)> {
    let labels = parent["selector"].as_object().into_iter().flatten();
    labels.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}
