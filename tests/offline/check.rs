//! `kn-usher check`, as a user runs it.

use std::fs;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

const SERVICE: &str = "apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    spec:
      containers:
        - image: example.com/shop
          securityContext: &safe
            {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
";

const IMAGE: &str = "        - {image: example.com/other, securityContext: *safe";

fn check() -> Command {
    let mut command = cargo_bin_cmd!("kn-usher");
    command.arg("check").env_remove("INGRESS_CLASS");
    command
}

fn with_metadata(line: &str) -> String {
    SERVICE.replace("  name: shop\n", &format!("  name: shop\n  {line}\n"))
}

/// In the template, with `@` for the autoscaler's prefix.
fn annotated(entries: &str) -> String {
    format!("{SERVICE}    metadata: {{annotations: {{{}}}}}\n", entries.replace('@', "autoscaling.knative.dev/"))
}

fn public_by_mistake() -> String {
    with_metadata("labels: {serving.knative.dev/visibility: cluster-local}")
}

fn with_init_container() -> String {
    format!("{SERVICE}      initContainers:\n{IMAGE}}}\n")
}

fn config_map(name: &str, namespace: &str, data: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: {namespace}}}\ndata: {data}\n")
}

fn report(flags: &[&str], input: impl Into<Vec<u8>>) -> Value {
    let output = check().args(["--format", "json", "-"]).args(flags).write_stdin(input).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status.code(), Some(i32::from(report["errors"] != 0)));
    report
}

