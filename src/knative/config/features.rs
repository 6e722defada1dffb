//! `config-features`. It cannot be invalid: a value that is no flag leaves the default.

use super::table::features as key;
use super::{ConfigMap, Key, Values};
use crate::knative::release::Release;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecureDefaults {
    Off,
    /// Until 1.19: no defaults, but a Pod may have an empty security context.
    Allowed,
    /// All but `runAsNonRoot`.
    AllowRoot,
    On,
}

/// What a Pod spec may use: that which the release has, and `config-features` turns on.
pub struct Features {
    pub release: Release,
    on: Vec<&'static Key>,
    /// The flags that say `allowed`, which is too little to turn some on.
    allowed: Vec<&'static Key>,
    pub secure_defaults: SecureDefaults,
}

impl Features {
    pub(super) fn new(values: Values) -> Self {
        let flags = ConfigMap::Features.keys();
        let on = flags.clone().filter(|flag| values.get(flag).is_on()).collect();
        let allowed = flags.filter(|flag| values.get(flag).word() == "allowed").collect();
        let secure_defaults = match values.get(key::SECURE_DEFAULTS).word() {
            "enabled" => SecureDefaults::On,
            "AllowRootBounded" => SecureDefaults::AllowRoot,
            "allowed" => SecureDefaults::Allowed,
            _ => SecureDefaults::Off,
        };
        Self { release: values.release, on, allowed, secure_defaults }
    }

    pub fn is_on(&self, flag: &Key) -> bool {
        self.on.contains(&flag)
    }

    pub fn is_allowed(&self, flag: &Key) -> bool {
        self.allowed.contains(&flag)
    }

    pub fn has_secure_defaults(&self) -> bool {
        matches!(self.secure_defaults, SecureDefaults::On | SecureDefaults::AllowRoot)
    }
}
