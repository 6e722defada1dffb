//! A policy by namespace, with the webhooks that the chart registers for it.

use std::fs;

use serde_json::{Value, json};

use crate::audit::audit;
use crate::chart::{chart, helm, run};
use crate::harness::objects::{following, mapping_to, retired_visibility, revision, template};
use crate::harness::{Cluster, merged, owned_by};
use crate::support::{Server, becomes, eventually, kn_usher};

const MAX: &str = "autoscaling.knative.dev/max-scale";
const VISIBILITY: &str = "networking.knative.dev/visibility";
const CLASS: &str = "networking.knative.dev/ingress-class";
const CONTROLLER: &str = "--as=system:serviceaccount:knative-serving:controller";
const CLIENT_SIDE: &[&str] = &["apply"];
const SERVER_SIDE: &[&str] = &["apply", "--server-side"];

const POLICY: &str = r#"
[[namespaces]]
names = ["shop-new"]
rules = { all = "warn" }

[[namespaces]]
names = ["shop*", "kn*"]
waivers = ["namespace-default", "host-too-long", "timeout-conflict"]
limits = { public = false, max-scale = 20, min-scale = 2, domains = ["*.shop.example"] }
[namespaces.defaults]
"networking.knative.dev/ingress-class" = "kourier.ingress.networking.knative.dev"
"networking.knative.dev/visibility" = "cluster-local"
"autoscaling.knative.dev/max-scale" = "10"

[[namespaces]]
selector = "tier=internal"
waivers = ["namespace-limit"]
limits = { max-scale = 5 }
defaults = { "autoscaling.knative.dev/max-scale" = "3" }
"#;

struct Teams {
    cluster: Cluster,
    file: String,
}

impl Teams {
    /// `before` stores what is older than the policy.
    fn start(before: impl FnOnce(&Cluster)) -> Self {
        let cluster = Cluster::empty();
        cluster.install_knative_crds();
        cluster.configure("config-domain", json!({"example.com": ""}));
        for namespace in ["kn-usher", "shop-new", "free"] {
            cluster.create(&format!("namespaces/{namespace}"), json!({}));
        }
        before(&cluster);
        let folder = cluster.plane.folder.path();
        let file = folder.join("kn-usher.toml").to_str().unwrap().to_owned();
        fs::write(&file, POLICY).unwrap();
        let flags =
            ["--namespace=kn-usher", "--no-hooks", "--kube-version=1.30.0", "--set-file", &format!("policy={file}")];
        cluster.apply(&run(helm(folder).args(["template", &chart()]).args(flags)).unwrap()).unwrap();
        cluster.keep_on_loopback();
        Self { cluster, file }
    }

    fn serve(&self) -> Server {
        self.cluster.serve(&["--policy", &self.file, "--grace=1h"])
    }

    fn write(&self, command: &[&str], manifest: &Value) -> Result<String, String> {
        self.cluster.kubectl(&[command, &["-f", "-"]].concat(), &manifest.to_string())
    }

    /// Whether both kinds of apply admit it, and the policy's rules that they name. `check` must say the same.
    #[track_caller]
    fn verdict(&self, manifest: &Value) -> (bool, Vec<&'static str>) {
        let rules = ["namespace-default", "namespace-limit", "visibility-public"];
        let named = |said: &str| Vec::from_iter(rules.into_iter().filter(|rule| said.contains(&format!("[{rule}]"))));
        let namespace =
            self.cluster.get(&format!("namespaces/{}", manifest["metadata"]["namespace"].as_str().unwrap()));
        let mut check = assert_cmd::Command::from_std(kn_usher());
        check.current_dir(self.cluster.plane.folder.path()).args(["check", "-"]);
        let checked = check.write_stdin(format!("{namespace}\n---\n{manifest}")).output().unwrap();
        let verdict = (checked.status.success(), named(&String::from_utf8_lossy(&checked.stdout)));
        for command in [CLIENT_SIDE, SERVER_SIDE] {
            let outcome = self.write(&[command, &["--dry-run=server"]].concat(), manifest);
            let (Ok(said) | Err(said)) = &outcome;
            assert_eq!((outcome.is_ok(), named(said)), verdict, "{said}\n{checked:?}");
        }
        verdict
    }
}

