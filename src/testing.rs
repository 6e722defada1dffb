//! Builders that the unit tests share.

use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::document::Document;
use crate::finding::Report;
use crate::knative::Kind;
use crate::knative::config::Settings;
use crate::world::{Cached, Resource, World};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// That many seconds into a test.
pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

/// An object in the namespace `shop`, with `rest` merged over it.
pub fn object(kind: Kind, name: &str, rest: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "uid": format!("{kind}-{name}"), "resourceVersion": "1", "generation": 1});
    merged(json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": metadata}), rest)
}

pub fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

pub fn owned_by(kind: Kind, name: &str, object: Value) -> Value {
    let owner = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "name": name, "uid": format!("{kind}-{name}"), "controller": true});
    merged(object, json!({"metadata": {"ownerReferences": [owner]}}))
}

pub fn stored<T: Resource>(object: &Value) -> Cached<T> {
    Cached::read(Document::of(object).unwrap().root())
}

pub fn world(objects: &[Value]) -> World {
    world_in("shop", objects)
}

/// With Knative in that namespace.
pub fn world_in(namespace: &str, objects: &[Value]) -> World {
    let mut world = World::new(namespace, None);
    for object in objects {
        world.add(Document::of(object).unwrap().root(), "shop");
    }
    world
}

/// From a map of ConfigMap names to their data.
pub fn settings(config_maps: Value) -> Settings {
    let (document, mut report) = (Document::of(&config_maps).unwrap(), Report::default());
    let settings =
        document.root().members().fold(Settings::default(), |all, (name, data)| all.with(name, data, &mut report));
    assert_eq!(report.findings, []);
    settings
}

/// From the ConfigMaps among these objects, else the sections of a KnativeServing. An invalid one counts as absent.
pub fn settings_in(objects: &[Value]) -> Settings {
    let mut world = World::default();
    world.configure(objects);
    Settings::clone(&world.settings)
}

pub fn manifests(text: &str) -> Vec<Value> {
    let documents = crate::document::yaml::split(text)
        .into_iter()
        .map(|span| crate::document::yaml::parse(text, span.unwrap()).unwrap());
    documents.flat_map(|document| Vec::from_iter(document.objects().iter().map(|object| object.to_value()))).collect()
}

pub fn read_from_checkout(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// From the folder in `$KN_USHER_SHARED`.
pub fn read_from_shared(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", std::env::var("KN_USHER_SHARED").unwrap())).unwrap()
}

/// The objects of each `cluster.yaml` in the folders of `$KN_USHER_DUMPS`, or else of the shared dumps.
pub fn recorded_clusters() -> impl Iterator<Item = Vec<Value>> {
    let shared =
        |_| ["stuck", "open/stuck"].map(|it| format!("{}/{it}", std::env::var("KN_USHER_SHARED").unwrap())).to_vec();
    let folders = std::env::var("KN_USHER_DUMPS").map_or_else(shared, |it| vec![it]);
    let cases = folders.into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let files = cases.map(|case| case.unwrap().path().join("cluster.yaml"));
    files.filter(|file| file.is_file()).map(|file| manifests(&std::fs::read_to_string(file).unwrap()))
}

/// Holds the end of a page of the manual, from its marker on, to `generated`. With `UPDATE_DOCS` set, rewrites it.
pub fn page_ends_with(path: &str, generated: &str) {
    let page = read_from_checkout(path);
    let marker = page.lines().find(|line| line.contains("The rest is generated")).unwrap();
    let expected = format!("{}{marker}\n{generated}", page.split_once(marker).unwrap().0);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")), &expected).unwrap();
    }
    assert!(read_from_checkout(path) == expected, "{path} is out of date. Run UPDATE_DOCS=1 cargo test --lib manual");
}

/// From the text of a `kn-usher.toml`.
pub fn try_policy(text: &str) -> Result<crate::rules::guards::Policy, String> {
    let project: crate::cli::project::Project = toml::from_str(text).map_err(|error| error.message().to_owned())?;
    Ok(project.policy(Default::default()))
}

pub fn policy(text: &str) -> crate::rules::guards::Policy {
    try_policy(text).unwrap()
}