/// Each finding as `line:column severity rule field`.
fn findings(flags: &[&str], input: impl Into<Vec<u8>>) -> Vec<String> {
    let brief = |it: &Value| {
        let [severity, rule, field] = ["severity", "rule", "field"].map(|key| it[key].as_str().unwrap_or_default());
        format!("{}:{} {severity} {rule} {field}", it["line"], it["column"]).trim_end().to_owned()
    };
    report(flags, input)["findings"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn each_stage_speaks_once_at_the_line_at_fault() {
    let cases = [
        (SERVICE.replace("  name", "\tname"), "4:1 error yaml"),
        (SERVICE.replace("shop\nspec", "{{ .Values.name }}\nspec"), "4:9 error yaml"),
        (SERVICE.replace("/v1", "/v1alpha1"), "1:1 error api-version apiVersion"),
        (SERVICE.replace(".dev", ".io"), "1:1 error api-version apiVersion"),
        (SERVICE.replace("apiVersion", "apiversion"), "2:1 error api-version apiVersion"),
        (SERVICE.replace("Service", "service"), "2:1 error api-version kind"),
        (SERVICE.replace("containers", "contaners"), "8:7 error schema spec.template.spec.contaners"),
        (with_metadata("labels: {public: no}"), "5:12 error schema metadata.labels.public"),
        (with_metadata("labels: {team: a b}"), "5:12 error schema metadata.labels.team"),
        (SERVICE.replace("name: shop", "name: Shop"), "4:3 error schema metadata.name"),
        (SERVICE.replace("name: shop", "labels: {}"), "3:1 error schema metadata.name"),
        (SERVICE.replace("name: shop", "name: 1shop"), "4:3 error knative metadata.name"),
        (with_init_container(), "12:7 warning knative spec.template.spec.initContainers"),
        (format!("{SERVICE}          name: my_shop\n"), "12:11 error pod spec.template.spec.containers[0].name"),
        (public_by_mistake(), r#"5:12 error visibility-public metadata.labels["serving.knative.dev/visibility"]"#),
    ];
    for (input, expected) in cases {
        assert_eq!(findings(&[], &*input), [expected], "{input}");
    }
}

#[test]
fn what_the_api_server_fills_in_or_drops_is_no_fault() {
    let inputs = [
        SERVICE.replace("name: shop", "generateName: shop-"),
        with_metadata("labels: {team: }"),
        format!("{SERVICE}    metadata: {{annotations: {{autoscaling.knative.dev/min-scale: ~}}}}\n"),
        format!("{SERVICE}          resources: {{limits: {{cpu: 0.5}}}}\n"),
        "{apiVersion: operator.knative.dev/v1beta1, kind: KnativeServing, metadata: {name: a}, status: {version: 1.5}}"
            .into(),
        format!("{SERVICE}  traffic:\nstatus: {{conditions: [{{}}]}}\n"),
    ];
    for input in inputs {
        assert_eq!(report(&[], &*input), json!({"objects": 1, "errors": 0, "warnings": 0, "findings": []}), "{input}");
    }
}

#[test]
fn a_finding_after_defaulting_points_at_what_was_written() {
    let input = format!("{SERVICE}          ports: [{{containerPort: 80}}]\n{IMAGE},\n env: [{{name: K_SERVICE}}]}}\n");
    assert_eq!(findings(&[], input), ["14:9 error knative spec.template.spec.containers[1].env[0].name"]);
}

#[test]
fn knatives_warnings_are_passed_on() {
    let lax = &SERVICE[..SERVICE.find("          securityContext").unwrap()];
    assert_eq!(
        report(&[], lax),
        json!({"objects": 1, "errors": 0, "warnings": 0, "insecureDefaults": 1, "findings": []})
    );
    assert_eq!(
        findings(&["--rule=insecure-defaults=warn"], lax),
        ["9:11 warning insecure-defaults spec.template.spec.containers[0].securityContext"]
    );
    assert_eq!(findings(&["--rule=insecure-defaults=off"], lax), [""; 0]);
    assert_eq!(
        findings(
            &["--rule=files=warn"],
            lax.replace("name: shop", "name: shop\n  annotations: {kn-usher.io/allow: insecure-defaults}")
        ),
        [""; 0]
    );
    assert!(findings(&["--rule=insecure-defaults=deny"], lax)[0].contains("error insecure-defaults"));
    assert_eq!(report(&["--rule=insecure-defaults=deny", "--stock-only"], lax)["errors"], 0);
}

fn rules() -> Vec<Value> {
    serde_json::from_slice(&cargo_bin_cmd!("kn-usher").args(["rules", "--format=json"]).output().unwrap().stdout)
        .unwrap()
}

#[test]
fn the_rules_of_files_show_their_examples_and_can_be_tuned() {
    let rules = Vec::from_iter(rules().into_iter().filter(|rule| rule["group"] == "files"));
    assert!(rules.len() >= 5);
    for rule in rules {
        let [id, bad, good] =
            [&rule["id"], &rule["example"]["bad"], &rule["example"]["good"]].map(|it| it.as_str().unwrap());
        let counts = |level: &str, input: &str| {
            let report = report(&[&format!("--rule={id}={level}")], input);
            ["errors", "warnings"].map(|count| report[count].as_u64().unwrap())
        };
        let all = [counts("deny", bad), counts("warn", bad), counts("off", bad), counts("warn", good)];
        assert_eq!(all, [[1, 0], [0, 1], [0, 0], [0, 0]], "{id}");
    }
}

#[test]
fn fix_turns_each_fixable_example_into_one_without_its_finding_and_then_rests() {
    let rules =
        Vec::from_iter(rules().into_iter().filter(|rule| rule["fixable"] == true && rule["needs"] == json!([])));
    assert!(rules.len() >= 4);
    for rule in rules {
        let (file, bad) = (tempfile::NamedTempFile::new().unwrap(), rule["example"]["bad"].as_str().unwrap());
        fs::write(&file, String::from_iter(bad.lines().map(|line| format!("{line}\r\n")))).unwrap();
        let fix = || {
            let output = check().args(["--fix", "--format=json"]).arg(file.path()).output().unwrap();
            (serde_json::from_slice::<Value>(&output.stdout).unwrap(), fs::read_to_string(&file).unwrap())
        };
        let ((report, fixed), (again, same)) = (fix(), fix());
        let is_left = report["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule["id"]);
        assert!(report["fixed"].is_u64() && !is_left, "{report}\n{fixed}");
        assert!(again["fixed"].is_null() && same == fixed && !fixed.replace("\r\n", "").contains('\n'), "{fixed}");
    }
}

#[test]
fn autoscaling_annotations_are_moved_to_the_template_unless_it_has_another_value() {
    let [min, max] = ["autoscaling.knative.dev/min-scale: '1' # warm", r#"autoscaling.knative.dev/max-scale: "3""#];
    let in_template = |text: &str, lines: &[&str]| {
        text.replace(
            "  template:\n",
            &format!("  template:\n    metadata:\n      annotations:\n        {}\n", lines.join("\n        ")),
        )
    };
    let misplaced = with_metadata(&format!("annotations:\n    {min}\n    {max}"));
    let rival = "autoscaling.knative.dev/minScale: '2'";
    let half = in_template(&with_metadata(&format!("annotations:\n    {min}")), &[max, rival]);
    for (before, after) in
        [(misplaced.clone(), in_template(SERVICE, &[min, max])), (in_template(&misplaced, &[max, rival]), half)]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, before).unwrap();
        check().arg("--fix").arg(file.path()).output().unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), after);
    }
}

#[test]
fn a_fix_that_is_not_safe_is_reported_and_not_made() {
    let shared =
        with_metadata("labels: &all {serving.knative.dev/visibility: cluster-local}") + "      nodeSelector: *all\n";
    let latin = [b"# caf\xe9\n", public_by_mistake().as_bytes()].concat();
    for (bytes, cause) in [(shared.into_bytes(), "an alias"), (latin, "not UTF-8")] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &bytes).unwrap();
        let output = String::from_utf8(check().arg("--fix").arg(file.path()).output().unwrap().stdout).unwrap();
        assert!(output.contains("Not fixed: ") && output.contains(cause) && !output.contains("--fix can"), "{output}");
        assert_eq!(fs::read(&file).unwrap(), bytes);
    }
}