fn manifest(kind: &str, namespace: &str, name: &str, rest: Value) -> Value {
    let version = if kind == "DomainMapping" { "serving.knative.dev/v1beta1" } else { "serving.knative.dev/v1" };
    merged(json!({"apiVersion": version, "kind": kind, "metadata": {"namespace": namespace, "name": name}}), rest)
}

fn scaled(annotations: Value) -> Value {
    merged(template(), json!({"spec": {"template": {"metadata": {"annotations": annotations}}}}))
}

fn waiving(rules: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"annotations": {"kn-usher.io/allow": rules}}}))
}

fn max_scale(service: &Value) -> &Value {
    &service["spec"]["template"]["metadata"]["annotations"][MAX]
}

fn defaults_are_given_once_and_kept(teams: &Teams) {
    let cluster = &teams.cluster;
    for (name, create, update) in [
        ("client", CLIENT_SIDE, CLIENT_SIDE),
        ("server", SERVER_SIDE, SERVER_SIDE),
        ("whole", &["create"], &["replace"]),
    ] {
        let (service, target) = (manifest("Service", "shop", name, template()), format!("ksvc/{name}"));
        let said = teams.write(create, &service).unwrap();
        assert_eq!(said.matches("[namespace-default]").count(), 3, "{said}");
        let first = cluster.get(&target);
        assert_eq!([max_scale(&first), &first["metadata"]["labels"][VISIBILITY]], ["10", "cluster-local"]);
        assert_eq!(first["metadata"]["annotations"][CLASS], "kourier.ingress.networking.knative.dev");

        teams.write(update, &service).unwrap();
        let second = cluster.get(&target);
        assert_eq!(
            [&second["metadata"]["generation"], &second["metadata"]["labels"]],
            [&json!(1), &first["metadata"]["labels"]]
        );
        if create == update {
            assert_eq!(teams.write(&[&["diff"], &update[1..]].concat(), &service).as_deref(), Ok(""));
        }

        // A change in Git, and its revert.
        teams
            .write(update, &merged(service.clone(), scaled(json!({"autoscaling.knative.dev/maxScale": "7"}))))
            .unwrap();
        assert_eq!(*max_scale(&cluster.get(&target)), Value::Null);
        teams.write(update, &service).unwrap();
        assert_eq!(cluster.get(&target)["spec"], first["spec"]);

        // It breaks two limits too, which blocks no update.
        let older = manifest("Service", "shop", "older", json!({"metadata": {"labels": {"by": name}}}));
        let said = teams.write(
            &[update, if name == "server" { &["--force-conflicts"] } else { &[] }].concat(),
            &merged(older, template()),
        );
        assert!(said.unwrap().contains("[namespace-limit]"));
        assert_eq!(*max_scale(&cluster.get("ksvc/older")), Value::Null);
    }
    let explain = ["explain", "client", "--policy", &teams.file, "--kubeconfig", &cluster.admin_kubeconfig()];
    let explained = String::from_utf8(kn_usher().args(explain).output().unwrap().stdout).unwrap();
    assert_eq!(explained.matches("from the namespace's policy").count(), 2, "{explained}");
}

