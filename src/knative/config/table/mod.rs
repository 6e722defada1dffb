//! Every key of every ConfigMap, and every label and annotation. Parsing, the guards on keys and `audit --upgrade-to` all come from these rows.
//!
//! A row is a name, the spellings with the winner first, the form, and then any of the words that `key.rs` defines.

pub mod annotations;
mod plugins;
mod retired;
mod serving;
#[cfg(test)]
mod tests;

pub use self::plugins::*;
pub use self::retired::RETIRED;
pub use self::serving::*;

/// What the rows are written in.
mod prelude {
    pub use crate::knative::config::bound::*;
    pub use crate::knative::config::form::Allowed::*;
    pub use crate::knative::config::form::Form::*;
    pub use crate::knative::config::key::Carry::*;
    pub use crate::knative::config::key::IfInvalid::{self, FailsLater, ReadAs};
    pub use crate::knative::config::{ConfigMap, Key};
    pub use crate::knative::release::*;
    pub use crate::knative::schema::embedded::*;
    pub use crate::knative::schema::pod::LABEL_SELECTOR;
}

macro_rules! table {
    ($($module:ident: $map:ident {
        $($name:ident $($spelling:literal)+: $form:expr $(, $word:ident $(($($argument:expr),*))?)*;)*
    })*) => {$(
        pub mod $module {
            use super::*;

            $(pub const $name: &Key =
                &Key::new(ConfigMap::$map, &[$($spelling),+], $form)$(.$word($($($argument),*)?))*;)*

            pub(in crate::knative::config) const ALL: &[&Key] = &[$($name),*];
        }
    )*};
}

use table;
