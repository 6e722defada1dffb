//! Runs every guard's example. `tests/cluster/examples.rs` runs them through the binary too.

use super::*;
use crate::finding::{Finding, Level};
use crate::knative::release::Release;
use crate::rules::guards::{Guard, Need, Selector};
use crate::testing::manifests;

/// What the examples of the guards that need a policy assume.
const POLICY: &str = "[[namespaces]]
names = ['*']
limits = {max-scale = 20}
defaults = {'networking.knative.dev/visibility' = 'cluster-local'}";

/// Every guard's findings, each with the position of its object.
pub(super) fn findings(guard: &Guard, objects: &[Value]) -> Vec<(usize, Finding)> {
    let levels = (guard.level == Level::Off).then_some((Selector::Id(guard.id), Level::Warn));
    let policy = Policy {
        levels: levels.into_iter().collect(),
        upgrade_to: guard.needs.contains(&Need::Upgrade).then_some(Release::NEWEST),
        ..if guard.needs.contains(&Need::Policy) { crate::testing::policy(POLICY) } else { Policy::default() }
    };
    let origin = match guard.needs {
        needs if needs.contains(&Need::Stored) => Origin::Cluster,
        [] | [Need::Files] => Origin::File,
        _ => Origin::Review,
    };
    let settings = crate::testing::settings_in(objects);
    let world = crate::testing::world_in("knative-serving", objects);
    let around = Case { origin: Some(origin), policy, settings, world, ..Case::default() };
    let last = objects.len() - 1;
    let of = |(position, object): (usize, &Value)| {
        let (old, new) = match guard.needs {
            [Need::Update] if position == last => (objects[last - 1].clone(), object.clone()),
            [Need::Delete] if position == last => (object.clone(), Value::Null),
            _ => (Value::Null, object.clone()),
        };
        let endpoint = if guard.mutates { Endpoint::Mutate } else { Endpoint::Validate };
        let report = Case { old, new, ..around.clone() }.run(endpoint).report;
        report.findings.into_iter().map(move |finding| (position, finding))
    };
    let is_judged = |(_, object): &(usize, &Value)| Document::of(object).unwrap().root().kind().is_some();
    objects.iter().enumerate().filter(is_judged).flat_map(of).collect()
}

#[test]
fn every_mistake_is_found_by_its_guard_alone_and_every_correction_passes() {
    let mut faults = Vec::new();
    for guard in Guard::all().filter(|guard| !guard.judges.is_empty()) {
        let [bad, good] = [guard.bad_example(), guard.good_example()].map(|text| findings(guard, &manifests(&text)));
        if bad.is_empty() || bad.iter().any(|(_, finding)| finding.rule != guard.rule()) || !good.is_empty() {
            let [bad, good] = [bad, good].map(|all| Vec::from_iter(all.iter().map(|(_, finding)| finding.to_string())));
            faults.push(format!("{}: the mistake gives {bad:#?}, and the correction gives {good:#?}", guard.id));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_fix_for_a_mistake_gives_its_correction() {
    for guard in Guard::all().filter(|guard| guard.fixable && !guard.judges.is_empty()) {
        let mut objects = manifests(&guard.bad_example());
        let (position, finding) = findings(guard, &objects).remove(0);
        json_patch::patch(&mut objects[position], &finding.fix.expect(guard.id).to_patch()).unwrap();
        assert_eq!(objects, manifests(&guard.good_example()), "{}", guard.id);
    }
}

#[test]
fn every_declaration_is_whole() {
    let mut ids = std::collections::HashSet::from(["all"]);
    ids.extend(Guard::all().map(Guard::group));
    for guard in Guard::all() {
        assert!(ids.insert(guard.id), "{} is taken", guard.id);
        assert!(
            guard.module.ends_with(&format!("::{}", guard.id.replace('-', "_"))),
            "name {} after its id",
            guard.module
        );
        let is_marked = |line: &str| line.is_empty() || line.starts_with([' ', '-', '+']);
        assert!(guard.example.lines().all(is_marked), "start each line of {}'s example with a space, - or +", guard.id);
        assert_ne!(guard.bad_example(), guard.good_example(), "{} needs an example", guard.id);
    }
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "a guard read Kind::Secret, which it does not declare"]
fn a_guard_cannot_read_what_it_did_not_declare() {
    World::default().lister().limited_to(&[Kind::Route]).lacks(Kind::Secret, "shop", "tls");
}
