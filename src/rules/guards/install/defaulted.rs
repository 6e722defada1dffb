//! Tells the defaults that we gave a KnativeServing from what its manifest says.
//!
//! An apply leaves a field alone that no manifest ever had. So our defaults come back with every update, and look like
//! the user's unless we can tell them apart.

use serde_json::Value;

use crate::document::{Edits, Step};
use crate::knative::Authorship;
use crate::knative::config::network::INGRESS_CLASS;
use crate::rules::guards::prelude::*;

pub struct Defaulted<'a> {
    /// The keys of the class, and the members of the plugins, that are ours.
    pub fields: Vec<Field<'a>>,
    authorship: Authorship,
}

impl<'a> Defaulted<'a> {
    pub fn in_update(new: Field<'a>, old: Field<'a>) -> Self {
        let (authorship, stored) = (Authorship::of(new), Authorship::of(old));
        let note: Value = serde_json::from_str(new.annotations().get(keys::DEFAULTED).text()).unwrap_or_default();
        let is_merged = authorship.is_merged_into();
        let is_ours = |field: &Field| {
            let path = keys_to(*field);
            let noted = path.iter().try_fold(&note, |value, key| value.get(key));
            let is_noted = noted.is_some_and(|value| *value == field.to_value());
            // An object that was defaulted without a note still shows it in its managedFields.
            let is_left_over = || {
                let before = path.iter().fold(old, |field, key| field.entry(key));
                is_merged && before.equals(*field) && stored.is_from_a_webhook(&path)
            };
            (is_noted || is_left_over()) && !authorship.is_applied(&path)
        };
        /// The operator has four plugins, with six options at most.
        const MAX_OPTIONS: usize = 64;
        let options = new.spec().get("ingress").members().flat_map(|(_, plugin)| plugin.members());
        let sections = ["network", "config-network"].map(|name| new.spec().get("config").get(name));
        let classes = sections.into_iter().flat_map(|it| INGRESS_CLASS.iter().filter_map(move |key| it.find(key)));
        let fields = options.map(|(_, option)| option).take(MAX_OPTIONS).chain(classes).filter(is_ours).collect();
        Self { fields, authorship }
    }

    pub fn is_applied(&self, field: Field) -> bool {
        self.authorship.is_applied(&keys_to(field))
    }

    /// Takes our fields out of `parent`, with the maps that hold nothing else.
    pub fn remove_from(&self, parent: Field, edits: &mut Edits) {
        if self.is_all_ours(parent) {
            edits.remove(parent);
        } else if self.fields.iter().any(|ours| ours.is_inside(parent)) {
            parent.members().for_each(|(_, member)| self.remove_from(member, edits));
        }
    }

    fn is_all_ours(&self, field: Field) -> bool {
        self.fields.iter().any(|ours| ours.is(field))
            || (self.fields.iter().any(|ours| ours.is_inside(field))
                && field.members().all(|(_, member)| self.is_all_ours(member))
                && !self.is_applied(field))
    }
}

fn keys_to(field: Field) -> Vec<String> {
    field.path().0.into_iter().filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None }).collect()
}
