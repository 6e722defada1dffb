//! `kn-usher check` and `migrate` in a repository that holds much else.

use std::fs;

use crate::support::repository::Repository;
use serde_json::{Value, json};

const GOOD: &str = "apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    spec:
      containers:
        - image: example.com/shop
          securityContext:
            {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
";

const PATCH: &str = "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: shop}
spec: {template: {metadata: {annotations: {autoscaling.knative.dev/min-scale: '1'}}}}\n";

fn bad() -> String {
    GOOD.replace("example.com/shop", "Shop")
}

fn public() -> String {
    GOOD.replace("  name: shop\n", "  name: shop\n  labels: {serving.knative.dev/visibility: cluster-local}\n")
}

fn needs_a_feature() -> String {
    format!("{GOOD}      nodeSelector: {{pool: small}}\n")
}

fn features(state: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: config-features, namespace: knative-serving}}
data: {{kubernetes.podspec-nodeselector: {state}}}\n"
    )
}

const CLEAN: [&str; 0] = [];

#[test]
fn other_tools_files_are_skipped_unless_named() {
    let trigger = "apiVersion: eventing.knative.dev/v1\nkind: Trigger\nspec:\n  subscriber:\n    ref:
      apiVersion: serving.knative.dev/v1\n      kind: Service\n     name: shop\n";
    let others = [
        ("tsconfig.json", "{\n  // strict\n  \"strict\": true, \"a\": 1\n}"),
        ("flux.yaml", "apiVersion: v1\nkind: Service\nspec: {hosts: [a.${DOMAIN}]}\n"),
        ("trigger.yaml", trigger),
        ("snippets.json", "{\n  \"a\": 1,\n  // new\n  \"body\": [\"apiVersion: serving.knative.dev/v1\"]\n}"),
        ("gateway.yaml", "kind: Route\nmetadata: {name: a}\n"),
    ];
    let repository = Repository::of(&others);
    repository.write("shop.yaml", GOOD);
    fs::File::create(repository.0.path().join("data.json")).unwrap().set_len(65 << 20).unwrap();
    assert_eq!(repository.report("", ""), json!({"objects": 1, "errors": 0, "warnings": 0, "findings": []}));
    assert_eq!(
        repository.run("migrate --check tsconfig.json flux.yaml trigger.yaml gateway.yaml --skip-unrelated").0,
        0
    );
    for (name, _) in others {
        assert_eq!(repository.run(&format!("check . {name}")).0, 1, "{name}");
    }
}

#[test]
fn a_broken_file_that_is_plainly_knatives_is_an_error() {
    let indented = String::from_iter(GOOD.lines().map(|line| format!("  {line}\n")));
    let forms = [
        GOOD.replace("  name", "\tname"),
        format!("a: [\n---\n{GOOD}"),
        format!("```yaml\n{GOOD}```\n"),
        indented + "   a: b: c",
        "{\n  \"apiVersion\": \"serving.knative.dev/v1\",\n  \"kind\": ".into(),
        "// The shop\n{\"kind\": \"Route\", \"apiVersion\": \"serving.knative.dev/v1\"}".into(),
        "{kind: Route, apiVersion: serving.knative.dev/v1".into(),
        features("["),
        format!("{GOOD}          env:\n            - name: A\n             value: ${{FOO}}\n"),
        format!("{GOOD}          args: [sh, -c, \"echo ${{HOME}}\"\n"),
    ];
    for text in forms {
        assert_eq!(Repository::of(&[("a.yaml", &text)]).findings("", ""), ["a.yaml yaml"], "{text}");
    }
}

#[test]
fn what_is_hidden_ignored_or_excluded_is_read_only_when_named() {
    let repository =
        Repository::of(&[(".gitignore", "build/\n"), ("app/.gitignore", "*.out.yaml\n"), ("app/a.yaml", GOOD)]);
    let files = [".old/a.yaml", "app/a.out.yaml", "app/build/a.yaml", "app/tests/a.yaml"];
    files.iter().for_each(|path| repository.write(path, &bad()));
    assert_eq!(repository.findings("", "--exclude tests"), CLEAN);
    assert_eq!(repository.findings("", "app --exclude ./app/tests/*.yaml"), CLEAN);
    assert_eq!(repository.findings("app/tests", ".."), ["../tests/a.yaml knative"]);
    assert_eq!(repository.findings("", "--no-ignore").len(), 3);
    assert_eq!(repository.findings("", &format!("--exclude tests {}", files.join(" "))).len(), 4);
    assert_eq!(repository.findings("", "--exclude tests --skip-unrelated app/tests/a.yaml"), CLEAN);
    assert_eq!(repository.findings("", ".old app/build").len(), 2);
    assert_eq!(repository.run("check --exclude [a").0, 2);
}

