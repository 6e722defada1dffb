//! A running server finds Knative's release, and follows an upgrade. `audit` foresees one.

use serde_json::json;

use crate::audit::audit;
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

#[test]
fn audit_says_what_an_upgrade_would_break() {
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    let admin = cluster.admin_kubeconfig();
    let (code, _, failure) = audit(&admin, &["--upgrade-to=1.21"]);
    assert!(code == 2 && failure.contains("--knative-version"), "{failure}");

    let labels = json!({"app.kubernetes.io/version": "1.18.2"});
    let data = json!({"profiling.enable": "true", "request-metrics-protocol": "zipkin"});
    cluster.create(
        "knative-serving:configmaps/config-observability",
        json!({"metadata": {"labels": labels}, "data": data}),
    );
    cluster.configure("config-kourier", json!({"tracing-collector-full-endpoint": "zipkin:9411/api"}));
    let container = json!({"image": "cart", "startupProbe": {"periodSeconds": 1}});
    cluster.create("ksvc/cart", json!({"spec": {"template": {"spec": {"containers": [container]}}}}));

    let upgrading_to = |release: &str| {
        let (code, mut findings, _) = audit(&admin, &["--upgrade-to", release]);
        findings.retain(|finding| finding.contains(" upgrade-"));
        findings.sort();
        (code, findings)
    };
    let expected = [
        "error upgrade-refuses-object ConfigMap config-observability",
        "error upgrade-refuses-object Service cart",
        "warning upgrade-changes-setting ConfigMap config-observability",
        "warning upgrade-drops-key ConfigMap config-kourier",
        "warning upgrade-drops-key ConfigMap config-observability",
        "warning upgrade-skips-releases  ",
    ];
    let (code, mut findings) = upgrading_to("1.23");
    findings.dedup();
    assert_eq!((code, findings), (1, expected.map(String::from).to_vec()));
    assert_eq!(upgrading_to("1.18").1, [""; 0]);
    assert_eq!(upgrading_to("1.17").0, 2);
    assert!(!audit(&admin, &[]).1.iter().any(|finding| finding.contains(" upgrade-")));
}
