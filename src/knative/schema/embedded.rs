//! The YAML documents inside the values of ConfigMaps.

use super::pod::LABEL_SELECTOR;
use super::table::{Shape, shapes};

shapes! {
    pub DOMAIN = { selector: (Text), type: Text }
    pub RUNTIME_CLASSES = ({ selector: (Text) })
    pub ISSUER = { name: Text, kind: Text, group: Text }
}

shapes! {
    pub ISTIO_GATEWAYS = [{ name: Text, namespace: Text, service: Text, labelSelector: LABEL_SELECTOR }]
    pub GATEWAYS = [{ class: Text, gateway: Text, service: Text, "supported-features": [Text], "proxy-protocol-enabled": Bool }]
    pub CONTOUR_VISIBILITY = ({ class: Text, service: Text })
    pub CORS_POLICY = {
        allowOrigin: [Text], allowMethods: [Text], allowHeaders: [Text], exposeHeaders: [Text], maxAge: Text,
        allowCredentials: Bool, allowPrivateNetwork: Bool,
    }
}
