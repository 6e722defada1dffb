//! `kn-usher plan` between two states of a repository.

use std::fs;
use std::process::Command;

use crate::support::repository::Repository;
use serde_json::{Value, json};

const DOMAINS: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: config-domain, namespace: knative-serving}
data:
  example.com: ''
  svc.cluster.local: 'selector: {tier: inner}'
";
const NOTHING: &str = "No effects, no new findings\n";

fn service(name: &str, tier: &str) -> String {
    format!(
        "---\napiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {{name: {name}, namespace: shop, labels: {{tier: {tier}}}}}
spec:\n  template:\n    spec:\n      containers:\n        - image: example.com/{name}:1\n"
    )
}

fn git(repository: &Repository, line: &str) {
    let mut git = crate::support::tools::tool("git");
    git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(line.split(' ')).current_dir(&repository.0);
    assert!(git.output().unwrap().status.success(), "{line}");
}

fn committed(files: &[(&str, &str)]) -> Repository {
    let repository = Repository::of(files).with_programs(["kustomize", "helm", "git"].map(crate::support::tools::tool));
    ["init", "add .", "commit -m first"].iter().for_each(|line| git(&repository, line));
    repository
}

fn shop() -> Repository {
    let mapping = "apiVersion: serving.knative.dev/v1beta1\nkind: DomainMapping\nmetadata: {name: pay.example.org, namespace: shop}
spec: {ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: pay}}";
    committed(&[
        ("cluster/domains.yaml", DOMAINS),
        ("apps/inner.yaml", &["cart", "till"].map(|name| service(name, "inner")).concat()),
        ("apps/pay.yaml", &service("pay", "outer")),
        ("apps/web.yaml", &service("web", "outer")),
        ("apps/mapping.yaml", mapping),
    ])
}

fn overlays() -> Repository {
    let overlay = "resources: [../../base]";
    let base = [("base/kustomization.yaml", "resources: [web.yaml]"), ("base/web.yaml", &*service("web", "inner"))];
    committed(&[
        base[0],
        base[1],
        ("domains.yaml", DOMAINS),
        ("envs/prod/kustomization.yaml", overlay),
        ("envs/test/kustomization.yaml", overlay),
    ])
}

