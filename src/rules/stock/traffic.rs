//! The traffic block of a Service or Route.

use std::collections::HashSet;

use super::expect;
use crate::document::Field;
use crate::document::syntax::names::Format;
use crate::finding::Report;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// Its targets name no Configuration, as they can only mean its own.
    Service,
    Route,
}

pub fn check(traffic: Field, owner: Owner, report: &mut Report) {
    let mut tags = HashSet::new();
    for target in traffic.items() {
        destination(target, owner, report);
        expect::within(target.get("percent"), 0..=100, report);
        let (tag, url) = (target.get("tag"), target.get("url"));
        expect::name_if_any(tag, Format::LetterLabel, report);
        if !tag.text().is_empty() && !tags.insert(tag.text()) {
            report.error(tag, say!("{tag} is the tag of an earlier target too", "Give each its own"));
        }
        // To Go these are all the empty URL.
        if !matches!(url.text(), "" | "#" | "//" | "//#") {
            report.error(url, say!("url is for Knative to set, in the status", "Remove it"));
        }
    }
    total_is_100(traffic, report);
}

/// Of the items' `percent`.
pub fn total_is_100(list: Field, report: &mut Report) {
    let total: i128 = list.items().filter_map(|item| item.get("percent").as_i64()).map(i128::from).sum();
    if total != 100 {
        report.error(list, say!("the percent values add up to {total}", "Make them add up to 100"));
    }
}

fn destination(target: Field, owner: Owner, report: &mut Report) {
    let (revision, configuration) = (target.get("revisionName"), target.get("configurationName"));
    let is_pinned = !revision.text().is_empty();
    match (owner, is_pinned, !configuration.text().is_empty()) {
        (Owner::Service, _, true) => {
            let message = say!(
                "configurationName is not allowed in a Service, which has its own Configuration",
                "Use latestRevision: true"
            );
            report.error(configuration, message);
        }
        (Owner::Route, true, true) => {
            report.error(target, say!("the target has both revisionName and configurationName", "Keep one"))
        }
        (Owner::Route, false, false) => report.error(target, "the target needs revisionName or configurationName"),
        _ => {}
    }
    expect::name_if_any(revision, Format::Qualified, report);
    expect::name_if_any(configuration, Format::Qualified, report);
    let latest = target.get("latestRevision");
    match (latest.as_bool(), is_pinned) {
        (Some(true), true) => {
            report.error(latest, say!("latestRevision is true, but revisionName is {revision}", "Remove one of them"))
        }
        (Some(false), false) => report.error(
            latest,
            say!("latestRevision is false, but there is no revisionName", "Name a Revision, or set it to true"),
        ),
        _ => {}
    }
}
