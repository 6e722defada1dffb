use std::path::PathBuf;

use crate::files::Source;
use crate::manifest::migrate::migrate;

#[track_caller]
fn assert_migrates(before: &str, after: &str) {
    for newline in ["\n", "\r\n"] {
        let migration = migrate(&Source::decode(PathBuf::new(), before.replace('\n', newline).as_bytes()));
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
- apiVersion: operator.knative.dev/v1beta1
  kind: KnativeServing
  spec:
      ingress:
        istio:
          enabled: true
          knative-local-gateway: # ours
              selector: {app: a}
      version: '1.23'
- {kind: Other} # stays
";
    assert_migrates(before, after);
}

#[test]
fn an_alias_whose_anchor_is_gone_is_written_out() {
    let before = "apiVersion: serving.knative.dev/v1alpha1
kind: Route
spec:
  traffic:
  - name: &colour 'on' # why
    revisionName: *colour
";
    let after = "apiVersion: serving.knative.dev/v1
kind: Route
spec:
  traffic:
  - tag: \"on\" # why
    revisionName: \"on\"
";
    assert_migrates(before, after);
}

#[test]
fn json_stays_json_in_its_own_order() {
    let before = r#"{"kind": "RouteList", "apiVersion": "serving.knative.dev/v1alpha1",
 "items": [{"spec": {"traffic": [{"name": "a"}]}}]}
"#;
    let after = r#"{
  "kind": "RouteList",
  "apiVersion": "serving.knative.dev/v1",
  "items": [
    {
      "apiVersion": "serving.knative.dev/v1",
      "kind": "Route",
      "spec": {
        "traffic": [
          {
            "tag": "a"
          }
        ]
      }
    }
  ]
}
"#;
    assert_migrates(before, after);
}

#[test]
fn a_huge_indent_is_not_repeated_on_new_lines() {
    let head = "apiVersion: serving.knative.dev/VERSION\nkind: Route\nspec:\n";
    assert_migrates(
        &format!("{}{}traffic: [{{name: a}}, {{name: b}}]\n", head.replace("VERSION", "v1alpha1"), " ".repeat(9999)),
        &format!("{}  traffic:\n    - tag: a\n    - tag: b\n", head.replace("VERSION", "v1")),
    );
}

#[test]
fn numbers_and_booleans_keep_their_spelling() {
    let head = "apiVersion: serving.knative.dev/VERSION\nkind: Configuration\nspec:\n  template:\n    spec:\n";
    assert_migrates(
        &(head.replace("VERSION", "v1alpha1") + "      container: {args: [1.10, no, 0123]}\n"),
        &(head.replace("VERSION", "v1")
            + "      containers:\n        - args:\n            - 1.10\n            - no\n            - 0123\n"),
    );
}