fn planned(repository: &Repository, flags: &str) -> Value {
    let output = repository.command("", &format!("plan --format json {flags}")).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[test]
fn each_effect_names_its_edit_and_git_is_left_alone() {
    let repository = shop();
    assert_eq!(repository.run("plan --since HEAD"), (0, NOTHING.into()));
    repository.write("cluster/domains.yaml", &DOMAINS.replace("tier: inner", "tier: core"));
    repository.write("apps/web.yaml", &service("web", "outer").replace(":1", ":2"));
    fs::remove_file(repository.0.path().join("apps/pay.yaml")).unwrap();
    let index = || fs::read(repository.0.path().join(".git/index")).unwrap();
    let (before, (code, output)) = (index(), repository.run("plan --since HEAD --rule target-missing=off"));
    assert_eq!((code, index()), (1, before));
    insta::assert_snapshot!(output);
    let effect = &planned(&repository, "--since HEAD")["effects"][0];
    assert_eq!([&effect["effect"], &effect["risky"]], [&json!("becomes-public"), &json!(true)]);
    assert_eq!(effect["object"], json!({"kind": "Service", "namespace": "shop", "name": "cart"}));
    assert_eq!([&effect["before"][0], &effect["after"][0]], ["cart.shop.svc.cluster.local", "cart.shop.example.com"]);
    repository.command("apps", "plan --since HEAD web.yaml").assert().code(0);
    for wrong in
        ["--since absent", "--since HEAD --before apps", "--before absent", "--since HEAD absent", "--since HEAD -"]
    {
        assert_eq!(repository.run(&format!("plan {wrong}")).0, 2, "{wrong}");
    }
}

#[test]
fn moving_or_reformatting_is_no_change() {
    let repository = shop();
    git(&repository, "mv apps services");
    repository.write("services/web.yaml", &format!("# Ours\n{}      timeoutSeconds: 300\n", service("web", "'outer'")));
    assert_eq!(repository.run("plan --since HEAD"), (0, NOTHING.into()));
    repository.write("services/kustomization.yaml", "resources: [inner.yaml, web.yaml]");
    assert_eq!(repository.run("plan --since HEAD"), (0, NOTHING.into()));
    let repository = overlays();
    git(&repository, "mv envs overlays");
    assert_eq!(repository.run("plan --since HEAD"), (0, NOTHING.into()));
}

#[test]
fn each_environment_is_built_on_both_sides() {
    let repository = overlays();
    let patch = "resources: [../../base]\nlabels:\n- pairs:\n    tier: outer";
    repository.write("envs/prod/kustomization.yaml", patch);
    let effects = &planned(&repository, "--since HEAD")["effects"];
    assert_eq!(effects.as_array().unwrap().len(), 1, "{effects}");
    assert_eq!([&effects[0]["place"], &effects[0]["environments"][0]], ["envs/prod/kustomization.yaml:4", "envs/prod"]);
    assert_eq!(repository.run("plan --since HEAD --environment envs/test").0, 0);
    assert_eq!(repository.run("plan --since HEAD --environment envs/prod").0, 1);
    repository.write("envs/prod/kustomization.yaml", "resources: [../../base, absent.yaml]");
    let (code, output) = repository.run("plan --since HEAD");
    assert!(code == 2 && output.contains("absent.yaml"), "{output}");
}

#[test]
fn a_folder_can_be_the_side_before_and_only_new_findings_are_listed() {
    let bad = |name| service(name, "outer").replace("example.com", "Example");
    let repository =
        Repository::of(&[("old/apps/a.yaml", &bad("a")), ("apps/moved.yaml", &format!("\n\n{}", bad("a")))]);
    let flags =
        ["--before old", "apps --before old", "apps --before old/apps", "apps/moved.yaml --before old/apps/a.yaml"];
    flags.iter().for_each(|it| assert_eq!(repository.run(&format!("plan {it}")), (0, NOTHING.into()), "{it}"));
    repository.write("apps/b.yaml", &bad("b"));
    let plan = planned(&repository, "--before old");
    assert_eq!([&plan["findings"][0]["file"], &plan["effects"][0]["effect"]], ["apps/b.yaml", "created"]);
    assert_eq!((plan["findings"].as_array().unwrap().len(), repository.run("plan --before old").0), (1, 1));
}

#[test]
fn markdown_fits_a_comment_and_keeps_text_as_text() {
    let services =
        |tag: &str| String::from_iter((0..400).map(|at| service(&format!("s{at}"), "inner").replace(":1", tag)));
    let repository = Repository::of(&[("old/a.yaml", &services(":1")), ("new/a.yaml", &services(":2"))]);
    let hostile = service("x", "a").replace("name: x", r#"name: "x\n```\n@everyone <img>""#);
    repository.write("new/0.yaml", &hostile);
    let (_, output) = repository.run("plan new --before old --format markdown");
    let parts = Vec::from_iter(output.split("\n```"));
    assert!(output.len() < 65_536 && parts.len() == 3 && parts[1].contains("@everyone"), "{output:.900}");
    assert!(parts[2].contains("more did not fit") && !parts[0].contains('@'), "{output}");

    for (side, domains) in [("old", DOMAINS), ("new", &DOMAINS.replace("inner", "core"))] {
        repository.write(&format!("{side}/a.yaml"), &(domains.to_owned() + &services(":1")));
    }
    let (_, output) = repository.run("plan new/a.yaml --before old/a.yaml");
    assert!(output.starts_with("! 400 Services become public: ") && output.lines().count() < 8, "{output}");
}

/// The step of the manual's workflow, and the Action's, as a runner would run them.
#[test]
fn the_workflow_runs_as_written() {
    let workflow = include_str!("../../docs/plan.md").split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let [workflow, action] =
        [workflow, include_str!("../../action.yml")].map(|it| serde_saphyr::from_str::<Value>(it).unwrap());
    let (since, step) = (&workflow["jobs"]["plan"]["steps"][1]["with"]["plan-since"], &action["runs"]["steps"][1]);
    let repository = shop();
    repository.write("apps/inner.yaml", &["cart", "till"].map(|name| service(name, "outer")).concat());
    git(&repository, "commit -am second");
    let (program, summary) = (assert_cmd::cargo::cargo_bin!("kn-usher"), tempfile::NamedTempFile::new().unwrap());
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut runner = Command::new("bash");
    runner.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]).current_dir(&repository.0);
    runner.envs([
        ("PATH", &*path),
        ("PATHS", "."),
        ("FLAGS", ""),
        ("STRICT", "true"),
        ("SINCE", since.as_str().unwrap()),
    ]);
    assert_eq!(runner.env("GITHUB_STEP_SUMMARY", summary.path()).output().unwrap().status.code(), Some(1));
    assert!(fs::read_to_string(&summary).unwrap().contains("! Service shop/cart becomes public"));
    assert_eq!(runner.env("SINCE", "").output().unwrap().status.code(), Some(0));
}