#[test]
fn a_key_that_is_written_twice_is_a_warning_unless_a_merge_brought_it() {
    assert_eq!(findings(&[], with_metadata("name: other")), ["5:3 warning duplicate-key metadata.name"]);
    assert_eq!(findings(&["--stock-only"], with_metadata("name: other")), [""; 0]);
    assert_eq!(findings(&[], with_metadata("labels: &a {k: a}\n  annotations: {<<: *a, k: b}")), [""; 0]);
    let json = r#"{"apiVersion": "serving.knative.dev/v1", "kind": "Route", "metadata": {"name": "a"},
"spec": {"traffic": [{"percent": 1, "percent": 100, "configurationName": "a"}]}}"#;
    assert_eq!(findings(&[], json), ["2:37 warning duplicate-key spec.traffic[0].percent"]);
}

#[test]
fn every_form_that_kubectl_reads_gives_the_same_finding() {
    let input = public_by_mistake();
    let expected = findings(&[], &*input);
    let utf16: Vec<u8> = format!("\u{feff}{input}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for form in [format!("\u{feff}{input}").into(), input.replace('\n', "\r\n").into(), utf16] {
        assert_eq!(findings(&[], form), expected);
    }
    let route = json!({"metadata": {"name": "a"}, "spec": {"trafic": []}});
    let list = json!({"apiVersion": "serving.knative.dev/v1", "kind": "RouteList", "items": [route]});
    assert_eq!(
        findings(&[], format!("{list}\n{list}")),
        ["1:82 error schema spec.trafic", "2:82 error schema spec.trafic"]
    );
    let bare = json!([{"apiVersion": "serving.knative.dev/v1", "kind": "Route"}]);
    assert_eq!(findings(&[], bare.to_string()), ["1:1 error yaml"]);
}

#[test]
fn what_kubectl_drops_after_a_documents_end_is_a_warning() {
    assert_eq!(findings(&[], format!("{SERVICE}...\n  trafic: []\n")), ["12:1 warning yaml"]);
}

#[test]
fn a_default_that_only_kn_usher_would_set_is_a_warning() {
    let serving = "apiVersion: operator.knative.dev/v1beta1\nkind: KnativeServing\nmetadata: {name: main}
spec: {ingress: {kourier: {enabled: true}}}\n";
    assert_eq!(findings(&[], serving), ["4:1 warning ingress-class-default spec.config.network.ingress-class"]);
    assert_eq!(findings(&["--stock-only"], serving), [""; 0]);
}

#[test]
fn other_projects_objects_are_passed_over() {
    let others = "apiVersion: v1\nkind: Service\nspec: {nonsense: 1}\n---\nreplicas: 3\n---\n- a\n---
apiVersion: operator.knative.dev/v1beta1\nkind: KnativeEventing\n---\napiVersion: eventing.knative.dev/v1\nkind: Broker\n";
    let tekton = config_map("config-defaults", "tekton-pipelines", "{default-timeout-minutes: never}");
    assert_eq!(findings(&[], format!("{others}{tekton}")), ["null:null warning nothing-checked"]);
    assert_eq!(findings(&["--fail-on-empty"], others), ["null:null error nothing-checked"]);
}

