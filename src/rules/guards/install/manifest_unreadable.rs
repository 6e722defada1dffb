use crate::rules::guards::prelude::*;

guard! {
    /// The operator cannot read a manifest's URL
    ///
    /// The operator takes anything but an HTTP URL as a path in its own container, not beside the file that was
    /// applied. A page of GitHub's is HTML. If one manifest fails, it installs nothing. An absolute path passes, as a
    /// volume may be mounted there.
    id: "manifest-unreadable",
    judges: &[KnativeServing],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   additionalManifests:
-    - URL: ./extras.yaml
+    - URL: https://files.example.org/extras.yaml
",
}

fn check(serving: &Subject, report: &mut Report) {
    for field in serving.installation().own_manifests().filter_map(|manifest| manifest.find("URL")) {
        let message = match field.text().trim().split_once("://") {
            Some(("https", rest))
                if rest.starts_with("github.com/") && rest.contains("/blob/") && !rest.contains("raw=") =>
            {
                say!("this is a page about the file, so the operator would install nothing", "Use the file's raw URL")
            }
            Some(("http" | "https", _)) => continue,
            None if field.text().is_empty() || field.text().starts_with(['/', '$', '<']) => continue,
            _ => say!(
                "the operator looks for {field} in its own container, so it would install nothing",
                "Use an HTTP URL, or an absolute path that is mounted there"
            ),
        };
        report.flag(field, message).certainty(Likely);
    }
}
