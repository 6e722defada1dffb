//! What the ingress plugins refuse in their ConfigMaps, beyond the form of each key and what other guards say of it.

use std::net::IpAddr;

use serde_json::Value;

use super::Key;
use super::table::{contour, gateway, istio, kourier};
use super::validate::Data;
use crate::document::syntax::Quoted;

impl Data<'_, '_> {
    fn entries_of(&self, key: &'static Key) -> Vec<Value> {
        self.values.get(key).yaml().and_then(|it| it.as_array().cloned()).unwrap_or_default()
    }

    fn demand(&mut self, key: &'static Key, holds: bool, fault: &str, advice: &str) {
        if !holds {
            self.report.error(self.field(key), say!("{fault}", "{advice}"));
        }
    }
}

fn text<'v>(entry: &'v Value, member: &str) -> &'v str {
    entry[member].as_str().unwrap_or_default().trim()
}

pub fn istio(data: &mut Data) {
    for key in [istio::EXTERNAL_GATEWAYS, istio::LOCAL_GATEWAYS] {
        let entries = data.entries_of(key);
        let defaults = entries.iter().filter(|entry| entry["labelSelector"].is_null()).count();
        let holds = entries.is_empty() || defaults == 1;
        data.demand(key, holds, "exactly one gateway must have no labelSelector", "That one is the default");
    }
}

pub fn gateway_api(data: &mut Data) {
    for key in [gateway::EXTERNAL_GATEWAYS, gateway::LOCAL_GATEWAYS] {
        data.demand(key, data.entries_of(key).len() < 2, "the plugin takes only one gateway here", "Remove the others");
    }
}

pub fn contour(data: &mut Data) {
    if let Some(Value::Object(entries)) = data.values.get(contour::VISIBILITY).yaml() {
        let has_both = entries.len() == 2 && ["ClusterLocal", "ExternalIP"].iter().all(|it| entries.contains_key(*it));
        data.demand(
            contour::VISIBILITY,
            has_both,
            "this needs the entries ClusterLocal and ExternalIP, and no other",
            "Give both",
        );
        let has_paths = entries.values().all(|entry| text(entry, "service").matches('/').count() < 2);
        data.demand(contour::VISIBILITY, has_paths, "a service is not a namespace and a name", "Use namespace/name");
    }
    if let Some(policy) = data.values.get(contour::CORS).yaml().filter(Value::is_object) {
        let is_whole =
            ["allowOrigin", "allowMethods"].iter().all(|it| policy[it].as_array().is_some_and(|it| !it.is_empty()));
        data.demand(contour::CORS, is_whole, "a policy needs allowOrigin and allowMethods", "Give both");
    }
}

pub fn kourier(data: &mut Data) {
    let has_port = |host: &str| host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let written = |key| data.get(key).filter(|it| it.is_written()).map(|it| it.text);
    let [addresses, auth, tracing] =
        [kourier::LISTEN_ADDRESSES, kourier::AUTH_HOST, kourier::TRACING_ENDPOINT].map(written);
    if let Some(wrong) = addresses.and_then(|list| list.split(',').find(|it| it.trim().parse::<IpAddr>().is_err())) {
        data.demand(
            kourier::LISTEN_ADDRESSES,
            false,
            &format!("{} is no IP address", Quoted(wrong)),
            "List addresses, with commas",
        );
    }
    if let Some(host) = auth.filter(|host| !host.is_empty()) {
        data.demand(
            kourier::AUTH_HOST,
            has_port(host) && !host.contains('/'),
            "this is not a host and a port",
            "Use host:port",
        );
    }
    if let Some(endpoint) = tracing.filter(|it| !it.is_empty()) {
        let authority = endpoint.split_once("://").map_or(endpoint, |(_, rest)| rest).split('/').next();
        data.demand(
            kourier::TRACING_ENDPOINT,
            authority.is_some_and(has_port),
            "this has no port",
            "Add the collector's",
        );
    }
}
