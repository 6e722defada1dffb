//! The work that an object is sure to take, counted before any rule runs. The rules count the rest as they go.

use crate::document::Field;
use crate::document::syntax::effort::{self, MICROSECOND};
use crate::knative::Kind;

/// Each key in these maps is compared with a table of known keys.
const MAPS_OF_KEYS: [&str; 2] = ["annotations", "labels"];
const PER_KEY: usize = 4 * MICROSECOND;
const PER_BYTE: usize = 5;
const PER_VALUE: usize = MICROSECOND / 10;
/// Each item of these lists has many rules and defaults of its own.
const COSTLY_LISTS: [&str; 6] = ["containers", "initContainers", "traffic", "volumes", "workloads", "deployments"];
const PER_ITEM: usize = 3 * MICROSECOND;
/// Several rules may parse a setting as YAML or as a template. These marks begin or end the parts of both.
const MARKS: [char; 5] = [',', ':', '{', '[', '\n'];
const PER_MARK: usize = 6 * MICROSECOND;

/// Says whether the limit on effort, if there is one, covers the object.
pub fn is_affordable(kind: Kind, object: Field) -> bool {
    let settings = match kind {
        _ if !effort::is_limited() => return true,
        Kind::ConfigMap => object.get("data"),
        Kind::KnativeServing => object.get("spec").get("config"),
        _ => Field::absent(object),
    };
    effort::spend(object.descendants().map(cost_of).sum()) && spend_on_settings(settings)
}

fn cost_of(value: Field) -> usize {
    let key = value.key();
    let of_children = match value.is_empty() {
        false if MAPS_OF_KEYS.contains(&key) => value.members().count() * PER_KEY,
        false if value.is_list() && COSTLY_LISTS.iter().any(|list| list.eq_ignore_ascii_case(key)) => {
            value.items().count() * PER_ITEM
        }
        _ => 0,
    };
    PER_VALUE + (key.len() + value.text().len()) * PER_BYTE + of_children
}

fn spend_on_settings(field: Field) -> bool {
    let text = field.text();
    effort::spend(if can_expand(text) { usize::MAX } else { PER_KEY + text.matches(MARKS).count() * PER_MARK })
        && field.members().all(|(key, member)| key == "_example" || spend_on_settings(member))
}

/// A YAML alias, or a template that loops or calls, can cost any multiple of its length.
fn can_expand(text: &str) -> bool {
    let repeats = || ["range", "template", "block"].iter().any(|action| text.contains(action));
    (text.contains('&') && text.contains('*')) || (text.contains("{{") && repeats())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Document;
    use crate::rules::Context;
    use crate::webhook::review::{Endpoint, QUICK, decide};
    use crate::world::World;

    fn is_quick(kind: Kind, object: Value) -> bool {
        is_quick_in(&World::default(), kind, [&object, &object])
    }

    fn is_quick_in(world: &World, kind: Kind, [old, new]: [&Value; 2]) -> bool {
        let kind = json!({"group": kind.group(), "version": kind.version(), "kind": kind.name()});
        let namespace = &new["metadata"]["namespace"];
        let request = json!({
            "uid": "1", "kind": kind, "operation": "UPDATE", "namespace": namespace, "object": new, "oldObject": old,
        });
        let body = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
        let (body, policy) = (body.to_string(), &Default::default());
        let judge = || decide(Endpoint::Validate, body.as_bytes(), &Context { policy, world }).unwrap();
        effort::within(QUICK, judge).is_some()
    }

    fn annotated(count: usize, key: impl Fn(usize) -> String) -> Value {
        json!({"metadata": {"annotations": Value::from_iter((0..count).map(|index| (key(index), "1")))}})
    }

    fn configured(section: &str, key: &str, value: &str) -> Value {
        json!({"spec": {"config": {section: {key: value}}}})
    }

    #[test]
    fn what_people_write_is_quick() {
        let mut service = annotated(20, |index| format!("team.example.com/some-annotation-{index}"));
        service["metadata"]["annotations"]["autoscaling.knative.dev/min-scal"] = "1".into();
        let env = vec![json!({"name": "A", "value": "b"}); 60];
        service["spec"] = json!({"template": {"spec": {"containers": [{"image": "example.com/a", "env": env}]}}});
        assert!(is_quick(Kind::Service, service));
        assert!(is_quick(Kind::KnativeServing, configured("network", "domain-template", "{{.Name}}.{{.Domain}}")));
        assert!(is_quick(Kind::KnativeServing, configured("autoscaler", "no-such-key", "1")));
        assert!(is_quick(Kind::KnativeServing, configured("domain", "_example", &"# {{range}} &*\n".repeat(800))));
    }

    #[test]
    fn a_setting_that_reaches_every_service_is_quick_only_among_few() {
        let among = |count: usize| {
            let mut world = World::default();
            for index in 0..count {
                let metadata = json!({"name": format!("service-{index}")});
                let service = json!({"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": metadata});
                world.add(Document::of(&service).unwrap().root(), "shop");
            }
            world
        };
        for (name, key) in [("config-domain", "example.com"), ("config-network", "domain-template")] {
            let metadata = json!({"name": name, "namespace": "knative-serving"});
            let value = if name == "config-domain" { "" } else { "{{.Name}}-{{.Namespace}}.{{.Domain}}" };
            let [old, new] = [json!({}), json!({key: value})].map(|data| json!({"metadata": metadata, "data": data}));
            let answers = [3, 1000].map(|count| is_quick_in(&among(count), Kind::ConfigMap, [&old, &new]));
            assert_eq!(answers, [true, false], "{name}");
        }
    }

    #[test]
    fn a_short_body_that_takes_much_work_is_not() {
        assert!(!is_quick(Kind::Service, annotated(2500, |index| format!("autoscaling.knative.de/key-{index}"))));
        assert!(!is_quick(Kind::Service, annotated(60, |index| format!("autoscaling.knative.dev/key-{index}"))));
        assert!(!is_quick(Kind::Route, json!({"spec": {"traffic": vec![json!({}); 1000]}})));
        assert!(!is_quick(Kind::KnativeServing, configured("domain", "example.com", "a: &a [1]\nb: [*a, *a]")));
        assert!(!is_quick(Kind::ConfigMap, json!({"data": {"domain-template": "{{range 999}}{{end}}"}})));
    }
}
