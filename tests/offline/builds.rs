//! `kn-usher check` on what the real kustomize and Helm make of a repository.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::support::repository::Repository;
use serde_json::Value;

const WEB: &str = "apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: web
spec:
  template:
    spec:
      containers:
        - name: web
          image: example.com/web
";
const RETIRED: &str = "serving.knative.dev/visibility";
const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
const CLEAN: [&str; 0] = [];

fn labelled(labels: &str) -> String {
    WEB.replacen("  name: web\n", &format!("  name: web\n  labels:\n    {labels}\n"), 1)
}

fn mislabelled() -> String {
    labelled(&format!("{RETIRED}: cluster-local"))
}

fn on_a_pool() -> String {
    format!("{WEB}      nodeSelector: {{pool: small}}\n")
}

fn features(state: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: config-features, namespace: knative-serving}}
data: {{kubernetes.podspec-nodeselector: {state}}}\n"
    )
}

fn built(files: &[(&str, &str)]) -> Repository {
    Repository::of(files).with_programs(["kustomize", "helm"].map(crate::support::tools::tool))
}

fn overlaid(base: &str, overlay: &str) -> Repository {
    let overlay = format!("resources: [../base]\n{overlay}");
    built(&[
        ("base/web.yaml", base),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("prod/kustomization.yaml", &overlay),
    ])
}

