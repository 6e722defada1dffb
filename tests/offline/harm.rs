//! What `check` and `migrate` must never do: lose a file, change what is deployed, or show a Secret.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::repository::Repository;
use assert_cmd::Command;
use serde_json::{Value, json};

const RETIRED: &str = "serving.knative.dev/visibility";
const CURRENT: &str = "networking.knative.dev/visibility";

fn service(version: &str, metadata: &str) -> String {
    format!(
        "kind: Service\nmetadata: {{name: web, {metadata}}}\nspec: {{template: {{spec: {{containers: [{{image: a/b}}]}}}}}}
apiVersion: serving.knative.dev/{version}\n"
    )
}

fn old() -> String {
    service("v1alpha1", "")
}

fn mislabelled() -> String {
    service("v1", &format!("labels: {{{RETIRED}: cluster-local}}"))
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: knative-serving}}\ndata: {data}\n")
}

fn list(items: &[&str]) -> String {
    let item = |text: &&str| format!("- {}\n", text.trim_end().replace('\n', "\n  "));
    format!("apiVersion: v1\nkind: List\nitems:\n{}", String::from_iter(items.iter().map(item)))
}

#[test]
fn a_baseline_replaces_only_a_baseline_and_only_after_a_whole_run() {
    let repository =
        Repository::of(&[("a.yaml", &old()), ("b.json", r#"{"version": 1}"#), ("new.json", ""), ("c.yaml", "")]);
    assert_eq!(repository.run("check --write-baseline new.json a.yaml").0, 0);
    let files = || ["a.yaml", "b.json", "new.json"].map(|name| repository.read(name));
    let before = files();
    for arguments in
        ["a.yaml .", "b.json --fix .", "new.json absent.yaml", "new.json c.yaml", "other.json . absent.yaml"]
    {
        assert_eq!(repository.run(&format!("check --write-baseline {arguments}")).0, 2, "{arguments}");
        assert_eq!(files(), before, "{arguments}");
    }
    assert!(!repository.0.path().join("other.json").exists());
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let repository = Repository::of(&[("a.yaml", &old()), ("known.json", "")]);
    for name in ["a.yaml", "known.json"] {
        fs::set_permissions(repository.0.path().join(name), Permissions::from_mode(0o444)).unwrap();
    }
    for command in ["check --fix", "migrate -i .", "check --write-baseline known.json"] {
        let (code, output) = repository.run(command);
        assert!(code == 2 && output.contains("read-only"), "{output}");
        assert_eq!([repository.read("a.yaml"), repository.read("known.json")], [old(), String::new()]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_keeps_its_attributes_and_gains_no_acl_from_its_folder() {
    const ACL: &str = "system.posix_acl_access";
    // A version, then the owner, the user 7, the group, the mask and the others.
    let entries = [(1u32, !0), (2, 7), (4, !0), (16, !0), (32, !0)].map(|(tag, id)| [tag | 6 << 16, id]);
    let acl = Vec::from_iter([2].iter().chain(entries.as_flattened()).flat_map(|word| word.to_le_bytes()));
    let repository = Repository::of(&[("a.yaml", &old()), ("b.yaml", &old())]);
    let [a, b] = ["a.yaml", "b.yaml"].map(|name| repository.0.path().join(name));
    xattr::set(&a, "user.team", b"shop").unwrap();
    xattr::set(&a, ACL, &acl).unwrap();
    xattr::set(repository.0.path(), "system.posix_acl_default", &acl).unwrap();
    assert!(repository.run("migrate -i .").1.contains("Migrated 2 objects"));
    let kept = [(&a, "user.team"), (&a, ACL), (&b, ACL)].map(|(file, name)| xattr::get(file, name).unwrap());
    assert_eq!(kept, [Some(b"shop".to_vec()), Some(acl), None]);
}

const SECRET: &str = "apiVersion: v1\ndata: {key: hunter2}\nkind: Secret\nmetadata: {name: db}\n";

#[test]
fn no_output_shows_a_secret() {
    let old_json = json!({"apiVersion": "serving.knative.dev/v1beta1", "kind": "Route", "metadata": {"name": "a"}});
    let secret_json = json!({"apiVersion": "v1", "kind": "Secret", "data": {"key": "hunter2"}});
    let json_list = json!({"apiVersion": "v1", "kind": "List", "items": [old_json, secret_json, old_json]});
    let old = old();
    let layouts = [
        format!("{old}---\n{SECRET}"),
        format!("{old}---\n# data: {{key: hunter2}}\n{SECRET}"),
        format!("{old}---\n{}", SECRET.replace("hunter2", "hunter2: [")),
        format!("{old}---\n{}", SECRET.replace("hunter2}", "hunter2}}").replace("kind:", "kind")),
        format!("{old}---\nkind: Secret\nstringData:\n  key: |\n-----BEGIN hunter2-----\nhunter2: a: b\n"),
        format!("{old}---\n{SECRET}... # hunter2\nmore: hunter2\n"),
        format!("{SECRET}{}", service("v1", "")),
        format!("{old}# data: {{key: hunter2}}\n# kind: Secret\n"),
        "- op: add\n  path: /data/key\n  value: hunter2: a\n".into(),
        list(&[&old, SECRET, &old]),
        list(&[&format!("{SECRET}# was hunter2"), &old]),
        list(&[&old, "{kind: Secret, apiVersion: v1, data: {key: hunter2}}"]),
        format!("{old}---\n{{apiVersion: v1, kind: SecretList, items: [{{data: {{key: hunter2}}}}]}}"),
        json_list.to_string(),
        format!("{json_list:#}"),
        format!("{old_json}{secret_json}"),
        format!("{old_json}\n{old_json}\n{}", secret_json.to_string().replace("}}", "}").replace(':', "")),
    ];
    for text in layouts {
        let repository = Repository::of(&[("a.yaml", &text)]);
        let flags = ["--format=text", "--format=json", "--format=sarif", "--format=github", "--diff"];
        for command in flags.map(|flag| format!("check {flag}")).into_iter().chain(["migrate --check".into()]) {
            let (code, output) = repository.run(&format!("{command} a.yaml"));
            assert!(code <= 1 && !output.contains("hunter2"), "{command}\n{text}\n{output}");
        }
    }
}

#[test]
fn what_stands_beside_a_secret_keeps_its_snippet_and_its_fix() {
    let repository = Repository::of(&[("a.yaml", &list(&[&old(), SECRET, &old()]))]);
    assert_eq!(repository.run("check").1.matches("|   apiVersion: serving.knative.dev/v1alpha1").count(), 2);
    let fix = r#""text": "  apiVersion: serving.knative.dev/v1\n""#;
    assert_eq!(repository.run("check --format sarif").1.matches(fix).count(), 2);
}

#[test]
fn git_and_patch_take_a_diff_with_a_space_in_its_name_or_a_secret_nearby() {
    for text in [old(), format!("{}---\n{SECRET}", old()), list(&[&old(), SECRET, &old()])] {
        for [program, argument] in [["git", "apply"], ["patch", "-tp1"]] {
            let repository = Repository::of(&[("my shop.yaml", &text)]);
            let diff = repository.command("", "check --diff").output().unwrap().stdout;
            Command::new(program).arg(argument).current_dir(&repository.0).write_stdin(diff).assert().success();
            assert_eq!(repository.read("my shop.yaml"), text.replace("v1alpha1", "v1"));
        }
    }
}

#[test]
fn migrate_skips_what_check_skips() {
    let cloud_run = service("v1alpha1", "annotations: {run.googleapis.com/ingress: all}");
    let files = [
        ("run.yaml", &*cloud_run),
        ("patches/a.yaml", &old()),
        ("prod/kustomization.yaml", "patches: [{path: ../patches/a.yaml}]"),
        ("ytt.yaml", &format!("#@ load('x')\n{}", old())),
    ];
    for command in ["migrate -i", "check --fix"] {
        let repository = Repository::of(&files);
        repository.write("both.yaml", &list(&[&cloud_run, &old()]));
        for paths in [".", "run.yaml patches/a.yaml ytt.yaml"] {
            repository.run(&format!("{command} {paths}"));
            files.iter().for_each(|(name, text)| assert_eq!(repository.read(name), *text, "{command} {paths}"));
        }
        assert_eq!(repository.read("both.yaml"), list(&[&cloud_run, &service("v1", "")]));
    }
}

/// A base, and an overlay with those further lines.
fn overlaid(base: &str, overlay: &str) -> Repository {
    Repository::of(&[
        (".git/HEAD", ""),
        ("apps/base/web.yaml", base),
        ("apps/base/kustomization.yaml", "resources: [web.yaml]"),
        ("clusters/prod/kustomization.yaml", &format!("resources: [../../apps/base]\n{overlay}")),
        ("clusters/prod/add.yaml", "- {op: add, path: /metadata/labels, value: {tier: gold}}"),
        ("clusters/prod/merge.yaml", &service("v1alpha1", "labels: {tier: gold}")),
        (
            "clusters/gold/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component
patches: [{target: {version: v1alpha1}, patch: '- {op: add, path: /metadata/labels, value: {tier: gold}}'}]",
        ),
    ])
    .with_programs([crate::support::tools::tool("kustomize")])
}

fn build(repository: &Repository) -> String {
    let output = crate::support::tools::tool("kustomize")
        .arg("build")
        .arg(repository.0.path().join("clusters/prod"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_migration_is_made_only_where_kustomize_then_builds_the_same() {
    let transformer = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: merge.yaml}";
    let replacement = "{source: {version: v1alpha1}, targets: [{select: {name: web}, fieldPaths: [metadata.namespace], options: {create: true}}]}";
    for (overlay, is_safe) in [
        ("patches: [{path: add.yaml, target: {version: v1alpha1, kind: Service}}]", false),
        ("patches: [{path: add.yaml, target: {version: v1, name: 'w.*'}}]", false),
        (
            "patchesJson6902: [{path: add.yaml, target: {group: serving.knative.dev, version: v1alpha1, kind: Service, name: web}}]",
            false,
        ),
        ("patchesStrategicMerge: [merge.yaml]", false),
        ("components: [../gold]", false),
        ("commonLabels: {tier: gold}", false),
        (&format!("transformers:\n- |\n  {transformer}"), false),
        (&format!("replacements: [{replacement}]"), false),
        ("namespace: prod\nnamePrefix: prod-\nimages: [{name: a/b, newTag: '2'}]", true),
        ("patches: [{path: add.yaml, target: {kind: Deployment}}, {path: add.yaml, target: {name: api}}]", true),
    ] {
        for (folder, command) in [("", "migrate -i ."), ("apps/base", "check --fix web.yaml")] {
            let repository = overlaid(&old(), overlay);
            let before = build(&repository);
            repository.command(folder, command).assert().code(i32::from(!is_safe));
            assert_eq!(
                build(&repository),
                if is_safe { before.replace("v1alpha1", "v1") } else { before },
                "{overlay}"
            );
        }
    }
    let repository = overlaid(&old(), "components: [../gold]");
    assert!(repository.run("migrate -i .").1.contains("clusters/gold/kustomization.yaml"));
    repository.command("", "migrate apps/base/web.yaml").assert().success().stdout(service("v1", ""));
}

#[test]
fn a_fix_is_made_only_where_no_patch_meets_it() {
    let inline = |patch: &str| format!("patches:\n- target: {{kind: Service}}\n  patch: '{patch}'");
    let merge = |rest: &str| inline(&format!("{{apiVersion: serving.knative.dev/v1, kind: Service, {rest}}}"));
    for (overlay, is_safe) in [
        (inline("- {op: remove, path: /metadata/labels/serving.knative.dev~1visibility}"), false),
        (merge(&format!("metadata: {{name: web, labels: {{{RETIRED}: null}}}}")), false),
        (
            merge("metadata: {name: web}, spec: {traffic: []}")
                .replace("kind: Service}\n", &format!("labelSelector: {RETIRED}}}\n")),
            false,
        ),
        (merge("metadata: {name: web}, spec: {template: {spec: {timeoutSeconds: 5}}}"), true),
    ] {
        let repository = overlaid(&mislabelled(), &overlay);
        let before = build(&repository);
        repository.run("check --fix apps");
        assert_eq!(build(&repository), if is_safe { before.replace(RETIRED, CURRENT) } else { before }, "{overlay}");
    }
}

#[test]
fn one_environments_value_is_not_written_into_anothers_file() {
    let (network, kourier) = (config_map("config-network", "{}"), config_map("config-kourier", "{}"));
    let repository = Repository::of(&[
        ("base/network.yaml", &network),
        ("base/web.yaml", &mislabelled()),
        ("base/kustomization.yaml", "resources: [network.yaml, web.yaml]"),
        ("dev/kourier.yaml", &kourier),
        ("dev/kustomization.yaml", "resources: [../base, kourier.yaml]"),
        ("prod/kustomization.yaml", "resources: [../base]"),
    ])
    .with_programs([crate::support::tools::tool("kustomize")]);
    for arguments in ["", "base dev", "base --config dev/kourier.yaml"] {
        let (_, output) = repository.run(&format!("check --fix {arguments}"));
        assert_eq!(repository.read("base/network.yaml"), network, "{output}");
    }
    assert!(repository.read("base/web.yaml").contains(CURRENT));
    fs::remove_dir_all(repository.0.path().join("prod")).unwrap();
    repository.run("check --fix");
    assert!(repository.read("base/network.yaml").contains("kourier"));
}

#[test]
fn a_fix_that_gets_another_object_refused_is_not_offered() {
    let settings = config_map("config-autoscaler", "{maxScaleLimit: '8', max-scale: '4'}");
    let scaled = |max: u8| {
        let annotations = format!("{{metadata: {{annotations: {{autoscaling.knative.dev/max-scale: '{max}'}}}}, spec:");
        service("v1", "").replace("{spec:", &annotations)
    };
    let repository = Repository::of(&[("a.yaml", &settings), ("b.yaml", &scaled(9))]);
    assert!(!repository.report("", "").to_string().contains("fixable"));
    assert_eq!((repository.run("check --fix").0, repository.read("a.yaml")), (0, settings));
}

#[test]
fn a_key_is_not_removed_on_a_guess_at_the_release() {
    let settings = config_map("config-observability", "{profiling.enable: 'true'}");
    let repository = Repository::of(&[("a.yaml", &settings)]);
    for flags in ["", "--knative-version 1.10"] {
        repository.run(&format!("check --fix {flags}"));
        assert_eq!(repository.read("a.yaml"), settings);
    }
}

#[test]
fn fixes_that_an_alias_is_in_the_way_of_hold_up_no_others() {
    let shared = |at: usize| {
        let account = format!("apiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: a, labels: *l{at}}}");
        [mislabelled().replace("labels:", &format!("labels: &l{at}")), account]
    };
    let items = Vec::from_iter((0..50).flat_map(shared).chain(vec![mislabelled(); 600]));
    let repository = Repository::of(&[("a.yaml", &list(&Vec::from_iter(items.iter().map(String::as_str))))]);
    let report: Value = repository.report("", "--fix");
    assert_eq!([&report["fixed"], &report["errors"]], [600, 50]);
}

#[test]
fn the_hook_builds_once_with_the_lock_file() {
    let cargo = "#!/bin/sh\necho \"$@\" >>calls\nmkdir -p target/hook/bin\ncp cargo/program target/hook/bin/kn-usher\n";
    let files = [
        ("scripts/hook", include_str!("../../scripts/hook")),
        ("cargo/cargo", cargo),
        ("cargo/program", "#!/bin/sh\necho \"$@\"; exit 1\n"),
    ];
    let checkout = Repository::of(&files);
    let root = checkout.0.path();
    files.iter().for_each(|(name, _)| fs::set_permissions(root.join(name), Permissions::from_mode(0o755)).unwrap());
    let path = format!("{}/cargo:{}", root.display(), std::env::var("PATH").unwrap());
    for _ in 0..2 {
        let mut hook = Command::new("bash");
        hook.arg(root.join("scripts/hook")).arg("check").env("PATH", &path).assert().code(1).stdout("check\n");
    }
    assert_eq!(checkout.read("calls").matches("--locked").count(), 1);
}
