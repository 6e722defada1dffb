//! The YAML documents inside the values of ConfigMaps.

use super::table::{Shape, shapes};

shapes! {
    pub DOMAIN = { selector: (Text), type: Text }
    pub RUNTIME_CLASSES = ({ selector: (Text) })
    pub ISSUER = { name: Text, kind: Text, group: Text }
}