#[test]
fn a_gitignore_above_the_repository_does_not_count() {
    let repository = Repository::of(&[(".gitignore", "*\n"), ("inner/.git/HEAD", ""), ("inner/a.yaml", &bad())]);
    assert_eq!(repository.findings("inner", ""), ["a.yaml knative"]);
}

#[test]
fn templates_patches_and_cloud_run_are_counted_and_judged_only_when_named() {
    let cloud_run = GOOD.replace("name: shop", "name: shop\n  annotations: {run.googleapis.com/ingress: all}");
    let repository = Repository::of(&[
        ("chart/Chart.yaml", "name: shop"),
        ("chart/templates/a.yaml", "name: \"{{ printf \"%s\" .Release.Name }}\"\n"),
        ("chart/templates/deep/b.yaml", &GOOD.replace("name: shop", "name: {{ .Release.Name }}")),
        ("chart/templates/plain.yaml", GOOD),
        ("jinja.yaml", &format!("{{% if shop %}}\n{GOOD}{{% endif %}}\n")),
        ("ytt.yaml", &GOOD.replace("example.com/shop", "#@ data.values.image")),
        ("prod/kustomization.yaml", "patches: [{path: patches/a.yaml}]\npatchesStrategicMerge: [b.yaml]"),
        ("prod/patches/a.yaml", PATCH),
        ("prod/b.yaml", PATCH),
        ("run.yaml", &format!("{cloud_run}      timeoutSeconds: 900\n")),
    ]);
    let skipped = json!({"helmTemplates": 1, "otherTemplates": 2, "kustomizePatches": 2, "cloudRunServices": 1});
    assert_eq!(
        repository.report("", "--no-render"),
        json!({"objects": 1, "errors": 0, "warnings": 0, "skipped": skipped, "findings": []})
    );
    let (_, summary) = repository.run("check");
    for line in [
        "Skipped 1 Helm template. Check the rendered chart: `helm template . | kn-usher check -`",
        "2 kustomize patches",
    ] {
        assert!(summary.contains(line), "{summary}");
    }
    assert_eq!(repository.findings("prod/patches", ""), ["- nothing-checked"]);
    assert_eq!(repository.run("migrate --check .").0, 0);
    for (file, what) in [
        ("chart/templates/a.yaml", "This is a Helm template"),
        ("jinja.yaml", "unrendered template"),
        ("prod/patches/a.yaml", "This is a kustomize patch"),
        ("run.yaml", "This is a Cloud Run service"),
    ] {
        let (code, output) = repository.run(&format!("check {file}"));
        assert!(code == 1 && output.contains(what), "{output}");
    }
}