fn limits_levels_and_waivers_hold(teams: &Teams) {
    let (default, limit) = ("namespace-default", "namespace-limit");
    let owner = teams.cluster.get("ksvc/older");
    let of = |kind, rest| manifest(kind, "shop", "cart", rest);
    let mapping =
        |domain| manifest("DomainMapping", "shop", domain, mapping_to("serving.knative.dev/v1", "Service", "older"));
    let leaky = merged(template(), retired_visibility());
    for (object, is_admitted, rules) in [
        (of("Service", template()), true, vec![default]),
        (of("Service", scaled(json!({"autoscaling.knative.dev/maxScale": "21"}))), false, vec![default, limit]),
        (of("Service", scaled(json!({MAX: "0"}))), false, vec![default, limit]),
        (of("Service", scaled(json!({"autoscaling.knative.dev/min-scale": "3"}))), false, vec![default, limit]),
        (of("Service", waiving("namespace-default,namespace-limit", template())), false, vec![limit]),
        (of("Route", waiving(default, following("older"))), false, vec![limit]),
        (of("Route", owned_by(&owner, following("older"))), false, vec![limit]),
        (of("Configuration", owned_by(&owner, template())), false, vec![limit]),
        (of("Revision", revision()), false, vec![limit]),
        (mapping("a.shop.example"), true, vec![default]),
        (mapping("a.bank.example"), false, vec![default, limit]),
        (manifest("Service", "free", "cart", leaky.clone()), false, vec!["visibility-public"]),
        (manifest("Service", "free", "cart", waiving("visibility-public", leaky.clone())), true, vec![]),
        (manifest("Service", "shop-new", "cart", leaky), true, vec!["visibility-public"]),
        (manifest("Service", "inner-0", "cart", scaled(json!({MAX: "6"}))), false, vec![limit]),
        (manifest("Service", "inner-0", "cart", waiving(limit, scaled(json!({MAX: "6"})))), true, vec![]),
    ] {
        assert_eq!(teams.verdict(&object), (is_admitted, rules), "{object}");
    }
    let refusal = teams.write(CLIENT_SIDE, &of("Service", waiving(limit, scaled(json!({MAX: "21"}))))).unwrap_err();
    assert!(refusal.contains("The waiver has no effect"), "{refusal}");
}

fn a_service_and_its_children_cost_two_calls(teams: &Teams, server: &Server) {
    let before = server.metric("verdicts_total");
    let service = teams.cluster.create("ksvc/counted", template());
    for (kind, rest) in [("Configuration", template()), ("Route", following("counted")), ("Revision", revision())] {
        teams.write(&["create", CONTROLLER], &manifest(kind, "shop", "counted", owned_by(&service, rest))).unwrap();
    }
    assert_eq!(server.metric("verdicts_total") - before, 2.0);
    teams.cluster.create("free:ksvc/counted", template());
    assert_eq!(server.metric("verdicts_total") - before, 3.0);
}

#[test]
fn defaults_limits_levels_and_waivers_hold_under_both_kinds_of_apply() {
    let teams = Teams::start(|cluster| drop(cluster.create("ksvc/older", template())));
    let cluster = &teams.cluster;
    let binding = ["create", "clusterrolebinding", "knative", "--clusterrole=cluster-admin"];
    cluster.kubectl(&[&binding[..], &["--serviceaccount=knative-serving:controller"]].concat(), "").unwrap();
    // Without a watch, the cache lacks each new Namespace for seconds.
    let path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/kn-usher";
    let mut role = cluster.request("GET", path, &Value::Null).unwrap();
    let rules = role["rules"].as_array_mut().unwrap().iter_mut();
    rules.filter(|it| it["resources"].to_string().contains("namespaces")).for_each(|it| it["verbs"] = json!(["list"]));
    cluster.request("PUT", path, &role).unwrap();

    let server = teams.serve();
    let internal = json!({"metadata": {"labels": {"tier": "internal"}}});
    eventually("the defaults", || cluster.dry_run("ksvc/a", template()).ok().filter(|it| max_scale(it) == "10"));
    for index in 0..10 {
        cluster.create(&format!("namespaces/inner-{index}"), internal.clone());
        assert_eq!(max_scale(&cluster.create(&format!("inner-{index}:ksvc/a"), template())), "3");
        assert!(cluster.dry_run(&format!("inner-{index}:ksvc/b"), scaled(json!({MAX: "6"}))).is_err());
    }
    defaults_are_given_once_and_kept(&teams);
    limits_levels_and_waivers_hold(&teams);
    a_service_and_its_children_cost_two_calls(&teams, &server);

    server.stop();
    let admits = |namespace: &str| cluster.dry_run(&format!("{namespace}:ksvc/b"), scaled(json!({MAX: "1"}))).is_ok();
    assert_eq!(["shop", "inner-0"].map(admits), [false; 2]);
    assert_eq!(["free", "shop-new", "knative-serving", "kn-usher"].map(admits), [true; 4]);
    teams.write(&["create", CONTROLLER], &manifest("Revision", "shop", "later", revision())).unwrap();
}

