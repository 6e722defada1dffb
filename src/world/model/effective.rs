//! A value in effect, with its source: an annotation, or else a ConfigMap, or else Knative's default.

use std::fmt;

use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::config::setting::Setting;
use crate::knative::config::{Annotation, Settings};

/// It prints its value and its source, as in `3 (max-scale in config-autoscaler)`.
#[derive(Clone, Copy)]
pub enum Effective<'a> {
    Annotation(Field<'a>),
    Setting(Setting<'a>),
    /// Not written, and no setting stands in for it.
    Unset,
}

impl<'a> Effective<'a> {
    pub fn of(annotations: Field<'a>, row: &Annotation, settings: &'a Settings) -> Self {
        annotations.first_of(row).map_or_else(|| Self::default_of(row, settings), Self::Annotation)
    }

    pub fn default_of(row: &Annotation, settings: &'a Settings) -> Self {
        row.setting.map_or(Self::Unset, |key| Self::Setting(settings.get(key)))
    }

    pub fn text(self) -> &'a str {
        match self {
            Self::Annotation(field) => field.text(),
            Self::Setting(setting) => setting.text,
            Self::Unset => "",
        }
    }

    pub fn count(self) -> Option<i64> {
        self.text().parse().ok()
    }

    pub fn annotation(self) -> Option<Field<'a>> {
        if let Self::Annotation(field) = self { Some(field) } else { None }
    }

    /// `None` for a default of a ConfigMap that was not seen, as the cluster may have any value there.
    pub fn known(self) -> Option<Self> {
        (!matches!(self, Self::Setting(setting) if setting.known().is_none())).then_some(self)
    }

    /// Whether someone chose it.
    pub fn is_written(self) -> bool {
        matches!(self, Self::Annotation(_)) || matches!(self, Self::Setting(setting) if setting.is_written())
    }

    pub fn source(self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::Annotation(field) => write!(f, "the annotation {}", field.key()),
            Self::Setting(setting) => write!(f, "{setting}"),
            Self::Unset => f.write_str("Knative's default"),
        })
    }
}

impl fmt::Display for Effective<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", Quoted(self.text()).cut().escape_debug(), self.source())
    }
}
