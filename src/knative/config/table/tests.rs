use std::collections::HashSet;

use serde_json::json;

use super::*;
use crate::document::Document;
use crate::finding::Report;
use crate::knative::config::form::{Form, Value};
use crate::knative::config::setting::Origin;
use crate::knative::config::{ConfigMap, EXAMPLE, Key, Settings, embedded, validate};
use crate::knative::release::{Release, V1_18, V1_19};
use crate::testing::{read_from_shared, settings};

fn every_key() -> impl Iterator<Item = &'static Key> {
    ConfigMap::ALL.iter().flat_map(|map| map.keys())
}

#[test]
fn the_rows_are_consistent() {
    let mut spellings = HashSet::new();
    for key in every_key() {
        assert!(key.spellings.iter().all(|spelling| spellings.insert((key.map, spelling))), "{key} is there twice");
        assert!([key.leader, key.companion].iter().flatten().all(|other| other.map == key.map), "{key}");
        if let Some(successor) = key.successor {
            assert!(successor.key().unwrap().releases.contains(Release::NEWEST), "{key}");
        }
        for release in Release::KNOWN {
            let Some(default) = key.default_in(*release) else { continue };
            assert!(key.parse(default, *release).is_ok(), "{key}");
            if let Form::Yaml(shape) = key.form(*release) {
                assert!(embedded::value(default, shape).is_some(), "{key}");
            }
        }
    }
}

#[test]
fn a_key_is_found_by_any_spelling() {
    assert!(ConfigMap::Network.key("autoTLS") == Some(network::EXTERNAL_DOMAIN_TLS));
    assert!(ConfigMap::Logging.key("loglevel.webhook") == Some(logging::LEVELS));
    assert!(ConfigMap::Logging.key("loglevel.istiocontroller").unwrap().is_retired(V1_18));
    assert!(ConfigMap::Logging.key("loglevel.").is_none() && ConfigMap::Domain.key(EXAMPLE).is_none());
    let maps: Vec<_> = Key::anywhere("tracing-endpoint").map(|key| key.map).collect();
    assert_eq!(maps, [ConfigMap::Observability, ConfigMap::Kourier]);
}

#[test]
fn a_value_carries_over_only_where_the_successor_takes_it() {
    for (key, old, new) in [
        (observability::METRICS_BACKEND, "Prometheus", Some("prometheus")),
        (observability::METRICS_BACKEND, "opencensus", None),
        (observability::METRICS_PERIOD, "30", Some("30s")),
        (observability::PROFILING_ENABLE, "true", Some("enabled")),
        (traces::ZIPKIN_ENDPOINT, "http://zipkin:9411", None),
    ] {
        assert_eq!(key.carried(old, V1_19).as_deref(), new, "{key}");
    }
}

#[test]
fn a_setting_knows_where_its_value_comes_from() {
    let settings = settings(json!({
        "config-defaults": {"revision-timeout-seconds": "60"},
        "config-network": {"autoTLS": "true", "ingress.class": " a "},
    }));
    let read = |key| (settings.get(key).value, settings.get(key).origin);
    assert_eq!(read(defaults::TIMEOUT), (Value::Integer(60), Origin::Written));
    assert_eq!(read(defaults::RESPONSE_START_TIMEOUT), (Value::Integer(60), Origin::Default));
    assert_eq!(read(network::EXTERNAL_DOMAIN_TLS), (Value::Word("disabled"), Origin::Misread));
    assert_eq!(read(gc::MIN_REVISIONS), (Value::Integer(20), Origin::Assumed));
    assert_eq!(read(observability::METRICS_BACKEND).0, Value::Unset);
    assert_eq!(settings.get(network::INGRESS_CLASS).to_string(), "ingress.class in config-network");
    let class = |settings: &Settings| settings.network.ingress_class.clone();
    assert_eq!([class(&settings), class(&settings.in_release(V1_18))], ["a", " a "]);
}

/// Keys that the newest release reads and does not show in its `_example`.
const UNDOCUMENTED: &[&Key] = &[
    deployment::AFFINITY_TYPE,
    deployment::SIDECAR_IMAGE,
    leader_election::LEASE_PREFIXES,
    observability::RUNTIME_INTERVAL,
];

#[test]
#[ignore = "needs Knative's ConfigMaps, in $KN_USHER_SHARED"]
fn the_table_agrees_with_knatives_examples() {
    for map in ConfigMap::SERVING {
        let text = read_from_shared(&format!("knative-{}/configmaps/{}.yaml", Release::NEWEST, map.short_name()));
        let shipped: serde_json::Value = serde_saphyr::from_str(&text).unwrap();
        let example = shipped["data"][EXAMPLE].as_str().unwrap();
        let example =
            embedded::parse(example, crate::knative::schema::Shape::Map(&crate::knative::schema::Shape::Text)).unwrap();
        let document = Document::of(&example).unwrap();
        let mut report = Report::default();
        validate(*map, document.root(), Release::NEWEST, &mut report);
        assert_eq!(report.findings, [], "{map}");
        let shown = document.root().members().map(|(name, _)| map.key(name).unwrap_or_else(|| panic!("{map}: {name}")));
        let shown: Vec<_> = shown.collect();
        for key in map.keys() {
            let is_read = key.releases.contains(Release::NEWEST);
            assert_eq!(shown.contains(&key) || UNDOCUMENTED.contains(&key), is_read, "{key}");
        }
    }
}
