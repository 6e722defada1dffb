//! `routing-marks`.

use std::collections::{BTreeSet, HashSet};

use crate::api::{Object, keys};
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::syntax::Quoted;
use crate::syntax::names::is_dns_subdomain;

pub fn check(object: Field, report: &mut Report) {
    let routes = object.annotations().get(keys::ROUTES);
    let mut seen = HashSet::new();
    let entries = routes.as_str().into_iter().flat_map(|list| list.split(','));
    for entry in BTreeSet::from_iter(entries.filter(|entry| !is_dns_subdomain(entry) || !seen.insert(*entry))) {
        let fault = if is_dns_subdomain(entry) { "is listed twice" } else { "is not a Route's name" };
        let message = format_args!(
            "{} {fault}, so Revisions could escape garbage collection. List distinct names with commas and no spaces, \
             or remove the annotation",
            Quoted(entry)
        );
        // The fault is the entry, not the list: the labeler must be able to add names beside one that is stored.
        report.flag_about(Rule::RoutingMarks, routes, entry, message);
    }
    let state = object.labels().get(keys::ROUTING_STATE);
    if state.exists() && !["active", "reserve", "pending"].contains(&state.text()) {
        let message = format_args!(
            "{state} is not a routing state, so garbage collection would never act. Use active, reserve or pending"
        );
        report.flag(Rule::RoutingMarks, state, message);
    }
}