/// Each as its place, its severity and its environments.
fn findings(repository: &Repository, flags: &str) -> Vec<String> {
    let brief = |it: &Value| {
        let environments =
            String::from_iter(it["environments"].as_array().into_iter().flatten().map(|it| format!(" {it}")));
        format!("{}:{} {}{environments}", it["file"], it["line"], it["severity"]).replace('"', "")
    };
    repository.report("", flags)["findings"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn a_finding_lies_where_its_value_was_written() {
    let operation = "- op: add\n  path: /spec/template/spec/containers/0/env\n  value:\n    - name: K_SERVICE\n";
    let inline = format!("patches:\n- patch: |-\n    {}", mislabelled().replace('\n', "\n    "));
    for (overlay, place) in [
        ("patches: [{path: merge.yaml}]".into(), "prod/merge.yaml:6"),
        ("namePrefix: a-\npatches: [{path: add.yaml, target: {name: web}}]".into(), "prod/add.yaml:4"),
        (inline, "prod/kustomization.yaml:9"),
        (format!("labels:\n- pairs:\n    {RETIRED}: cluster-local"), "prod/kustomization.yaml:4"),
        ("commonLabels: {team: shop}".into(), "prod/kustomization.yaml:2"),
        ("images:\n- {name: example.com/web, newName: Web}".into(), "prod/kustomization.yaml:3"),
        (
            "replacements: [{source: {fieldPath: kind}, targets: [{select: {name: web}, fieldPaths: [spec.template.spec.containers.0.image]}]}]".into(),
            "base/web.yaml:null",
        ),
    ] {
        let repository = overlaid(WEB, &overlay);
        repository.write("prod/merge.yaml", &mislabelled());
        repository.write("prod/add.yaml", operation);
        assert_eq!(findings(&repository, "--environment prod"), [format!("{place} error prod")], "{overlay}");
    }
}

#[test]
fn a_finding_that_overlays_share_is_shown_once_and_fixed_in_the_base() {
    let repository = overlaid(&mislabelled().replace("/v1", "/v1beta1"), "namespace: prod\nnameSuffix: -one");
    repository.write("test/kustomization.yaml", "resources: [../base]\nnamePrefix: test-");
    assert_eq!(findings(&repository, ""), ["base/web.yaml:1 error prod test"]);
    assert_eq!(findings(&repository, "test"), ["base/web.yaml:1 error test"]);
    assert_eq!(findings(&repository, "--skip-unrelated base/web.yaml"), ["base/web.yaml:1 error prod test"]);
    assert!(repository.run("check --diff").1.contains("Would fix 1 finding, and leave 0 errors"));
    assert_eq!(findings(&repository, "--fix"), CLEAN);
    assert_eq!(repository.read("base/web.yaml"), labelled("networking.knative.dev/visibility: cluster-local"));
}

#[test]
fn what_an_overlay_may_supply_is_not_missed_in_a_base() {
    let patch = "patches: [{target: {name: web}, patch: '[{op: add, path: /spec/template/spec/containers/0/image, value: a/b}]'}]";
    let repository = overlaid(&WEB.replace("          image: example.com/web\n", ""), patch);
    for flags in ["", "base", "--no-render"] {
        assert_eq!(findings(&repository, flags), CLEAN, "{flags}");
    }
    repository.write("prod/kustomization.yaml", "resources: [../base]");
    assert_eq!(findings(&repository, ""), ["base/web.yaml:9 error prod"]);
}

#[test]
fn a_build_that_cannot_be_made_is_told_once_and_its_files_are_judged() {
    let repository = overlaid(&mislabelled(), "patches: [{path: absent.yaml}]");
    let (code, output) = repository.run("check");
    assert!(
        code == 1 && output.contains("Not built or read: prod (kustomize says: ") && output.contains("absent.yaml"),
        "{output}"
    );
    let lenient = ["", "--fail-on-unbuilt"].map(|flag| repository.run(&format!("check --warn-only {flag}")).0);
    assert_eq!(lenient, [0, 1]);
    repository.write("test/kustomization.yaml", "resources: [../base]");
    let repository = repository.with_programs([]);
    assert!(repository.run("check").1.contains("Not built or read: prod, test (kustomize is not on PATH)\n"));
    assert_eq!(findings(&repository, ""), ["base/web.yaml:6 error prod test"]);
}

#[test]
fn kubectl_stands_in_for_kustomize() {
    let (repository, folder) = (overlaid(WEB, "commonLabels: {a: b}"), tempfile::tempdir().unwrap());
    symlink(crate::support::tools::tool("kubectl").get_program(), folder.path().join("kubectl")).unwrap();
    let repository = repository.with_programs([Command::new(folder.path().join("kubectl"))]);
    assert_eq!(findings(&repository, ""), ["prod/kustomization.yaml:2 error prod"]);
}

#[test]
fn a_build_takes_the_repositorys_settings_only_if_there_is_one_set() {
    let repository = overlaid(&on_a_pool(), "");
    assert_eq!(findings(&repository, ""), ["base/web.yaml:11 warning prod"]);
    repository.write("one/features.yaml", &features("disabled"));
    for flags in ["", "--environment prod"] {
        assert_eq!(findings(&repository, flags), ["base/web.yaml:11 error prod"]);
    }
    let declared = "environments = [{name = 'a', paths = 'prod'}, {name = 'b', paths = 'one'}]";
    repository.write("kn-usher.toml", declared);
    assert_eq!(findings(&repository, ""), ["base/web.yaml:11 warning a"]);
    repository.write("kn-usher.toml", "");
    repository.write("two/features.yaml", &features("enabled"));
    assert_eq!(findings(&repository, ""), ["base/web.yaml:11 warning prod", "two/features.yaml:3 warning"]);
}

#[test]
fn a_plain_file_goes_with_the_nearest_settings() {
    let (on, off, web) = (features("enabled"), features("disabled"), on_a_pool());
    let files = [
        ("a/apps/web.yaml", &*web),
        ("a/knative/f.yaml", &off),
        ("b/f.yaml", &on),
        ("b/web.yaml", &web),
        ("c.yaml", &web),
    ];
    let found = findings(&Repository::of(&files), "--rule config-duplicate=off");
    assert_eq!(found, ["a/apps/web.yaml:11 error a", "c.yaml:11 warning"]);
}

#[test]
fn a_chart_is_rendered_with_each_environments_values() {
    let template =
        labelled("{{- toYaml .Values.labels | nindent 4 }}").replace("example.com/web", "{{ .Values.image }}");
    let repository = built(&[
        (
            "shop/Chart.yaml",
            &format!("{CHART}dependencies: [{{name: lib, version: 1.0.0, repository: 'file://../lib'}}]"),
        ),
        ("lib/Chart.yaml", &format!("{}type: library", CHART.replace("shop", "lib"))),
        ("shop/templates/web.yaml", &template),
        ("shop/templates/off.yaml", &format!("{{{{ if .Values.more }}}}\n{WEB}{{{{ end }}}}")),
        ("shop/values.yaml", "{image: a/b, labels: {a: b}}"),
        ("prod.yaml", "image: Web"),
        ("test.yaml", &format!("labels: {{{RETIRED}: cluster-local}}")),
    ]);
    assert_eq!(
        repository.report("", "").to_string(),
        r#"{"errors":0,"findings":[],"insecureDefaults":1,"objects":1,"skipped":{"idleTemplates":1},"warnings":0}"#
    );
    let declare = |name| format!("[[environments]]\nname = '{name}'\npaths = ['shop']\nvalues = ['{name}.yaml']\n");
    repository.write("kn-usher.toml", &["prod", "test"].map(declare).concat());
    assert_eq!(
        findings(&repository, "--fix"),
        ["shop/templates/web.yaml:null error test", "shop/templates/web.yaml:12 error prod"]
    );
    assert_eq!(findings(&repository, "--environment prod").len(), 1);
    assert_eq!(repository.read("shop/templates/web.yaml"), template);
    let (code, output) = repository.run("check --environment live");
    assert!(code == 2 && output.contains(r#"Use one of "prod", "test""#), "{output}");
}

/// A repository beside a file that is none of its own, with a `kustomize` and a `helm` that only say that they ran.
fn watched(files: &[(&str, &str)]) -> Repository {
    let repository = Repository::of(&[("outside.yaml", &mislabelled()), ("repository/.git/HEAD", "")]);
    files.iter().for_each(|(name, text)| repository.write(&format!("repository/{name}"), text));
    for program in ["bin/kustomize", "bin/helm"] {
        repository.write(program, "#!/bin/sh\necho it ran >&2; exit 1");
        fs::set_permissions(repository.0.path().join(program), fs::Permissions::from_mode(0o755)).unwrap();
    }
    symlink("../outside.yaml", repository.0.path().join("repository/link")).unwrap();
    let program = Command::new(repository.0.path().join("bin/helm"));
    repository.with_programs([program])
}

fn cause(repository: &Repository, flags: &str) -> String {
    let report = repository.report("repository", flags);
    assert_eq!(report["errors"], 0, "{report}");
    report["unread"].to_string()
}

#[test]
fn no_program_runs_where_it_would_read_beyond_the_repository() {
    const URL: &str = "https://example.invalid/a.yaml";
    let plugin = format!("{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: a}}, path: '{URL}'}}");
    for (line, said) in [
        (format!("bases: ['{URL}']"), URL),
        (format!("Components: ['{URL}']"), URL),
        ("bases: ['git@example.invalid:a/b']".into(), "--allow-remote"),
        ("bases: ['example.invalid/a/b?ref=1']".into(), "--allow-remote"),
        (format!("patches: [{{path: '{URL}'}}]"), URL),
        (format!("configMapGenerator: [{{name: a, files: ['key={URL}']}}]"), URL),
        (format!("openapi: {{path: '{URL}'}}"), URL),
        (format!("transformers: [\"{plugin}\"]"), URL),
        ("transformers: [plugins]".into(), URL),
        ("helmCharts: [{name: a}]".into(), "run Helm"),
        ("bases: [../outside.yaml]".into(), "outside the repository"),
        ("bases: [absent/../../outside.yaml]".into(), "outside the repository"),
        ("bases: ['file:///a']".into(), "outside the repository"),
        ("bases: [link]".into(), "outside the repository"),
        (format!("commonAnnotations: {{path: '{URL}'}}"), "it ran"),
    ] {
        let kustomization = format!("resources: [web.yaml]\n{line}");
        let plugins = [("plugins/kustomization.yaml", "resources: [a.yaml]"), ("plugins/a.yaml", &*plugin)];
        let repository = watched(&[("kustomization.yaml", &kustomization), ("web.yaml", WEB), plugins[0], plugins[1]]);
        assert!(cause(&repository, "").contains(said), "{line}: {}", cause(&repository, ""));
        assert_eq!(
            cause(&repository, "--allow-remote").contains("it ran"),
            !said.contains("outside") && said != "run Helm"
        );
    }
    for (file, text, said) in [
        ("values.schema.json", format!(r#"{{"items": [{{"$ref": "{URL}"}}]}}"#), URL),
        ("values.schema.json", r#"{"$ref": "file:///a.json"}"#.into(), "outside the repository"),
        (
            "values.schema.json",
            r##"{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/a"}"##.into(),
            "it ran",
        ),
        (
            "Chart.yaml",
            format!("{CHART}dependencies: [{{name: a, repository: 'oci://example.invalid'}}]"),
            "--allow-remote",
        ),
        (
            "Chart.yaml",
            format!("{CHART}dependencies: [{{name: a, repository: 'file://../..'}}]"),
            "outside the repository",
        ),
    ] {
        let repository =
            watched(&[("shop/Chart.yaml", CHART), ("shop/templates/a.yaml", WEB), (&format!("shop/{file}"), &text)]);
        assert!(cause(&repository, "").contains(said), "{text}: {}", cause(&repository, ""));
    }
    let repository = watched(&[("shop/Chart.yaml", CHART), ("shop/templates/a.yaml", WEB)]);
    symlink("../../link", repository.0.path().join("repository/shop/templates/b.yaml")).unwrap();
    assert!(cause(&repository, "").contains("outside the repository") && !cause(&repository, "").contains("it ran"));
    repository.write("repository/kn-usher.toml", "[[environments]]\nname = 'a'\npaths = ['shop']\nvalues = ['link']");
    repository.command("repository", "check").assert().code(2);
}

#[test]
fn what_can_hold_nothing_of_knatives_is_not_built() {
    let other = "apiVersion: v1\nkind: Service\nmetadata: {name: a}";
    let files = [
        ("a/kustomization.yaml", "resources: [a.yaml]"),
        ("a/a.yaml", other),
        ("b/Chart.yaml", CHART),
        ("b/templates/a.yaml", other),
    ];
    assert_eq!(cause(&watched(&files), ""), "null");
}

#[test]
fn a_secret_is_missed_only_on_evidence() {
    let web = format!("{WEB}          envFrom: [{{secretRef: {{name: settings}}}}]\n");
    for (overlay, count) in [
        ("secretGenerator: [{name: settings}]", 1),
        ("secretGenerator: [{name: settings, options: {disableNameSuffixHash: true}}]\nnamePrefix: a-", 1),
        ("secretGenerator: [{name: setings, options: {disableNameSuffixHash: true}}]", 1),
        ("secretGenerator: [{name: settings, options: {disableNameSuffixHash: true}}]", 0),
        ("secretGenerator: [{name: other}]", 0),
    ] {
        assert_eq!(findings(&overlaid(&web, overlay), "").len(), count, "{overlay}");
    }
}

#[test]
fn a_shared_base_is_fixed_and_a_baseline_replaced_only_with_every_overlay_in_sight() {
    let overlay = |namespace| format!("resources: [../base]\nnamespace: {namespace}");
    let (base, [dev, prod]) = (mislabelled(), ["dev", "prod"].map(overlay));
    let repository = built(&[
        ("base/web.yaml", &base),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("dev/kustomization.yaml", &dev),
        ("prod/kustomization.yaml", &prod),
    ]);
    let is_fixable = |flags| repository.report("", flags)["findings"][0]["fixable"] == true;
    assert_eq!(["", "prod", "--environment=prod", "--no-render"].map(is_fixable), [true, false, false, false]);

    // As 0.2.0 wrote it, which knew the object by the name in its file.
    repository.report("", "base/web.yaml --write-baseline=b.json");
    assert_eq!(findings(&repository, "--baseline=b.json"), CLEAN);
    assert_eq!(findings(&repository, "--environment=dev --write-baseline=b.json").len(), 1);
    assert_eq!(findings(&repository, "--baseline=b.json"), CLEAN);
}
