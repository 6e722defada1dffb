//! What the ingress plugins refuse in their ConfigMaps, beyond the form of each key and what other guards say of it.

use std::net::IpAddr;

use serde_json::Value;

use super::Key;
use super::table::{contour, gateway, istio, kourier};
use super::validate::Data;
use crate::document::syntax::Quoted;

fn entries(data: &Data, list: &'static Key) -> Vec<Value> {
    if let Some(Value::Array(entries)) = data.values.get(list).yaml() { entries } else { Vec::new() }
}

pub fn istio(data: &mut Data) {
    for key in [istio::EXTERNAL_GATEWAYS, istio::LOCAL_GATEWAYS] {
        let gateways = entries(data, key);
        if !gateways.is_empty() && gateways.iter().filter(|it| it["labelSelector"].is_null()).count() != 1 {
            data.error(key, say!("exactly one gateway must have no labelSelector", "That one is the default"));
        }
    }
}

pub fn gateway_api(data: &mut Data) {
    for key in [gateway::EXTERNAL_GATEWAYS, gateway::LOCAL_GATEWAYS] {
        if entries(data, key).len() > 1 {
            data.error(key, say!("the plugin takes only one gateway here", "Remove the others"));
        }
    }
}

pub fn contour(data: &mut Data) {
    use contour::{CORS, VISIBILITY};
    if let Some(Value::Object(entries)) = data.values.get(VISIBILITY).yaml() {
        if entries.len() != 2 || !["ClusterLocal", "ExternalIP"].iter().all(|it| entries.contains_key(*it)) {
            let message = say!("this needs the entries ClusterLocal and ExternalIP, and no other", "Give both");
            data.error(VISIBILITY, message);
        }
        if entries.values().filter_map(|entry| entry["service"].as_str()).any(|it| it.matches('/').count() > 1) {
            data.error(VISIBILITY, say!("a service is not a namespace and a name", "Use namespace/name"));
        }
    }
    if let Some(policy) = data.values.get(CORS).yaml().filter(Value::is_object)
        && ["allowOrigin", "allowMethods"].iter().any(|list| policy[list].as_array().is_none_or(Vec::is_empty))
    {
        data.error(CORS, say!("a policy needs allowOrigin and allowMethods", "Give both"));
    }
}

pub fn kourier(data: &mut Data) {
    use kourier::{AUTH_HOST, LISTEN_ADDRESSES, TRACING_ENDPOINT};
    let has_port = |host: &str| host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let mut addresses = data.written(LISTEN_ADDRESSES).into_iter().flat_map(|list| list.split(','));
    if let Some(wrong) = addresses.find(|it| it.trim().parse::<IpAddr>().is_err()).map(Quoted) {
        data.error(LISTEN_ADDRESSES, say!("{wrong} is no IP address", "List addresses, with commas"));
    }
    if data.written(AUTH_HOST).is_some_and(|host| !host.is_empty() && (!has_port(host) || host.contains('/'))) {
        data.error(AUTH_HOST, say!("this is not a host and a port", "Use host:port"));
    }
    if let Some(endpoint) = data.written(TRACING_ENDPOINT).filter(|it| !it.is_empty()) {
        let authority = endpoint.split_once("://").map_or(endpoint, |(_, rest)| rest).split('/').next();
        if !authority.is_some_and(has_port) {
            data.error(TRACING_ENDPOINT, say!("this has no port", "Add the collector's"));
        }
    }
}
