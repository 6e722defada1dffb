mod platform;

use serde_json::{Value, json};

use super::*;
use crate::document::Document;
use crate::rules::guards::Policy;
use crate::testing::{at, merged, object, owned_by};
use crate::world::World;

const POD: &str = "cart-2-deployment-7d9c-abcde";

/// Each condition is written as `Type|Status|Reason|Message`.
fn status(conditions: &[&str]) -> Value {
    let condition = |text: &&str| {
        let mut parts = text.splitn(4, '|');
        Value::from_iter(["type", "status", "reason", "message"].map(|key| (key, parts.next().unwrap_or_default())))
    };
    json!({"status": {"observedGeneration": 1, "conditions": Value::from_iter(conditions.iter().map(condition))}})
}

fn child(owner: (Kind, &str), kind: Kind, name: &str, rest: Value) -> Value {
    owned_by(owner.0, owner.1, object(kind, name, rest))
}

fn revision(name: &str, conditions: &[&str]) -> Value {
    let rest = json!({"metadata": {"creationTimestamp": at(0)}, "spec": {"containers": [{"name": "app"}]}});
    child((Kind::Configuration, "cart"), Kind::Revision, name, merged(status(conditions), rest))
}

fn deployment(wanted: i64, available: i64) -> Value {
    let rest = json!({"spec": {"replicas": wanted}, "status": {"availableReplicas": available}});
    child((Kind::Revision, "cart-2"), Kind::Deployment, "cart-2-deployment", rest)
}

fn pod(rest: Value) -> Value {
    let rest = merged(status(&["PodScheduled|True", "Ready|False"]), json!({"status": rest}));
    child((Kind::ReplicaSet, "cart-2-deployment-7d9c"), Kind::Pod, POD, rest)
}

/// A Pod whose sidecar runs.
fn pod_with(app: Value) -> Value {
    let sidecar = json!({"name": "queue-proxy", "state": {"running": {}}});
    pod(json!({"containerStatuses": [sidecar, merged(json!({"name": "app"}), app)]}))
}

fn waiting(reason: &str, message: &str) -> Value {
    json!({"state": {"waiting": {"reason": reason, "message": message}}})
}

fn crashing(reason: &str, code: i64, message: &str) -> Value {
    let last = json!({"lastState": {"terminated": {"reason": reason, "exitCode": code, "message": message}}});
    merged(waiting("CrashLoopBackOff", "back-off"), last)
}

fn event_on(kind: Kind, name: &str, second: i64, reason: &str, message: &str) -> Value {
    let about = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "name": name});
    let rest = json!({"type": "Warning", "involvedObject": about, "reason": reason, "message": message, "lastTimestamp": at(second)});
    object(Kind::Event, &format!("{name}.{second}"), rest)
}

fn event(second: i64, container: &str, reason: &str, message: &str) -> Value {
    let path = if container.is_empty() { String::new() } else { format!("spec.containers{{{container}}}") };
    merged(event_on(Kind::Pod, POD, second, reason, message), json!({"involvedObject": {"fieldPath": path}}))
}

fn sidecar_unready() -> Value {
    event(99, "queue-proxy", "Unhealthy", "Readiness probe failed: 503")
}

fn explained(kind: Kind, name: &str, objects: &[Value]) -> Value {
    let mut world = World::default().keeping_whole_objects();
    objects.iter().for_each(|object| world.add(Document::of(object).unwrap().root(), "shop"));
    world.configure(objects);
    json!(explain(&Id::new(kind, "shop", name), world.lister(), &Policy::default(), at(1_000_000)).unwrap())
}

/// Each cause as `standing Kind reason: message`.
fn causes(kind: Kind, name: &str, objects: &[Value]) -> Vec<String> {
    let answer = explained(kind, name, objects);
    let brief = |it: &Value| {
        let [standing, kind, reason, message] =
            [&it["standing"], &it["object"]["kind"], &it["reason"], &it["message"]].map(|part| part.as_str().unwrap());
        format!("{standing} {kind} {reason}: {message}")
    };
    let causes = Vec::from_iter(answer["causes"].as_array().unwrap().iter().map(brief));
    assert_eq!(answer["ready"], causes.is_empty());
    causes
}