#[test]
fn settings_come_from_the_inputs_unless_config_has_them() {
    let features = |state| {
        config_map("config-features", "knative-serving", &format!("{{kubernetes.podspec-init-containers: {state}}}"))
    };
    let serving = "---\napiVersion: operator.knative.dev/v1beta1\nkind: KnativeServing\nmetadata: {name: main}
spec: {config: {features: {kubernetes.podspec-init-containers: enabled}}}\n";
    let service = with_init_container();
    assert_eq!(findings(&[], format!("{service}{}", features("enabled"))), [""; 0]);
    assert_eq!(findings(&[], format!("{service}{serving}")), [""; 0]);

    let config = tempfile::NamedTempFile::new().unwrap();
    let flags = ["--config", config.path().to_str().unwrap()];
    fs::write(&config, features("enabled")).unwrap();
    assert_eq!(findings(&flags, &*service), [""; 0]);
    fs::write(&config, features("disabled")).unwrap();
    assert_eq!(findings(&flags, format!("{service}{serving}")).len(), 1);
    fs::write(&config, config_map("config-network", "knative-serving", "{http-protocol: sometimes}")).unwrap();
    check().args(flags).arg("-").write_stdin(SERVICE).assert().code(2);
}

#[test]
fn a_bad_config_map_that_knatives_webhook_is_not_sent_is_left_to_the_guards() {
    let unlabelled = config_map("config-network", "knative-serving", "{http-protocol: sometimes}");
    let labels = "labels: {app.kubernetes.io/name: knative-serving, app.kubernetes.io/component: networking}, name:";
    let labelled = unlabelled.replace("{name:", &format!("{{{labels}"));
    assert_eq!(findings(&["--stock-only"], labelled), ["5:8 error knative data.http-protocol"]);
    assert_eq!(findings(&["--stock-only"], &*unlabelled), ["5:8 warning knative data.http-protocol"]);
    assert_eq!(findings(&[], unlabelled), ["5:8 error config-invalid data.http-protocol"]);
    let partial = config_map("config-deployment", "knative-serving", "{progress-deadline: 5m}");
    assert_eq!(findings(&[], partial), ["5:1 warning knative data.queue-sidecar-image"]);
}

#[test]
fn a_config_map_that_the_operator_overwrites_is_one_finding() {
    let serving = "apiVersion: operator.knative.dev/v1beta1\nkind: KnativeServing
metadata: {name: knative-serving, namespace: knative-serving}
spec: {config: {autoscaler: {min-scale: '1', max-scale: '5'}}}\n";
    let edited = config_map("config-autoscaler", "knative-serving", "{min-scale: '2', max-scale: '9'}");
    let found = report(&[], format!("{serving}{edited}"))["findings"].take();
    let [only] = &found.as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!(only["field"], "data.max-scale");
    assert!(only["message"].as_str().unwrap().ends_with("The same goes for \"min-scale\""), "{only}");
}

#[test]
fn rules_that_need_other_objects_see_all_the_inputs() {
    let input = "apiVersion: serving.knative.dev/v1beta1\nkind: DomainMapping\nmetadata: {name: shop.example}
spec: {ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: shop}}\n---
apiVersion: networking.internal.knative.dev/v1alpha1\nkind: ClusterDomainClaim\nmetadata: {name: shop.example}
spec: {namespace: shop}\n";
    assert_eq!(findings(&["--namespace", "bank"], input), ["3:12 error domain-claim metadata.name"]);
    assert_eq!(findings(&["--namespace", "shop"], input), [""; 0]);
}

#[test]
fn flags_decide_what_a_guard_costs() {
    let cases: [(&[&str], i32); 5] = [
        (&[], 1),
        (&["--stock-only", "--deny-warnings"], 0),
        (&["--warn-only"], 0),
        (&["--warn-only", "--deny-warnings"], 1),
        (&["--rule", "visibility-public=off", "--deny-warnings"], 0),
    ];
    for (flags, code) in cases {
        check().args(flags).arg("-").write_stdin(public_by_mistake()).assert().code(code);
    }
}

