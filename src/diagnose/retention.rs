//! Why Knative's garbage collection spares each Revision.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::reach::Reach;
use crate::document::syntax::Quoted;
use crate::knative::config::Key;
use crate::knative::config::table::gc;
use crate::knative::{Kind, Object, keys};
use crate::world::{Cached, Configuration, Revision, Target};

#[derive(Debug, Serialize)]
pub struct Retention {
    pub name: String,
    /// Of the object's own Route. For a Revision, of the Route that gives it most. Left out if Routes were not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<i64>,
    pub tags: Vec<String>,
    /// Empty for one that may go.
    pub kept: Vec<String>,
}

/// What one Route gives one Revision.
#[derive(Default)]
struct Share {
    percent: i64,
    tags: Vec<String>,
}

/// By Revision, and then by the position of the Route.
type Shares<'a> = BTreeMap<&'a str, BTreeMap<usize, Share>>;

pub fn of(reach: &Reach) -> Vec<Retention> {
    let (mut spared, mut shares) = (BTreeMap::new(), shares(reach));
    let has_own = reach.routes.iter().any(|route| reach.is_own(route));
    // A Service has a copy of its Route's traffic, for those who may not read Routes.
    let copied = Vec::from_iter(reach.object.traffic().filter(|_| !has_own).map(Target::read));
    let knows_traffic = reach.scope.cluster.sees(Kind::Route) || !copied.is_empty();
    let describe = |revision: &&Cached<Revision>| {
        let name = &*revision.meta.name;
        let shares = shares.remove(name).unwrap_or_default();
        let mut kept = uses(revision, &shares, reach);
        match revision.meta.controlled_by(Kind::Configuration) {
            _ if is_in_use(revision, reach) && !kept.is_empty() => {}
            Some(owner) => {
                let of_owner = spared.entry(owner.to_owned()).or_insert_with(|| in_reserve(owner, reach));
                kept.extend(of_owner.remove(name).unwrap_or_default());
            }
            None => kept.push("it has no Configuration".into()),
        }
        let shares = shares.iter().filter(|(at, _)| !has_own || reach.is_own(&reach.routes[**at])).map(|(_, it)| it);
        let copied = copied.iter().filter(|it| it.revision.as_deref() == Some(name)).map(|it| it.percent);
        let percent = shares.clone().map(|it| it.percent).chain(copied.reduce(i64::saturating_add)).max();
        Retention {
            name: name.into(),
            percent: percent.or(knows_traffic.then_some(0)),
            tags: shares.flat_map(|it| it.tags.clone()).collect(),
            kept,
        }
    };
    reach.revisions.iter().map(describe).collect()
}

fn shares<'a>(reach: &'a Reach) -> Shares<'a> {
    let mut shares = Shares::new();
    for (at, route) in reach.routes.iter().enumerate() {
        for target in route.traffic() {
            let share = shares.entry(target.get("revisionName").text()).or_default().entry(at).or_default();
            share.percent = share.percent.saturating_add(target.get("percent").as_i64().unwrap_or(0));
            share.tags.extend(target.get("tag").as_str().filter(|tag| !tag.is_empty()).map(String::from));
        }
    }
    shares
}

fn is_latest_ready(revision: &Cached<Revision>, reach: &Reach) -> bool {
    let owner = revision.meta.controlled_by(Kind::Configuration);
    let owner = owner.and_then(|name| reach.scope.cluster.get::<Configuration>(reach.scope.namespace, name).found());
    owner.is_some_and(|owner| owner.latest_ready.as_deref() == Some(&revision.meta.name))
}

fn is_preserved(revision: &Cached<Revision>) -> bool {
    revision.document().root().annotations().get(keys::NO_GC[0]).text().eq_ignore_ascii_case("true")
}

/// The collector's own test. It goes by the labeler's label, and never looks at a Route.
fn is_in_use(revision: &Cached<Revision>, reach: &Reach) -> bool {
    revision.routing_state.as_deref() != Some("reserve") || is_latest_ready(revision, reach) || is_preserved(revision)
}

