//! The template of a Service or a Configuration, and the settings that its Revisions get.

use super::Effective;
use crate::document::Field;
use crate::knative::config::autoscaler::{HPA, KPA};
use crate::knative::config::{Annotation, Settings};
use crate::knative::{Object, keys};

#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub labels: Field<'a>,
    pub annotations: Field<'a>,
    pub spec: Field<'a>,
    pub settings: &'a Settings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Autoscaler {
    Kpa,
    Hpa,
    /// A third party's, or KEDA in the place of the HPA. We do not know what it reads.
    Other,
}

/// Under `autoscaling.knative.dev/`, and read by Knative's extension for KEDA.
const KEDA_KEYS: &[&str] = &[
    "scaled-object-",
    "prometheus-",
    "trigger-prometheus-",
    "extra-prometheus-",
    "metric-type",
    "scaling-modifiers",
    "hpa-scale-",
];

pub fn is_kedas(key: &str) -> bool {
    let name = key.strip_prefix("autoscaling.knative.dev/").unwrap_or_default();
    KEDA_KEYS.iter().any(|start| name.starts_with(start))
}

/// What Knative calls a Configuration's Revision of that generation, if the template has no name.
pub fn revision_name(owner: &str, generation: u32) -> String {
    format!("{owner}-{generation:05}")
}

impl<'a> Template<'a> {
    /// Of a Service or a Configuration. A Revision is its own template.
    pub fn of(object: Field<'a>, settings: &'a Settings) -> Self {
        let template = object.spec().get("template").present().unwrap_or(object);
        Self { labels: template.labels(), annotations: template.annotations(), spec: template.spec(), settings }
    }

    pub fn get(self, row: &Annotation) -> Effective<'a> {
        Effective::of(self.annotations, row, self.settings)
    }

    pub fn autoscaler(self) -> Autoscaler {
        match self.annotations.first_of(keys::AUTOSCALER_CLASS).map_or(&*self.settings.autoscaler.class, Field::text) {
            KPA => Autoscaler::Kpa,
            HPA if !self.annotations.members().any(|(key, _)| is_kedas(key)) => Autoscaler::Hpa,
            _ => Autoscaler::Other,
        }
    }
}
