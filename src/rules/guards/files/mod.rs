//! What only `check` can see. These rules are declared here, to be listed and tuned, and applied in `check`.

pub mod config_duplicate;
pub mod duplicate_key;
pub mod insecure_defaults;
pub mod nothing_checked;
pub mod placeholder;