fn uses(revision: &Cached<Revision>, shares: &BTreeMap<usize, Share>, reach: &Reach) -> Vec<String> {
    let (scope, mut uses) = (reach.scope, Vec::new());
    let (marks, state) = (revision.marks.routes(), revision.routing_state.as_deref().unwrap_or_default());
    if state != "reserve" {
        let mut idle = marks.clone();
        for (at, Share { percent, tags }) in shares.iter().filter(|(_, it)| it.percent > 0 || !it.tags.is_empty()) {
            let of = Quoted(&reach.routes[*at].meta.name);
            uses.extend((*percent > 0).then(|| format!("{percent}% of the traffic of the Route {of}")));
            uses.extend(tags.iter().map(|tag| format!("the tag {} of the Route {of}", Quoted(tag))));
            idle.remove(of.0);
        }
        let is_gone = |route: &&str| scope.cluster.lacks(Kind::Route, scope.namespace, route);
        uses.extend(
            idle.into_iter()
                .filter(|route| !is_gone(route))
                .map(|route| format!("the Route {} refers to it", Quoted(route))),
        );
        let gone = marks.into_iter().filter(is_gone);
        uses.extend(gone.map(|route| format!("a hold by the Route {}, which is gone", Quoted(route))));
        if uses.is_empty() {
            uses.push(format!("its label {} is {}, not \"reserve\"", keys::ROUTING_STATE, Quoted(state)));
        }
    }
    uses.extend(is_latest_ready(revision, reach).then(|| "it is the latest ready Revision".into()));
    uses.extend(is_preserved(revision).then(|| format!("the annotation {}", keys::NO_GC[0])));
    uses
}

/// What `config-gc` does for each of a Configuration's unused Revisions.
fn in_reserve(configuration: &str, reach: &Reach) -> BTreeMap<String, Vec<String>> {
    let (now, settings) = (reach.scope.now, reach.scope.settings());
    let cite = |key: &'static Key| format!("{} is {}", settings.get(key), settings.get(key).text);
    let last_active = |revision: &Cached<Revision>| {
        let modified = revision.document().root().annotations().get(keys::ROUTING_STATE_MODIFIED).text().parse().ok();
        modified.or(revision.meta.created)
    };
    let by_age = |revision: &Cached<Revision>| -> Vec<String> {
        let ages = [(gc::SINCE_CREATED, revision.meta.created), (gc::SINCE_ACTIVE, last_active(revision))];
        if ages.iter().all(|(key, _)| settings.get(key).duration().is_none()) {
            return vec!["config-gc sets no limit of age".into()];
        }
        let until = |key, since: Option<Timestamp>| {
            since?.checked_add(settings.get(key).duration()?).ok().filter(|it| *it > now)
        };
        ages.into_iter()
            .filter_map(|(key, since)| Some(format!("until {}, as {}", until(key, since)?, cite(key))))
            .collect()
    };

    let mut unused = Vec::from_iter(reach.scope.revisions_of(configuration).filter(|it| !is_in_use(it, reach)));
    unused.sort_by_cached_key(|revision| (last_active(revision), revision.ordinal));
    let mut kept =
        Vec::from_iter(unused.into_iter().map(|revision| (revision.meta.name.to_string(), by_age(revision))));
    let count = |key| settings.get(key).integer().and_then(|count| usize::try_from(count).ok());

    // Those past their time go, oldest first, until only the minimum is left.
    let surplus = kept.len().saturating_sub(count(gc::MIN_REVISIONS).unwrap_or(0));
    for (_, reasons) in kept.iter_mut().filter(|(_, reasons)| reasons.is_empty()).skip(surplus) {
        reasons.push(format!("there are few unused Revisions, and {}", cite(gc::MIN_REVISIONS)));
    }
    // Then the oldest go, whatever their time, until only the maximum is left.
    kept.retain(|(_, reasons)| !reasons.is_empty());
    let excess = count(gc::MAX_REVISIONS).map_or(0, |most| kept.len().saturating_sub(most));
    kept.into_iter().skip(excess).collect()
}
