//! A running server finds Knative's release, and follows an upgrade.

use serde_json::json;

use crate::harness::Cluster;
use crate::support::becomes;

#[test]
fn the_release_comes_from_a_label_before_a_knative_serving() {
    let cluster = Cluster::start(&[]);
    let server = cluster.serve(&[]);
    let follows = |release: &str, found: &str, source: &str| {
        let series = format!(r#"kn_usher_knative_release{{release="{release}",found="{found}",source="{source}"}} 1"#);
        becomes(vec![series], || {
            let metrics = server.get("/metrics").1;
            Vec::from_iter(
                metrics.lines().filter(|line| line.starts_with("kn_usher_knative_release")).map(String::from),
            )
        });
    };
    follows("1.23", "1.23", "default");
    cluster.create("knative-serving:knativeservings/knative-serving", json!({"spec": {"version": "1.20"}}));
    follows("1.20", "1.20", "knativeserving");

    let labelled = |version: &str| json!({"metadata": {"labels": {"app.kubernetes.io/version": version}}});
    cluster.create("knative-serving:configmaps/config-gc", labelled("1.21.3"));
    follows("1.21", "1.21", "label");
    cluster.patch("knative-serving:configmaps/config-gc", labelled("1.99.0"));
    follows("1.23", "1.99", "label");
    becomes(true, || server.process.log().contains("kn-usher knows Knative 1.18 to 1.23, but this is 1.99"));
    cluster.patch("knative-serving:configmaps/config-gc", labelled("devel"));
    follows("1.20", "1.20", "knativeserving");
}