#[track_caller]
fn assert_one_cause(found: Vec<String>, expected: &str) {
    assert!(found.len() == 1 && found[0].starts_with(expected), "expected {expected}\n   found {found:#?}");
}

#[test]
fn a_pod_that_is_there_gives_the_cause() {
    let running = || pod_with(json!({"state": {"running": {}}}));
    let creating =
        || pod(json!({"containerStatuses": [merged(json!({"name": "app"}), waiting("ContainerCreating", ""))]}));
    let init = merged(json!({"name": "migrate"}), crashing("Error", 3, "no schema"));
    let pulled = r#"Failed to pull image "r.io/a:1": failed to resolve "r.io/a:1": 401 Unauthorized"#;
    for (objects, expected) in [
        (
            vec![pod_with(crashing("Error", 1, "no URL\n")), sidecar_unready()],
            r#"known Pod ExitCode1: the container "app" exits with code 1: no URL"#,
        ),
        (vec![pod_with(crashing("Completed", 0, ""))], r#"known Pod ExitCode0: the container "app" exits with code 0"#),
        (
            vec![pod_with(crashing("OOMKilled", 137, ""))],
            r#"known Pod OOMKilled: the container "app" runs out of memory"#,
        ),
        (
            vec![pod_with(crashing("StartError", 128, "no such file"))],
            r#"known Pod StartError: the container "app" cannot be started: no such file"#,
        ),
        (
            vec![pod(json!({"initContainerStatuses": [init]}))],
            r#"known Pod ExitCode3: the container "migrate" exits with code 3: no schema"#,
        ),
        (
            vec![pod_with(crashing("Error", 137, "")), event(5, "app", "Unhealthy", "Liveness probe failed: 404")],
            r#"known Pod Unhealthy: the container "app" fails a probe: Liveness probe failed: 404"#,
        ),
        (
            vec![pod_with(waiting("CreateContainerConfigError", r#"secret "db" not found"#))],
            r#"known Pod CreateContainerConfigError: the container "app" cannot be started: secret "db" not found"#,
        ),
        (
            vec![
                pod_with(waiting("ImagePullBackOff", r#"Back-off pulling image "r.io/a:1""#)),
                event(5, "app", "Failed", pulled),
            ],
            r#"known Pod ErrImagePull: the node cannot pull the image "r.io/a:1": 401 Unauthorized"#,
        ),
        (
            vec![pod(json!({"phase": "Failed", "reason": "Evicted", "message": "low on disk"}))],
            "known Pod Evicted: its Pod was evicted: low on disk",
        ),
        (
            vec![creating(), event(1, "", "FailedMount", "no map")],
            "known Pod FailedMount: its Pod cannot mount a volume: no map",
        ),
        (
            vec![
                running(),
                event(1, "", "FailedMount", "mended since"),
                event(2, "app", "Failed", pulled),
                sidecar_unready(),
            ],
            r#"known Pod Unhealthy: the container "app" does not answer on port 8080"#,
        ),
        (vec![creating(), event(1, "", "FailedScheduling", "mended since")], "starting Revision Deploying:"),
        (vec![creating(), event(1, "", "DNSConfigForming", "harmless")], "starting Revision Deploying:"),
        (vec![pod_with(waiting("Novel", "odd")), sidecar_unready()], "unknown Pod Novel: the cause is not known"),
        (vec![running(), event(1, "", "Novel", "odd"), sidecar_unready()], "unknown Pod Novel: the cause is not known"),
        (
            vec![creating(), event_on(Kind::Revision, "cart-2", 1, "InternalError", "denied")],
            "unknown Revision InternalError:",
        ),
        (
            vec![
                running(),
                child(
                    (Kind::Revision, "cart-2"),
                    Kind::PodAutoscaler,
                    "cart-2",
                    json!({"metadata": {"annotations": {"autoscaling.knative.dev/class": "keda"}}}),
                ),
            ],
            r#"known PodAutoscaler PodAutoscalerNotPickedUp: no autoscaler has picked up the PodAutoscaler "cart-2", whose class is "keda""#,
        ),
    ] {
        let around = vec![revision("cart-2", &["Ready|Unknown|Deploying"]), deployment(1, 0)];
        assert_one_cause(causes(Kind::Revision, "cart-2", &[around, objects].concat()), expected);
    }
}

#[test]
fn a_cause_that_knative_has_erased_comes_from_what_is_left() {
    let refused = |why: &str| format!(r#"Error creating: pods "x" is forbidden: {why}"#);
    let of_replica_set =
        |message: &str| event_on(Kind::ReplicaSet, "cart-2-deployment-7d9c", 1, "FailedCreate", message);
    let unknown = "unknown Revision ProgressDeadlineExceeded: the cause is not known";
    for (condition, events, expected) in [
        (
            "",
            vec![of_replica_set(&refused("violates PodSecurity"))],
            "known ReplicaSet FailedCreate: Kubernetes refuses its Pod: violates PodSecurity",
        ),
        (
            "",
            vec![event(1, "", "FailedScheduling", "0/1 nodes: taint. preemption: no")],
            "known Pod Unschedulable: no node can take its Pod: 0/1 nodes: taint",
        ),
        (
            "",
            vec![of_replica_set("mended since"), event(2, "", "FailedScheduling", "mended too"), sidecar_unready()],
            "known Pod Unhealthy:",
        ),
        (
            "",
            vec![event(1, "app", "Failed", r#"Error: configmap "c" not found"#), sidecar_unready()],
            r#"known Pod CreateContainerConfigError: the container "app" cannot be started: configmap "c" not found"#,
        ),
        (
            "",
            vec![event(1, "migrate", "BackOff", "Back-off restarting failed container")],
            r#"known Pod CrashLoopBackOff: the container "migrate" keeps exiting"#,
        ),
        (
            "ContainerHealthy|False|ExitCode2|Container failed with: panic",
            vec![event(1, "helper", "BackOff", "Back-off restarting failed container"), sidecar_unready()],
            r#"known Revision ExitCode2: the container "helper" exits with code 2: panic"#,
        ),
        (
            "DeploymentHealthy|False|FailedCreate|pods \"x\" is forbidden: exceeded quota: compute, requested: cpu=1",
            vec![],
            r#"known Revision FailedCreate: the ResourceQuota "compute" leaves no room for its Pod (requested: cpu=1)"#,
        ),
        ("", vec![], unknown),
        ("", vec![event(-600, "", "FailedMount", "of an earlier Revision with this name")], unknown),
        (
            "",
            vec![event_on(Kind::Pod, "cart-2-deployment-1-deployment-7d9c-abcde", 1, "FailedMount", "another's")],
            unknown,
        ),
    ] {
        let conditions = ["Ready|False|ProgressDeadlineExceeded|Initial scale was never achieved", condition];
        let mut failed = revision("cart-2", &conditions[..if condition.is_empty() { 1 } else { 2 }]);
        if condition.starts_with("DeploymentHealthy") {
            failed["status"]["conditions"][1]["severity"] = "Warning".into();
        }
        assert_one_cause(
            causes(Kind::Revision, "cart-2", &[vec![failed, deployment(0, 0)], events].concat()),
            expected,
        );
    }
}

#[test]
fn a_ready_revision_is_healthy_unless_its_only_pod_has_a_fault() {
    let of = |objects: Vec<Value>| {
        causes(Kind::Revision, "cart-2", &[vec![revision("cart-2", &["Ready|True"])], objects].concat())
    };
    let unpulled = || pod_with(waiting("ErrImagePull", r#"failed to pull "a:1": not found"#));
    assert_eq!(of(vec![deployment(0, 0), event(1, "", "FailedMount", "once")]), [""; 0]);
    assert_eq!(of(vec![deployment(1, 0), pod_with(json!({"state": {"running": {}}})), sidecar_unready()]), [""; 0]);
    assert_eq!(of(vec![deployment(2, 1), unpulled()]), [""; 0]);
    assert_one_cause(of(vec![deployment(1, 0), unpulled()]), "known Pod ErrImagePull:");
}

/// A Service whose Revision cart-1 is ready and has all the traffic.
fn service(of_configuration: &[&str], of_route: &[&str]) -> Vec<Value> {
    let routed = json!({"status": {
        "url": "https://cart.shop.example.com",
        "address": {"url": "http://cart.shop.svc.corp.internal"},
        "traffic": [{"revisionName": "cart-1", "percent": 100}],
    }});
    let latest = json!({"status": {"latestCreatedRevisionName": "cart-1", "latestReadyRevisionName": "cart-1"}});
    let worst = [of_configuration, of_route].into_iter().find(|it| it[0] != "Ready|True").unwrap_or(of_route);
    let owner = (Kind::Service, "cart");
    vec![
        object(Kind::Service, "cart", merged(status(worst), routed.clone())),
        child(owner, Kind::Configuration, "cart", merged(status(of_configuration), latest)),
        child(owner, Kind::Route, "cart", merged(status(of_route), routed)),
        revision("cart-1", &["Ready|True"]),
    ]
}

const READY: &[&str] = &["Ready|True"];

#[test]
fn a_fault_is_told_once_and_not_its_echoes() {
    let of_route = |kind, conditions: &[&str]| vec![child((Kind::Route, "cart"), kind, "cart", status(conditions))];
    let taken =
        r#"Ready|False|RevisionFailed|Revision creation failed with message: revisions "cart-1" already exists."#;
    let unissued = [
        "Ready|Unknown|CertificateNotReady",
        "CertificateProvisioned|Unknown|CertificateNotReady|Certificate cart is not ready: x",
    ];
    for (configuration, route, more, expected) in [
        (&[taken][..], READY, vec![], "known Configuration RevisionFailed: another Revision has the name"),
        (
            READY,
            &[r#"Ready|False|ConfigurationMissing|Configuration "old" referenced in traffic not found."#][..],
            vec![],
            r#"known Route ConfigurationMissing: its traffic names the Configuration "old", which"#,
        ),
        (
            READY,
            &[r#"Ready|False|NotOwned|There is an existing placeholder Service "cart""#],
            vec![],
            "known Route NotOwned:",
        ),
        (READY, &["Ready|Unknown|RolloutInProgress|gradual"], vec![], "starting Route RolloutInProgress:"),
        (
            READY,
            &["Ready|Unknown|Uninitialized|Waiting"],
            of_route(Kind::Ingress, &["Ready|Unknown|Uninitialized|Waiting"]),
            "unknown Ingress Uninitialized:",
        ),
        (
            READY,
            &["Ready|False|DomainConflict|taken"],
            of_route(Kind::Ingress, &["Ready|False|DomainConflict|taken"]),
            "known Ingress DomainConflict:",
        ),
        (
            READY,
            &unissued,
            of_route(Kind::Certificate, &["Ready|False|Failed|no issuer"]),
            r#"known Certificate Failed: the Certificate "cart" is not issued: Failed: no issuer"#,
        ),
        (READY, &unissued, of_route(Kind::Certificate, &[]), "known Certificate CertificateNotPickedUp:"),
        (READY, &["Ready|False|Novel|odd"], vec![], "unknown Route Novel:"),
    ] {
        assert_one_cause(causes(Kind::Service, "cart", &[service(configuration, route), more].concat()), expected);
    }
}

#[test]
fn a_failed_newest_revision_fails_its_service_but_not_its_route() {
    let mut objects = service(&["Ready|False|RevisionFailed|failed"], &["Ready|True", "AllTrafficAssigned|True"]);
    objects[1]["status"]["latestCreatedRevisionName"] = "cart-2".into();
    objects.extend([
        revision("cart-2", &["Ready|False|ExitCode1"]),
        deployment(1, 0),
        pod_with(crashing("Error", 1, "")),
    ]);
    let expected =
        r#"known Pod ExitCode1: "cart-1" still serves, but in the Revision "cart-2" the container "app" exits"#;
    assert_one_cause(causes(Kind::Service, "cart", &objects), expected);
    let logs = format!("kubectl logs -n shop {POD} -c app --previous");
    assert_eq!(explained(Kind::Service, "cart", &objects)["causes"][0]["logs"], logs);
    assert_eq!(causes(Kind::Route, "cart", &objects), [""; 0]);

    objects[0]["metadata"]["generation"] = 2.into();
    assert!(causes(Kind::Service, "cart", &objects)[0].starts_with("stale Service NotReconciled: the status of"));
}

#[test]
fn a_mapping_is_followed_to_its_claim_and_its_target() {
    let mapping = |conditions: &[&str]| {
        let reference =
            json!({"spec": {"ref": {"apiVersion": "serving.knative.dev/v1", "kind": "Service", "name": "cart"}}});
        object(Kind::DomainMapping, "a.org", merged(status(conditions), reference))
    };
    let unclaimed =
        || mapping(&["Ready|False|DomainAlreadyClaimed|in use", "DomainClaimed|False|DomainAlreadyClaimed|in use"]);
    let claim = |name| object(Kind::ClusterDomainClaim, name, json!({"spec": {"namespace": "bank"}}));
    let claimed = "known DomainMapping DomainAlreadyClaimed:";
    for (objects, expected) in [
        (vec![unclaimed(), claim("a.org")], format!(r#"{claimed} the domain "a.org" is held by another namespace"#)),
        (vec![unclaimed(), claim("b.org")], format!("{claimed} the domain has no claim yet")),
        (vec![unclaimed()], format!("{claimed} this namespace has no ClusterDomainClaim")),
        ([vec![mapping(READY)], service(READY, &["Ready|False|Novel|odd"])].concat(), "unknown Route Novel".into()),
    ] {
        assert_one_cause(causes(Kind::DomainMapping, "a.org", &objects), &expected);
    }
}

#[test]
fn an_installation_is_followed_to_its_pods_even_when_the_operator_says_ready() {
    let stuck = merged(
        status(&["Available|True", "Progressing|True"]),
        json!({"status": {"replicas": 2, "availableReplicas": 1}}),
    );
    let mut objects = vec![
        object(Kind::KnativeServing, "main", status(READY)),
        child((Kind::KnativeServing, "main"), Kind::Deployment, "cart-2-deployment", stuck),
    ];
    assert_eq!(causes(Kind::KnativeServing, "main", &objects), [""; 0]);
    objects.push(pod_with(crashing("Error", 1, "bad config")));
    let expected = r#"known Pod ExitCode1: in the Deployment "cart-2-deployment" the container "app" exits with code 1: bad config"#;
    assert_one_cause(causes(Kind::KnativeServing, "main", &objects), expected);
}

#[test]
fn hosts_come_through_other_routes_their_tags_and_mappings() {
    let traffic = json!([{"revisionName": "other-1", "percent": 100}, {"revisionName": "cart-1", "tag": "old", "url": "http://old-web.shop.example.com"}]);
    let mapping = |name, target| {
        object(
            Kind::DomainMapping,
            name,
            json!({"spec": {"ref": {"apiVersion": "v1", "kind": "Service", "name": target}}}),
        )
    };
    let more = vec![
        object(Kind::Route, "web", json!({"status": {"traffic": traffic}})),
        mapping("a.org", "old-web"),
        mapping("b.org", "web"),
    ];
    let answer = explained(Kind::Service, "cart", &[service(READY, READY), more].concat());
    let brief = |it: &Value| {
        format!("{} {} {} {}", it["host"], it["public"], it["tls"], it["through"]["name"]).replace('"', "")
    };
    let expected = [
        "cart.shop.example.com true true cart",
        "cart.shop.svc.corp.internal false false cart",
        "old-web.shop.example.com true false web",
        "old-web.shop.svc.cluster.local false false web",
        "a.org true false a.org",
    ];
    assert_eq!(Vec::from_iter(answer["hosts"].as_array().unwrap().iter().map(brief)), expected);
}

#[test]
fn garbage_collection_goes_by_use_then_age_then_count() {
    let marked = |name: &str, state: &str, annotations: Value| {
        let metadata = json!({"labels": {"serving.knative.dev/routingState": state}, "annotations": annotations});
        merged(revision(name, READY), json!({"metadata": metadata}))
    };
    let idle = |name, second| marked(name, "reserve", json!({"serving.knative.dev/routingStateModified": at(second)}));
    let revisions = vec![
        marked("cart-2", "active", json!({"serving.knative.dev/routes": "gone"})),
        marked("cart-3", "reserve", json!({"serving.knative.dev/no-gc": "True"})),
        idle("cart-4", 10),
        idle("cart-5", 20),
        idle("cart-6", 999_000),
    ];
    let (few, young) =
        ("there are few unused", "until 2027-01-27T12:30:00Z, as the default of retain-since-last-active-time");
    let ageless = "config-gc sets no limit of age";
    for (gc, of_the_idle) in [
        (json!({}), [few, few, young]),
        (json!({"min-non-active-revisions": "2"}), ["", few, young]),
        (json!({"min-non-active-revisions": "0"}), ["", "", young]),
        (json!({"min-non-active-revisions": "0", "max-non-active-revisions": "0"}), ["", "", ""]),
        (
            json!({"min-non-active-revisions": "0", "max-non-active-revisions": "2", "retain-since-create-time": "disabled", "retain-since-last-active-time": "disabled"}),
            ["", ageless, ageless],
        ),
    ] {
        let map = vec![object(Kind::ConfigMap, "config-gc", json!({"data": gc}))];
        let answer = explained(Kind::Service, "cart", &[service(READY, READY), revisions.clone(), map].concat());
        let in_use = [
            "100% of the traffic",
            r#"a hold by the Route "gone", which is gone"#,
            "the annotation serving.knative.dev/no-gc",
        ];
        for (position, expected) in in_use.into_iter().chain(of_the_idle).enumerate() {
            let kept = answer["revisions"][position]["kept"][0].as_str().unwrap_or_default();
            assert!(kept.starts_with(expected) && kept.is_empty() == expected.is_empty(), "{gc}, {position}: {kept}");
        }
    }
}

#[test]
fn a_setting_comes_from_an_annotation_or_a_config_map_or_the_default() {
    let annotations = json!({"autoscaling.knative.dev/minScale": "2", "autoscaling.knative.dev/target": "50"});
    let rest =
        json!({"metadata": {"annotations": annotations}, "spec": {"containerConcurrency": 10, "timeoutSeconds": 300}});
    let map = object(Kind::ConfigMap, "config-autoscaler", json!({"data": {"min-scale": "1", "max-scale": "9"}}));
    let answer = explained(Kind::Revision, "cart-1", &[merged(revision("cart-1", READY), rest), map]);
    for (key, value, source) in [
        ("min-scale", "2", "annotation autoscaling.knative.dev/minScale"),
        ("max-scale", "9", "max-scale in config-autoscaler"),
        ("initial-scale", "1", "Knative's default"),
        ("target", "10", "spec.containerConcurrency"),
        ("timeoutSeconds", "300", "spec.timeoutSeconds, same as Knative's default, assumed"),
    ] {
        let expected = json!({"key": key, "value": value, "source": source});
        assert!(answer["settings"].as_array().unwrap().contains(&expected), "{expected} in {}", answer["settings"]);
    }
}

#[test]
fn a_long_log_keeps_both_ends() {
    let gist = cause::gist(&format!("panic: first\n{}\nKeyError: last.\n", "é ".repeat(2000)));
    assert!(gist.starts_with("panic: first é") && gist.ends_with("é KeyError: last") && gist.chars().count() < 620);
}

#[test]
fn a_pod_that_stays_unready_is_a_cause_and_its_old_crashes_are_not() {
    let running_since = |second| json!({"state": {"running": {"startedAt": at(second)}}});
    let with = |app: Value| {
        let objects = [revision("cart-2", &["Ready|True"]), deployment(1, 0), pod_with(app)];
        let old_kill = event(5, "app", "Unhealthy", "Liveness probe failed: 500");
        causes(Kind::Revision, "cart-2", &[&objects[..], &[old_kill]].concat())
    };
    let crashed_once = json!({"lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}});
    let expected = "known Pod Unhealthy: its Pod has failed the readiness probe since 2027-01-15T08:01:40Z";
    assert_one_cause(with(merged(running_since(100), crashed_once)), expected);
    let cold_start = [revision("cart-2", &["Ready|True"]), deployment(1, 0), pod_with(running_since(999_990))];
    assert_eq!(causes(Kind::Revision, "cart-2", &cold_start), [""; 0]);
}