#[test]
fn a_feature_that_a_patch_turns_on_is_on() {
    let repository = Repository::of(&[
        ("base/features.yaml", &features("disabled")),
        ("app/features.yaml", &features("enabled")),
        ("base/kustomization.yml", "resources: [features.yaml]"),
        ("app/kustomization.yml", "resources: [../base, shop.yaml]\npatches: [{path: features.yaml}]"),
        ("app/shop.yaml", &needs_a_feature()),
    ]);
    assert_eq!(repository.findings("", ""), CLEAN);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_counted_and_a_linked_file_read_once() {
    let repository = Repository::of(&[("app/a.yaml", GOOD), ("elsewhere/a.yaml", &bad())]);
    for (target, link) in [("../elsewhere", "app/more"), ("a.yaml", "app/b.yaml")] {
        std::os::unix::fs::symlink(target, repository.0.path().join(link)).unwrap();
    }
    let report = repository.report("app", "");
    assert_eq!([&report["objects"], &report["skipped"]], [&json!(1), &json!({"linkedFolders": 1})]);
    assert!(repository.run("migrate --check app").1.contains("Skipped 1 linked folder"));
    assert_eq!(repository.findings("app", "more"), ["more/a.yaml knative"]);
}

#[test]
fn the_hooks_pass_over_what_is_not_knatives() {
    let repository =
        Repository::of(&[(".vscode/settings.json", "{\n\"a\": 1,\n// b\n\"c\": 2\n}"), ("a.yaml", &bad())]);
    let hooks = include_str!("../../.pre-commit-hooks.yaml")
        .lines()
        .filter_map(|line| line.strip_prefix("  entry: scripts/hook "));
    let codes =
        hooks.map(|hook| [".vscode/settings.json", "a.yaml"].map(|file| repository.run(&format!("{hook} {file}")).0));
    assert_eq!(Vec::from_iter(codes), [[0, 1], [0, 0]]);
    assert_eq!(repository.findings("", "--skip-unrelated .vscode/settings.json"), CLEAN);
}

#[test]
fn two_different_config_maps_of_one_name_are_a_warning() {
    let repository = Repository::of(&[("prod/a.yaml", &features("disabled")), ("test/a.yaml", &features("enabled"))]);
    assert_eq!(repository.findings("", ""), ["test/a.yaml config-duplicate"]);
    let message = repository.report("", "")["findings"][0]["message"].to_string();
    assert!(message.contains("prod/a.yaml") && message.contains("test/a.yaml"), "{message}");
    assert_eq!(repository.findings("", "--config prod"), CLEAN);
    repository.write("prod/a.yaml", &features("enabled"));
    assert_eq!(repository.findings("", ""), CLEAN);
}

#[test]
fn the_nearest_toml_counts_with_paths_from_itself_and_flags_win() {
    let toml = "exclude = ['/app/old']\nconfig = ['.cluster']\nknative-version = '1.20'\nnamespace = 'Shop'
[rules]\nvisibility-public = 'off'\n";
    let repository = Repository::of(&[
        ("kn-usher.toml", toml),
        (".cluster/features.yaml", &features("enabled")),
        (".other/features.yaml", &features("disabled")),
        ("app/old/a.yaml", &bad().replace("/v1", "/v1beta1")),
        ("app/a.yaml", &needs_a_feature()),
        ("app/b.yaml", &public()),
    ]);
    assert_eq!(repository.findings("app", ""), ["a.yaml schema", "b.yaml schema"]);
    assert_eq!(repository.findings("app", "-n shop"), CLEAN);
    let flags = "-n shop --config ../.other --rule visibility-public=warn";
    assert_eq!(repository.findings("app", flags), ["a.yaml knative", "b.yaml visibility-public"]);
    assert!(repository.run("check").1.contains("Knative 1.20, from kn-usher.toml"));
    assert!(repository.run("check --knative-version 1.21").1.contains("Knative 1.21, from --knative-version"));
    assert_eq!(repository.run("migrate --check .").0, 0);
    repository.write("app/kn-usher.toml", "");
    assert_eq!(repository.findings("app", "").len(), 3);
}

#[test]
fn a_fault_in_the_toml_has_its_line() {
    for (text, cause) in [
        ("\nexlude = []", "unknown field `exlude`"),
        ("[rules]\nvisibility-pubic = 'off'", "visibility-public"),
        ("[rules]\nvisibility-public = 'never'", "never"),
        ("\nknative-version = 1.20", "in quotes"),
        ("\nexclude = 1", "a list of strings"),
    ] {
        let (code, output) = Repository::of(&[("kn-usher.toml", text)]).run("check");
        assert!(code == 2 && output.contains("kn-usher.toml:2: ") && output.contains(cause), "{output}");
    }
}

#[test]
fn a_baseline_survives_moves_and_hides_nothing_new() {
    let repository = Repository::of(&[("app/a.yaml", &bad()), ("ci/.keep", "")]);
    let (code, output) = repository.run("check --baseline ci/known.json");
    assert!(code == 2 && output.starts_with("error: cannot read ci/known.json"), "{output}");
    assert_eq!(repository.run("check --write-baseline ci/known.json").0, 0);
    repository.write("kn-usher.toml", "baseline = 'ci/known.json'");
    let sidecar_first =
        bad().replace("containers:\n", "containers:\n        - {image: a/b, ports: [{containerPort: 80}]}\n");
    repository.write("app/a.yaml", &format!("# Moved\n\n{sidecar_first}"));
    let report = repository.report("app", "");
    assert_eq!([&report["errors"], &report["baselined"]], [0, 1]);

    repository.write("app/a.yaml", &sidecar_first.replace("a/b", "Bad"));
    repository.write("app/b.yaml", &bad());
    assert_eq!(repository.report("", "")["errors"], 2);
}

const SERVING: &str = "apiVersion: operator.knative.dev/v1alpha1 # old
kind: KnativeServing
metadata: {name: main}
spec:
    ingress:
        kourier: {enabled: true}
";

#[test]
fn fix_goes_round_by_round_and_diff_shows_the_same() {
    let repository = Repository::of(&[("a.yaml", SERVING), ("b.yaml", &bad())]);
    let diff = "--- a/a.yaml
+++ b/a.yaml
@@ -1,6 +1,9 @@
-apiVersion: operator.knative.dev/v1alpha1 # old
+apiVersion: operator.knative.dev/v1beta1 # old
 kind: KnativeServing
 metadata: {name: main}
 spec:
     ingress:
         kourier: {enabled: true}
+    config:
+        network:
+            ingress-class: kourier.ingress.networking.knative.dev
";
    repository.command("", "check --diff").assert().code(1).stdout(diff);
    assert_eq!(repository.read("a.yaml"), SERVING);

    let report = repository.report("", "--fix");
    assert_eq!([&report["fixed"], &report["errors"]], [2, 1]);
    let fixed = String::from_iter(diff.split_inclusive('\n').skip(3).filter_map(|line| line.strip_prefix(['+', ' '])));
    assert_eq!(repository.read("a.yaml"), fixed);
    repository.command("", "check --diff a.yaml").assert().code(0).stdout("");
    repository.command("", "check --fix -").assert().code(2);
}

#[test]
fn a_patch_is_never_fixed() {
    let repository = Repository::of(&[("a.yaml", SERVING), ("Kustomization", "patches: [{path: a.yaml}]")]);
    assert_eq!(repository.run("check --fix a.yaml").0, 1);
    assert_eq!(repository.read("a.yaml"), SERVING);
}

#[test]
fn sarif_carries_each_fix() {
    let repository = Repository::of(&[("my app/a.yaml", &format!("{GOOD}---\n{SERVING}"))]);
    let log: Value = serde_json::from_str(&repository.run("check --format sarif").1).unwrap();
    let replacement = json!({
        "deletedRegion": {"startLine": 13, "startColumn": 1, "endLine": 14, "endColumn": 1},
        "insertedContent": {"text": "apiVersion: operator.knative.dev/v1beta1 # old\n"},
    });
    assert_eq!(
        log["runs"][0]["results"][0]["fixes"][0]["artifactChanges"],
        json!([{"artifactLocation": {"uri": "my%20app/a.yaml"}, "replacements": [replacement]}])
    );
}

#[test]
fn a_template_hides_no_other_document() {
    let secret = |rest: &str| format!("apiVersion: v1\nkind: Secret\nstringData:\n  s: {rest}\n");
    for template in [
        secret("{{ pw }}"),
        secret("#@ data.values.pw"),
        secret("[a.${DOMAIN}]"),
        secret("{a: ${B}}"),
        secret("a\n  ${MORE}\n  t: b"),
        format!("#@overlay/match by=overlay.all\n---\n{PATCH}"),
    ] {
        let repository = Repository::of(&[("a.yaml", &format!("{template}---\n{}", bad()))]);
        assert_eq!(repository.findings("", ""), ["a.yaml knative"], "{template}");
        assert!(repository.run("check").1.contains("Skipped 1 template (a.yaml). Render"), "{template}");
        repository.write("a.yaml", &format!("{template}---\n{SERVING}"));
        assert!(repository.run("migrate --check").1.contains("Would migrate 1 object\n"), "{template}");
    }
    for text in ["# see #@ docs", "          args:\n            - |\n              #@ a", "          args: ['a #@ b']"]
    {
        assert_eq!(Repository::of(&[("a.yaml", &format!("{}{text}\n", bad()))]).findings("", ""), ["a.yaml knative"]);
    }
    let template = GOOD.replace("name: shop", "name: {{ name }}");
    let repository = Repository::of(&["a.yml", "b.yml", "c.yml", "d.yml"].map(|name| (name, &*template)));
    assert!(repository.run("check").1.contains("Skipped 4 templates (a.yml, b.yml, c.yml and 1 more)"));
}

#[test]
fn two_knative_servings_with_other_settings_are_a_warning() {
    let serving = |spec: &str| {
        format!("apiVersion: operator.knative.dev/v1beta1\nkind: KnativeServing\nmetadata: {{name: a}}\nspec: {spec}\n")
    };
    for spec in ["{version: '1.22'}", "{config: {autoscaler: {stable-window: 90s}}}"] {
        let repository = Repository::of(&[("dev/a.yaml", &serving("{}")), ("prod/a.yaml", &serving(spec))]);
        assert_eq!(repository.findings("", ""), ["prod/a.yaml config-duplicate"]);
        assert!(repository.run("check").1.contains("in prod/a.yaml differs from the one before it, in dev/a.yaml"));
        assert_eq!(repository.findings("", "--config prod"), CLEAN);
    }
}

#[test]
fn an_image_that_kustomize_replaces_is_a_placeholder() {
    let repository = Repository::of(&[
        ("base/a.yaml", &GOOD.replace("example.com/shop", "IMAGE:v1")),
        ("base/b.yaml", &bad()),
        ("prod/kustomization.yaml", "resources: [../base]\nimages: [{name: IMAGE, newName: example.com/shop}]"),
    ]);
    assert_eq!(repository.findings("", ""), ["base/a.yaml placeholder", "base/b.yaml knative"]);
    assert_eq!(repository.findings("", "--stock-only"), ["base/a.yaml knative", "base/b.yaml knative"]);
}