#[test]
fn one_bad_file_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("deep")).unwrap();
    fs::write(folder.path().join("a.yaml"), format!("{SERVICE}a: [")).unwrap();
    fs::write(folder.path().join("deep/b.yml"), public_by_mistake()).unwrap();
    fs::write(folder.path().join("notes.txt"), "a: [").unwrap();
    let output = check().current_dir(&folder).args(["--format", "github", "absent.yaml", "."]).output().unwrap();
    let lines: Vec<&str> = str::from_utf8(&output.stdout).unwrap().lines().collect();
    assert!(lines[0].starts_with("::error file=a.yaml,line=12,"), "{lines:?}");
    assert!(lines[1].starts_with("::error file=deep/b.yml,line=5,col=12,endColumn=57,title=visibility-public::"));
    assert!(lines.last().unwrap().starts_with("Checked 1 Knative object: 2 errors, 0 warnings"));
    assert!(str::from_utf8(&output.stderr).unwrap().contains("cannot read absent.yaml"));
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn text_is_like_a_compilers_and_coloured_only_when_asked() {
    let old = SERVICE.replace("/v1", "/v1beta1");
    let expected = r#"error[api-version]: Knative no longer serves Service as "serving.knative.dev/v1beta1"
 --> <stdin>:1:1
  |
1 | apiVersion: serving.knative.dev/v1beta1
  | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  |
  = in: Service "shop", apiVersion
  = help: Run `kn-usher migrate` to rewrite it as serving.knative.dev/v1

--diff shows how to mend 1 finding
Checked 1 Knative object: 1 error, 0 warnings (Knative 1.23, the newest known)
"#;
    check().arg("-").env_remove("CLICOLOR_FORCE").write_stdin(&*old).assert().code(1).stdout(expected);
    let coloured =
        check().arg("-").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").write_stdin(old).output().unwrap();
    assert!(coloured.stdout.contains(&0x1b));
}

#[test]
fn sarif_names_the_rule_and_the_region() {
    let output = check().args(["--format", "sarif", "-"]).write_stdin(public_by_mistake()).output().unwrap();
    let run = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["runs"][0];
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], "visibility-public");
    assert_eq!([&run["results"][0]["ruleId"], &run["results"][0]["level"]], ["visibility-public", "error"]);
    let region = json!({"startLine": 5, "startColumn": 12, "endColumn": 57});
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"]["region"], region);
}

