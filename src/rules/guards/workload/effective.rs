//! The value that a Revision gets: from its annotation, or else from a ConfigMap, or else Knative's default.

use std::fmt;

use crate::document::Field;
use crate::document::syntax::quantity::Quantity;
use crate::knative::config::autoscaler::{HPA, KPA};
use crate::knative::config::setting::Setting;
use crate::knative::config::{Key, Settings};
use crate::knative::keys::{Spellings, autoscaling};
use crate::rules::guards::Subject;

/// It prints its value and its source, as in `3 (max-scale in config-autoscaler)`.
#[derive(Clone, Copy)]
pub enum Effective<'a> {
    Annotation(Field<'a>),
    Setting(Setting<'a>),
}

impl<'a> Effective<'a> {
    pub fn of(annotations: Field<'a>, spellings: Spellings, settings: &'a Settings, key: &'static Key) -> Self {
        annotations.first_of(spellings).map_or_else(|| Self::Setting(settings.get(key)), Self::Annotation)
    }

    pub fn text(self) -> &'a str {
        match self {
            Self::Annotation(field) => field.text(),
            Self::Setting(setting) => setting.text,
        }
    }

    pub fn count(self) -> Option<i64> {
        self.text().parse().ok()
    }

    pub fn annotation(self) -> Option<Field<'a>> {
        if let Self::Annotation(field) = self { Some(field) } else { None }
    }
}

impl fmt::Display for Effective<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let value = crate::document::syntax::Quoted(self.text()).cut().escape_debug();
        match self {
            Self::Annotation(field) => write!(f, "{value} (the annotation {})", field.key()),
            Self::Setting(setting) => write!(f, "{value} ({setting})"),
        }
    }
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

impl<'a> Subject<'a> {
    pub fn effective(&self, spellings: Spellings, key: &'static Key) -> Effective<'a> {
        Effective::of(self.template_annotations, spellings, self.settings, key)
    }

    pub fn autoscaler(&self) -> Autoscaler {
        match self
            .template_annotations
            .first_of(autoscaling::CLASS)
            .map_or(&*self.settings.autoscaler.class, Field::text)
        {
            KPA => Autoscaler::Kpa,
            HPA if !self.template_annotations.members().any(|(key, _)| is_kedas(key)) => Autoscaler::Hpa,
            _ => Autoscaler::Other,
        }
    }
}

/// Both in the form that Kubernetes stores, if the request is the larger.
pub fn over_limit(request: &str, limit: &str) -> Option<(String, String)> {
    let (request, limit) = (Quantity::parse(request)?, Quantity::parse(limit)?);
    request.is_further_from_zero_than(limit).then(|| (request.to_string(), limit.to_string()))
}
