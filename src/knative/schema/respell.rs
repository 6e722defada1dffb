//! Go's decoder takes a key in any letter case, and lays the later of two keys for one field over the earlier.

use super::table::{Member, Shape};
use crate::document::{Field, Slot};

impl Shape {
    pub fn member_in_any_case(self, key: &str) -> Option<&'static Member> {
        self.members().iter().find(|member| member.name.eq_ignore_ascii_case(key))
    }

    /// Writes a copy in which each known field has its proper key.
    pub fn respell<'a>(self, field: Field<'a>, copy: Slot<'_, 'a>) {
        self.lay_over(&[field], copy);
    }

    /// `layers` are the values that were given for one field, in their order.
    fn lay_over<'a>(self, layers: &[Field<'a>], copy: Slot<'_, 'a>) {
        let can_be_laid_over = |layer: &Field| match self {
            Self::List(_) => layer.is_list(),
            Self::Map(_) | Self::Struct(_) => layer.is_map(),
            _ => false,
        };
        // Any other value wipes out those before it.
        let visible = layers.rsplit(|layer| !can_be_laid_over(layer)).next().unwrap_or_default();
        match self {
            _ if visible.is_empty() => layers.last().map_or((), |last| copy.copy(*last)),
            Self::List(shape) => copy.list(item_layers(visible), |copy, item| shape.lay_over(&item, copy)),
            _ => self.lay_members_over(visible, copy),
        }
    }

    fn lay_members_over<'a>(self, maps: &[Field<'a>], copy: Slot<'_, 'a>) {
        let proper = |(key, value): (&'a str, Field<'a>)| match self.member_in_any_case(key) {
            Some(member) => (value.exists() || member.can_be_null()).then_some((member.name, value)),
            None => Some((key, value)),
        };
        let mut all = Vec::from_iter(maps.iter().flat_map(|map| map.members()).filter_map(proper));
        all.sort_by_key(|(name, _)| *name);
        let by_name = all.chunk_by(|(a, _), (b, _)| a == b).map(|same| (same[0].0, same));
        copy.map(by_name, |copy, same| {
            let (name, last) = same[same.len() - 1];
            match (self, self.member(name)) {
                (_, Some(member)) => member.shape.lay_over(&Vec::from_iter(same.iter().map(|(_, it)| *it)), copy),
                (Self::Map(shape), _) => shape.respell(last, copy),
                _ => copy.copy(last),
            }
        });
    }
}

/// The layers of each item. A list cuts those before it to its own length.
fn item_layers<'a>(lists: &[Field<'a>]) -> impl Iterator<Item = Vec<Field<'a>>> {
    let mut latest_first = Vec::from_iter(lists.iter().rev().map(|list| list.items()));
    std::iter::from_fn(move || {
        let mut layers = Vec::from_iter(latest_first.iter_mut().map_while(Iterator::next));
        latest_first.truncate(layers.len());
        layers.reverse();
        (!layers.is_empty()).then_some(layers)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::document::Document;
    use crate::knative::schema::table::{Shape, shapes};

    shapes! {
        SAMPLE = { name: Text, labels: (Text), inner: { a: Text, b: Text }, list: [{ a: Text, b: Text }] }
    }

    fn respelt(json: &str) -> Value {
        let document = Document::parse(json).unwrap();
        Document::build(|copy| SAMPLE.respell(document.root(), copy)).root().to_value()
    }

    #[test]
    fn later_keys_are_laid_over_earlier_ones() {
        for (written, read) in [
            (r#"{"Name":"1","NAME":"2","Other":{"A":1}}"#, json!({"name": "2", "Other": {"A": 1}})),
            (r#"{"Name":"1","name":null}"#, json!({"name": "1"})),
            (r#"{"Labels":{"k":"1","K":"2"},"labels":{"k":"3"}}"#, json!({"labels": {"k": "3", "K": "2"}})),
            (r#"{"Inner":{"A":"1","b":"2"},"inner":{"b":"3"}}"#, json!({"inner": {"a": "1", "b": "3"}})),
            (r#"{"INNER":{"a":"1"},"Inner":null,"inner":{"b":"2"}}"#, json!({"inner": {"b": "2"}})),
            (r#"{"Inner":{"a":"1"},"inner":null}"#, json!({"inner": null})),
            (
                r#"{"LIST":[{"a":"1"},{"a":"2"}],"List":[{}],"list":[{"B":"3"},{"B":"4"}]}"#,
                json!({"list": [{"a": "1", "b": "3"}, {"b": "4"}]}),
            ),
        ] {
            assert_eq!(respelt(written), read, "{written}");
        }
    }
}