#[test]
fn a_placeholder_is_a_warning_and_hides_nothing() {
    let container = |line: &str| format!("{SERVICE}          {line}\n");
    let traffic = |percents: &str| format!("{SERVICE}  traffic: [{{latestRevision: true, percent: {percents}}}]\n");
    let cases: [(String, &[&str]); _] = [
        (SERVICE.replace("example.com/shop", "${REGISTRY}/shop"), &["placeholder image"]),
        (SERVICE.replace("example.com/shop", "$(IMAGE)"), &["placeholder image"]),
        (SERVICE.replace("example.com/shop", r#"'{{ image | default "a" }}'"#), &["placeholder image"]),
        (SERVICE.replace("example.com/shop", "ko://example.com/Acme/shop"), &["placeholder image"]),
        (SERVICE.replace("example.com/shop", "ko://example.com/shop"), &[]),
        (traffic("90").replace("name: shop", "name: shop-${STAGE}"), &["placeholder name", "knative traffic"]),
        (traffic("'${NEW}'}, {revisionName: shop-1, percent: 10"), &["placeholder percent"]),
        (container("ports: [{containerPort: '${PORT}', name: web}]"), &["placeholder containerPort", "knative name"]),
        (
            container("readinessProbe: {tcpSocket: {}, periodSeconds: '${S}', failureThreshold: 3}"),
            &["placeholder periodSeconds"],
        ),
        (container("resources: {limits: {memory: '${MEMORY}'}, requests: {memory: 1Gi}}"), &["placeholder memory"]),
        (container("env: ${VARIABLES}"), &["placeholder env"]),
        (SERVICE.replace("example.com/shop", "$REGISTRY/shop:$TAG_1"), &["placeholder image"]),
        (
            config_map("config-network", "knative-serving", "{domain-template: '${T}'}"),
            &["placeholder domain-template"],
        ),
        (config_map("config-autoscaler", "'${NS}'", "{stable-window: 90s}"), &["placeholder namespace"]),
        (
            annotated("@class: hpa.autoscaling.knative.dev, @metric: memory, @target: '${X}'"),
            &[r#"placeholder dev/target"]"#],
        ),
        (SERVICE.replace("example.com/shop", "gcr.io/PROJECT_ID/shop"), &["placeholder image"]),
        (SERVICE.replace("example.com/shop", "docker.io/{username}/shop"), &["placeholder image"]),
        (SERVICE.replace("example.com/shop", "<your image>"), &["placeholder image"]),
        (SERVICE.replace("name: shop", "name: shop-<+env.name>"), &["placeholder name"]),
        (SERVICE.replace("name: shop", "name: __APP__") + "    metadata: {name: shop-1}\n", &["placeholder name"]),
        // These are wrong whatever the value turns out to be.
        (container("workDir: ${HOME}"), &["schema workDir"]),
        (
            format!(
                "{SERVICE}      runtimeClassName: ${{CLASS}}\n{}",
                config_map("config-features", "knative-serving", "{}")
            ),
            &["knative runtimeClassName"],
        ),
        (with_metadata("annotations: {autoscaling.knative.dev/target: '${T}'}"), &[r#"knative dev/target"]"#]),
        (
            with_metadata("labels: {serving.knative.dev/visibility: cluster-local, v: '${V}'}"),
            &[r#"visibility-public dev/visibility"]"#, "placeholder v"],
        ),
        // These are no placeholders.
        (SERVICE.replace("name: shop", "name: SHOP"), &["schema name"]),
        (SERVICE.replace("name: shop", "name: my_shop"), &["schema name"]),
        (SERVICE.replace("example.com/shop", "$Image"), &["knative image"]),
        (container("args: ['$(PORT)']\n          env: [{name: A, value: '${B}'}]"), &[]),
        (container("args: $(PORT)"), &["schema args"]),
        (
            config_map("config-network", "knative-serving", "{domain-template: '{{.Nmae}}'}"),
            &["config-invalid domain-template"],
        ),
    ];
    for (input, expected) in cases {
        let brief = |finding: &String| {
            let (rule, field) = finding.splitn(3, ' ').last().unwrap().split_once(' ').unwrap();
            assert_eq!(finding.contains(" warning "), rule == "placeholder", "{finding}");
            format!("{rule} {}", field.rsplit('.').next().unwrap())
        };
        assert_eq!(Vec::from_iter(findings(&[], &*input).iter().map(brief)), expected, "{input}");
    }
}

#[test]
fn a_cluster_knows_no_placeholders() {
    let finding = &report(&["--stock-only"], SERVICE.replace("example.com/shop", "${REGISTRY}/shop"))["findings"][0];
    assert_eq!([&finding["severity"], &finding["rule"]], ["error", "knative"]);
    assert!(finding["message"].as_str().unwrap().contains("unrendered template"), "{finding}");
}

#[test]
fn an_unknown_setting_leaves_the_others_in_force() {
    let data = "{kubernetes.podspec-init-containers: enabled, multi-container: '${SIDECARS}'}";
    let input = with_init_container() + &config_map("config-features", "knative-serving", data);
    assert_eq!(report(&[], input)["errors"], 0);
}

#[test]
fn a_denial_that_rests_on_defaults_says_so() {
    let message = |input: String| report(&[], input)["findings"][0]["message"].to_string();
    assert!(message(with_init_container()).contains("defaults were assumed. Give your cluster's with --config"));
    assert!(
        !message(with_init_container() + &config_map("config-features", "knative-serving", "{}")).contains("--config")
    );
}

#[test]
fn a_headline_has_its_subject_and_advice_holds() {
    let message = |input: String| report(&[], input)["findings"][0]["message"].as_str().unwrap().to_owned();
    assert_eq!(message(SERVICE.replace("image:", "workingDir:")), "image is required");
    for name in ["name: Shop_Front", "name: shop.front"] {
        assert!(message(SERVICE.replace("name: shop", name)).contains("Use up to 63 lower-case"), "{name}");
    }
}

#[test]
fn piped_input_is_named_by_helm_or_by_the_flag() {
    let bad = public_by_mistake();
    let input =
        format!("---\n# Source: shop/templates/a.yaml\n{bad}---\n# Source: https://example.com/templates/b\n{bad}");
    let places = |flags: &[&str]| {
        let report = report(flags, &*input);
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|it| format!("{}:{}", it["file"], it["line"])))
    };
    assert_eq!(places(&[]), [r#""shop/templates/a.yaml":null"#, r#""<stdin>":21"#]);
    assert_eq!(places(&["--stdin-filename", "all.yaml"]), [r#""all.yaml":7"#, r#""all.yaml":21"#]);
    for other_text in ["Cargo.toml", "prod/kustomization.yaml"] {
        assert_eq!(places(&["--stdin-filename", other_text]), [0; 2].map(|_| format!("{other_text:?}:null")));
    }
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let old =
        json!({"apiVersion": "serving.knative.dev/v1beta1", "kind": "Route", "metadata": {"name": "\u{9b}2J\u{7f}"}});
    let input = format!("# \u{1b}[2J \u{9b}2J\n---\n{old}");
    for flag in ["--format=text", "--format=json", "--format=sarif", "--format=github", "--diff"] {
        let mut command = check();
        let output =
            command.args([flag, "-", "--stdin-filename", "a\u{9b}\u{1b}.yaml"]).write_stdin(&*input).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains("2J") && !printed.contains(|it: char| it.is_control() && it != '\n'), "{printed:?}");
    }
}

#[test]
fn limits_are_named() {
    let huge = with_metadata(&format!("annotations: {{a: {}}}", "a".repeat(3 << 20)));
    assert!(report(&[], huge)["findings"][0]["message"].as_str().unwrap().contains("3 MiB"));
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(65 << 20).unwrap();
    let run = check().arg(file.path()).assert().code(2);
    assert!(String::from_utf8_lossy(&run.get_output().stderr).contains("limit of 64 MiB"));
}

#[test]
fn another_projects_config_map_is_no_setting() {
    let config = tempfile::NamedTempFile::new().unwrap();
    let features = "{apiVersion: v1, kind: ConfigMap, metadata: {name: config-features, namespace: tekton}, data: {multi-container: disabled}}";
    std::fs::write(&config, features).unwrap();
    let containers = "[{image: a/b, ports: [{containerPort: 80}]}, {image: a/c}]";
    let service = format!(
        "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {{name: a}}\nspec:\n  template:\n    spec:\n      containers: {containers}"
    );
    let run = |namespace| {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("kn-usher");
        command.args(["check", "-", "--knative-namespace", namespace, "--config"]).arg(config.path());
        let output = command.write_stdin(service.clone()).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap().contains("give --knative-namespace"))
    };
    assert_eq!([run("knative-serving"), run("tekton")], [(Some(0), true), (Some(1), false)]);
}

#[test]
fn a_fix_that_would_get_the_object_refused_is_not_offered() {
    let named = |entries| annotated(entries).replace("{annotations", "{name: shop-1, annotations");
    for input in [
        annotated("@minscale: '20', @max-scale: '3'"),
        named("@minscale: '1'"),
        named("networking.knative.dev/visibility: cluster-local"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &input).unwrap();
        let run =
            |flags: &[&str]| String::from_utf8(check().args(flags).arg(file.path()).output().unwrap().stdout).unwrap();
        assert!(!run(&["--format=json"]).contains("fixable") && !run(&["--format=sarif"]).contains("artifactChanges"));
        assert!(run(&["--fix", "--warn-only"]).contains("Not fixed: "), "{input}");
        assert_eq!(fs::read_to_string(&file).unwrap(), input);
    }
}

#[test]
fn of_two_fixes_that_are_safe_only_apart_the_first_is_made() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, annotated("@minscale: '20', @maxscale: '3'")).unwrap();
    check().arg("--fix").arg(file.path()).assert().code(0);
    assert_eq!(fs::read_to_string(&file).unwrap(), annotated("@min-scale: '20', @maxscale: '3'"));
}

#[test]
fn a_misplaced_key_that_knative_refuses_is_one_finding() {
    let report = report(&[], with_metadata("annotations: {autoscaling.knative.dev/min-scale: '1'}"));
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(json!([finding["severity"], finding["rule"], finding["fixable"]]), json!(["error", "knative", true]));
}

#[test]
fn a_mapping_is_not_held_to_a_namespace_or_a_claim_that_is_unknown() {
    let mapping = "apiVersion: serving.knative.dev/v1beta1\nkind: DomainMapping\nmetadata: {name: shop.example}
spec: {ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: shop, namespace: shop}}\n";
    let claim = "---\napiVersion: networking.internal.knative.dev/v1alpha1\nkind: ClusterDomainClaim
metadata: {name: shop.example}\nspec: {namespace: '${NS}'}\n";
    assert_eq!(findings(&[], mapping), [""; 0]);
    assert_eq!(report(&["-n=shop"], format!("{mapping}{claim}"))["errors"], 0);
    for flag in ["--namespace=default", "--stock-only"] {
        assert_eq!(findings(&[flag], mapping), ["4:77 error knative spec.ref.namespace"]);
    }
}