#[test]
fn a_namesake_hides_no_change_and_what_cannot_be_read_invents_none() {
    let (inner, network) = (service("web", "inner"), DOMAINS.replace("config-domain", "config-network"));
    let network = format!("{}data: {{external-domain-tls: Enabled}}\n", &network[..network.find("data:\n").unwrap()]);
    let files =
        [("domains.yaml", DOMAINS), ("network.yaml", &network), ("prod/a.yaml", &inner), ("test/a.yaml", &inner)];
    let effects = |file: &str, text: &str| {
        let repository = committed(&[&files[..], &[("pay.yaml", &service("pay", "outer"))]].concat());
        repository.write(file, text);
        let effects = planned(&repository, "--since HEAD")["effects"].take();
        Vec::from_iter(effects.as_array().unwrap().iter().map(|it| it["effect"].as_str().unwrap().to_owned()))
    };
    assert_eq!(effects("prod/a.yaml", &service("web", "outer")), ["becomes-public"]);
    assert_eq!(effects("pay.yaml", &(service("pay", "outer") + "  broken: [\n")), [""; 0]);
    assert_eq!(effects("network.yaml", &network.replace("Enabled", "Enabled, http-protocol: Redirectd")), [""; 0]);

    let repository = overlays();
    repository.write("envs/prod/kustomization.yaml", "resources: [../../bse]");
    assert_eq!(repository.command("", "plan --since HEAD").output().unwrap().status.code(), Some(2));
}

#[test]
fn a_namesake_hides_no_change_however_its_namespace_is_given() {
    let web = |tier: &str, namespace: &str| service("web", tier).replace("namespace: shop, ", namespace);
    for [first, last] in [["", "namespace: default, "], ["namespace: default, ", ""]] {
        let files =
            [("domains.yaml", DOMAINS), ("prod.yaml", &web("inner", first)), ("test.yaml", &web("inner", last))];
        let repository = committed(&files);
        repository.write("prod.yaml", &web("outer", first));
        let effect = &planned(&repository, "--since HEAD")["effects"][0];
        assert_eq!([&effect["effect"], &effect["place"]], ["becomes-public", "prod.yaml:4"]);
    }
}

#[test]
fn a_copy_of_a_setting_hides_no_change() {
    let repository = committed(&[("prod/domains.yaml", DOMAINS), ("test/domains.yaml", DOMAINS)]);
    repository.write("prod/domains.yaml", &DOMAINS.replace("tier: inner", "tier: core"));
    let effect = &planned(&repository, "--since HEAD")["effects"][0];
    assert_eq!([&effect["effect"], &effect["place"]], ["setting-changes", "prod/domains.yaml:6"]);
}

#[test]
fn a_hidden_copy_has_the_effects_that_it_would_have_alone() {
    let effects = |[old, new]: [&str; 2], copy: &str| {
        let repository = committed(&[("domains.yaml", DOMAINS), ("prod.yaml", old), ("test.yaml", copy)]);
        repository.write("prod.yaml", new);
        let effects = planned(&repository, "--since HEAD")["effects"].take();
        Vec::from_iter(effects.as_array().unwrap().iter().map(|it| it["effect"].as_str().unwrap().to_owned()))
    };
    let tagged = "apiVersion: serving.knative.dev/v1\nkind: Route\nmetadata: {name: web, namespace: shop}
spec: {traffic: [{configurationName: web, percent: 100, tag: new}]}\n";
    let heir = tagged.replace(", tag: new", "") + "---\n" + &service("new-web", "outer");
    assert_eq!(effects([tagged, &heir], tagged), ["host-changes-hands", "created"]);

    let scale = |count: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: config-autoscaler}}\ndata: {{min-scale: '{count}'}}"
        )
    };
    assert_eq!(effects([&scale("x"), &scale("2")], &scale("2")), ["setting-changes"]);

    let serving = |count: &str| {
        format!(
            "apiVersion: operator.knative.dev/v1beta1\nkind: KnativeServing\nmetadata: {{name: main}}
spec: {{config: {{autoscaler: {{min-scale: '{count}'}}}}}}"
        )
    };
    assert_eq!(effects([&serving("1"), &serving("2")], &serving("1")), ["setting-changes"]);
}

#[test]
fn a_redirect_is_lost_though_no_domain_is_in_sight() {
    let web = |protocol: &str| {
        format!(
            "apiVersion: serving.knative.dev/v1\nkind: Service
metadata: {{name: web, annotations: {{networking.knative.dev/http-protocol: {protocol}}}}}
spec: {{template: {{spec: {{containers: [{{image: example.com/web}}]}}}}}}\n"
        )
    };
    let repository = committed(&[("web.yaml", &web("redirected"))]);
    repository.write("web.yaml", &web("enabled"));
    assert_eq!(planned(&repository, "--since HEAD")["effects"][0]["effect"], "redirect-lost");
}