#[test]
fn what_is_stored_is_audited_and_counted_and_the_file_is_followed() {
    let teams = Teams::start(|cluster| {
        let team =
            json!({"metadata": {"labels": {"team": "a", VISIBILITY: "cluster-local"}, "annotations": {CLASS: "kong"}}});
        cluster.create("ksvc/large", merged(scaled(json!({MAX: "50"})), team.clone()));
        cluster.create(
            &format!("ksvc/{}", "a".repeat(60)),
            waiving("timeout-conflict", merged(scaled(json!({MAX: "1"})), team)),
        );
        cluster.create(
            "ksvc/leaky",
            waiving("visibility-public", merged(scaled(json!({MAX: "1"})), retired_visibility())),
        );
        cluster.set_status("ksvc/leaky", json!({"url": "https://leaky.shop.example.com"}));
        cluster.create("free:ksvc/leaky", waiving("visibility-public", merged(template(), retired_visibility())));
    });
    let (cluster, policy) = (&teams.cluster, format!("--policy={}", teams.file));
    let expected = [
        "error namespace-limit Service large",
        "error namespace-limit Service leaky",
        "error visibility-public Service leaky",
        "warning namespace-default Service leaky",
        "warning namespace-default Service leaky",
    ];
    let (code, findings, notes) = audit(&cluster.admin_kubeconfig(), &[&policy]);
    assert_eq!((code, findings), (1, expected.map(String::from).into()));
    for waiver in ["free/leaky is in use", "shop/leaky is not allowed", "aaa no longer waives anything"] {
        assert!(notes.contains(waiver), "{notes}");
    }
    let kinds = "services.serving.knative.dev,routes,configurations,revisions,domainmappings";
    let tenant = cluster.account("tenant", "role", "list", kinds);
    let (code, findings, notes) = audit(&tenant, &[&policy, "-n", "shop"]);
    assert_eq!((code, findings), (1, expected.map(String::from).into()), "{notes}");
    assert_eq!(audit(&tenant, &[&policy, "-n", "shop", "-l", "team=a"]).1, expected[..1]);
    assert_eq!(audit(&tenant, &[&policy, "-n", "free"]).0, 2);

    let server = teams.serve();
    let open = || server.metric(r#"open_findings{rule="namespace-limit",severity="error",namespace="shop"}"#);
    becomes(2.0, open);
    let admits = || cluster.dry_run("ksvc/b", scaled(json!({MAX: "50"}))).is_ok();
    fs::write(&teams.file, POLICY.replace("max-scale = 20", "max-scael = 60")).unwrap();
    becomes(0.0, || server.metric("policy_valid"));
    assert!(!admits() && server.process.log().contains("kn-usher.toml:9: unknown field"), "{}", server.process.log());
    let refused = kn_usher().args(["serve", &policy]).current_dir(cluster.plane.folder.path()).output().unwrap();
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("kn-usher.toml:9"));

    fs::write(&teams.file, POLICY.replace("max-scale = 20", "max-scale = 60")).unwrap();
    becomes((true, 1.0, 1.0), || (admits(), server.metric("policy_valid"), open()));
}
