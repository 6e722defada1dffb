use super::migrate;
use crate::sources::files::{Entry, Source};

#[track_caller]
fn assert_migrates(before: &str, after: &str) {
    for newline in ["\n", "\r\n"] {
        let migration =
            migrate(&Source::decode(Entry::named("-".as_ref()), before.replace('\n', newline).as_bytes()), None);
        assert_eq!(migration.text, after.replace('\n', newline), "\n{}", migration.text);
    }
}

#[test]
fn a_new_version_alone_changes_nothing_else() {
    let text = "# top\n{ kind: DomainMapping,   apiVersion: 'serving.knative.dev/VERSION' } # end";
    assert_migrates(&text.replace("VERSION", "v1alpha1"), &text.replace("VERSION", "v1beta1"));
}

#[test]
fn comments_and_blank_lines_follow_what_moves() {
    let before = r#"# Licence

apiVersion: serving.knative.dev/v1alpha1  # old
kind: Service
spec:
  # above the mode
  pinned: # beside the mode
    revisionName: web-1
    configuration:

      revisionTemplate: # beside the template
        metadata:
        spec:
          container:
            # above the image
            image: "web"   # beside the image
            args:
            - |
              # no comment

              text
            env:
              - name: EMPTY
                value:
          timeoutSeconds: 0x10
# last
"#;
    let after = r#"# Licence

apiVersion: serving.knative.dev/v1  # old
kind: Service
spec:
  # above the mode
  # beside the mode

  template: # beside the template
    metadata:
    spec:
      containers:
      # above the image
      - image: "web"   # beside the image
        args:
        - |
          # no comment

          text
        env:
          - name: EMPTY
            value:
      timeoutSeconds: 0x10
  traffic:
    - percent: 100
      revisionName: web-1
# last
"#;
    assert_migrates(before, after);
}

#[test]
fn a_gateway_moves_within_a_list_at_the_authors_indentation() {
    let before = "kind: List
items:
-   apiVersion: operator.knative.dev/v1alpha1
    kind: KnativeServing
    spec:
        cluster-local-gateway: # ours
            selector: {app: a}
        version: '1.23'
-   {kind: Other} # stays
";
    let after = "kind: List
items:
-   apiVersion: operator.knative.dev/v1beta1
    kind: KnativeServing
    spec:
        ingress:
            istio:
                enabled: true
                knative-local-gateway: # ours
                    selector: {app: a}
        version: '1.23'
-   {kind: Other} # stays
";
    assert_migrates(before, after);
}

#[test]
fn an_alias_whose_anchor_is_gone_is_written_out() {
    let before = "apiVersion: serving.knative.dev/v1alpha1
kind: Route
spec:
  generation: &one 1
  traffic:
  - percent: *one # why
";
    let after = "apiVersion: serving.knative.dev/v1
kind: Route
spec:
  traffic:
  - percent: 1 # why
";
    assert_migrates(before, after);
}

#[test]
fn json_keeps_its_own_layout() {
    let before = r#"{"kind": "RouteList", "apiVersion": "serving.knative.dev/v1alpha1",
 "items": [{"spec": {"traffic": [{"name": "a"}]}}]}
"#;
    let after = r#"{"kind": "RouteList", "apiVersion": "serving.knative.dev/v1",
 "items": [{"apiVersion": "serving.knative.dev/v1", "kind": "Route", "spec": {"traffic": [{"tag": "a"}]}}]}
"#;
    assert_migrates(before, after);
}

#[test]
fn json_with_trailing_commas_becomes_json() {
    let before = r#"{
    "apiVersion": "serving.knative.dev/v1alpha1",
    "kind": "Configuration",
    "spec": {
        "revisionTemplate": {
            "spec": {
                "container": {
                    "args": ["a,]",],
                },
            }
        }
    },
}"#;
    let after = r#"{
    "apiVersion": "serving.knative.dev/v1",
    "kind": "Configuration",
    "spec": {
        "template": {
            "spec": {
                "containers": [
                    {
                        "args": ["a,]"]
                    }
                ]
            }
        }
    }
}"#;
    assert_migrates(before, after);
}

#[test]
fn a_huge_indent_is_not_repeated_on_new_lines() {
    let head = "apiVersion: serving.knative.dev/VERSION\nkind: Service\nspec:\n";
    assert_migrates(
        &format!(
            "{}{}pinned: {{revisionName: a, configuration: {{}}}}\n",
            head.replace("VERSION", "v1alpha1"),
            " ".repeat(9999)
        ),
        &format!("{}  traffic:\n    - percent: 100\n      revisionName: a\n", head.replace("VERSION", "v1")),
    );
}

#[test]
fn numbers_and_booleans_keep_their_spelling() {
    let head = "apiVersion: serving.knative.dev/VERSION\nkind: Configuration\nspec:\n  template:\n    spec:\n";
    assert_migrates(
        &(head.replace("VERSION", "v1alpha1") + "      container: {args: [1.10, no, 0123]}\n"),
        &(head.replace("VERSION", "v1") + "      containers: [{args: [1.10, no, 0123]}]\n"),
    );
}
