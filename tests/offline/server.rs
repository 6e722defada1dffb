//! The real binary without a cluster, over TLS. What is not about limits goes through curl, which verifies the certificate.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Server, becomes, checkout, eventually, handshake, handshake_in, http, kn_usher, sample};

/// The HTTP status code and the body.
fn curl(server: &Server, path: &str, body: Option<&[u8]>) -> (u16, String) {
    let mut command = Command::new("curl");
    command.current_dir(&server.folder).args([
        "--silent",
        "--show-error",
        "--noproxy",
        "*",
        "--cacert",
        "certs/ca.crt",
    ]);
    if let Some(body) = body {
        fs::write(server.folder.path().join("body"), body).unwrap();
        command.args(["--data-binary", "@body"]);
    }
    let output =
        command.args(["--write-out", "%{http_code}", &server.url(path)]).output().expect("these tests need curl");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let (body, code) = text.split_at(text.len() - 3);
    (code.parse().unwrap(), body.into())
}

fn verdict(server: &Server, path: &str, review: &Value) -> Value {
    let (code, body) = curl(server, path, Some(review.to_string().as_bytes()));
    let mut answer: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(
        (code, &answer["apiVersion"], &answer["response"]["uid"]),
        (200, &review["apiVersion"], &review["request"]["uid"])
    );
    answer["response"].take()
}

#[test]
fn the_printed_line_gives_the_denial_in_the_readme() {
    let server = Server::start(&[], &[]);
    let line =
        eventually("the line", || server.process.log().lines().find(|line| line.contains("curl ")).map(String::from));
    std::os::unix::fs::symlink(checkout().join("samples"), server.folder.path().join("samples")).unwrap();
    let output =
        Command::new("sh").args(["-c", &line]).env("no_proxy", "*").current_dir(&server.folder).output().unwrap();
    let status = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["response"]["status"];
    assert_eq!((&status["code"], &status["reason"]), (&json!(400), &json!("BadRequest")));
    let readme = Vec::from_iter(include_str!("../../README.md").split_whitespace()).join(" ");
    assert!(readme.contains(status["message"].as_str().unwrap()), "{status}");
}

#[test]
fn mutate_patches_in_both_versions_of_the_review() {
    let server = Server::start(&[], &[]);
    for version in ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"] {
        let kind = json!({"group": "operator.knative.dev", "version": "v1beta1", "kind": "KnativeServing"});
        let mut object = json!({"metadata": {}, "spec": {"ingress": {"kourier": {"enabled": true}}, "future": 1}});
        let review = sample(json!({"apiVersion": version, "request": {"kind": kind, "object": object}}));
        let response = verdict(&server, "/mutate?timeout=3s", &review);
        assert_eq!(response["patchType"], "JSONPatch");
        let patch =
            base64::Engine::decode(&base64::prelude::BASE64_STANDARD, response["patch"].as_str().unwrap()).unwrap();
        json_patch::patch(&mut object, &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap()).unwrap();
        assert_eq!(object["spec"]["config"]["network"]["ingress-class"], "kourier.ingress.networking.knative.dev");
        assert_eq!(object["spec"]["future"], 1);
    }
}

#[test]
fn flags_and_their_variables_set_the_policy() {
    for (arguments, environment, warnings) in [
        (&["--warn-only"][..], &[][..], 1),
        (&[], &[("KN_USHER_WARN_ONLY", "true")], 1),
        (&["--rule", "visibility-public=warn"], &[], 1),
        (&[], &[("KN_USHER_RULES", "host-too-long=warn,visibility-public=off")], 0),
    ] {
        let response = verdict(&Server::start(arguments, environment), "/validate", &sample(json!({})));
        assert_eq!(
            (&response["allowed"], response["warnings"].as_array().map_or(0, Vec::len)),
            (&json!(true), warnings)
        );
    }
}

#[test]
fn bad_input_gets_its_cause_and_is_counted() {
    let server = Server::start(&[], &[]);
    for (body, code, cause) in [
        (&b"{\"kind\":"[..], 400, "not an AdmissionReview"),
        (b"\xff", 400, "not UTF-8"),
        (&vec![b' '; 9 << 20], 413, "8 MiB"),
    ] {
        let answer = curl(&server, "/validate", Some(body));
        assert!(answer.0 == code && answer.1.contains(cause), "{answer:?}");
    }
    assert_eq!(verdict(&server, "/validate", &sample(json!({"request": {"object": 7}})))["allowed"], false);
    assert_eq!(
        verdict(&server, "/validate", &sample(json!({"request": {"kind": {"kind": "Widget"}}})))["allowed"],
        true
    );
    assert_eq!(
        ["/healthz", "/readyz", "/validate", "/other"].map(|path| curl(&server, path, None).0),
        [200, 200, 405, 404]
    );
    let requests = |code| server.metric(&format!("requests_total{{endpoint=\"/validate\",code=\"{code}\"}}"));
    assert_eq!([200, 400, 413].map(requests), [2.0, 2.0, 1.0]);
}

#[test]
fn logs_and_metrics_hold_no_body() {
    let server = Server::start(&["--log-format=json", "--log-level=debug"], &[]);
    let annotations = json!({"networking.knative.dev/http-protocol": "hunter2"});
    verdict(
        &server,
        "/validate",
        &sample(json!({"request": {"name": "two\nlines", "object": {"metadata": {"annotations": annotations}}}})),
    );
    curl(&server, "/validate", Some(b"\"hunter2\""));
    let (log, metrics) = (server.process.log(), curl(&server, "/metrics", None).1);
    assert!(!log.contains("hunter2") && !metrics.contains("hunter2"));
    let denial: Value = serde_json::from_str(log.lines().find(|line| line.contains("denied")).unwrap()).unwrap();
    assert_eq!([&denial["name"], &denial["rules"]], ["two\nlines", "annotation-value,visibility-public"]);
    assert_eq!(denial["span"], json!({"name": "review", "uid": sample(json!({}))["request"]["uid"]}));
    assert_eq!(server.metric("findings_total{rule=\"visibility-public\",severity=\"error\"}"), 1.0);
    assert!(server.metric("certificate_expiry_timestamp_seconds") > jiff::Timestamp::now().as_second() as f64);
}

#[test]
fn a_mounted_certificate_is_reloaded_and_a_broken_one_ignored() {
    let [server, other] = [(); 2].map(|()| Server::start(&[], &[]));
    let [ours, theirs] = [&server, &other].map(|server| server.folder.path().join("certs"));
    let is_vouched_for_by = |folder: &std::path::Path| {
        handshake(server.port, "localhost", &fs::read(folder.join("ca.crt")).unwrap()).is_ok()
    };
    fs::copy(theirs.join("tls.crt"), ours.join("tls.crt")).unwrap();
    becomes(true, || server.process.log().contains("keeping the certificate in memory"));
    assert!(is_vouched_for_by(&ours));
    fs::copy(theirs.join("tls.key"), ours.join("tls.key")).unwrap();
    becomes(true, || is_vouched_for_by(&theirs));
}

#[test]
fn a_pair_that_is_out_of_date_never_replaces_a_valid_one() {
    let server = Server::start(&[], &[]);
    let folder = server.folder.path().join("certs");
    for (from, to, fault) in [(2001, 2002, "expired at 2002-01-01"), (2998, 2999, "is not valid before 2998-01-01")] {
        let (mut params, key) = (rcgen::CertificateParams::default(), rcgen::KeyPair::generate().unwrap());
        (params.not_before, params.not_after) = (rcgen::date_time_ymd(from, 1, 1), rcgen::date_time_ymd(to, 1, 1));
        fs::write(folder.join("tls.key"), key.serialize_pem()).unwrap();
        fs::write(folder.join("tls.crt"), params.self_signed(&key).unwrap().pem()).unwrap();
        becomes(true, || server.process.log().contains(&format!("keeping the certificate in memory: tls.crt {fault}")));
        assert_eq!(curl(&server, "/readyz", None).0, 200);
    }
}

fn drop_in(variables: &[(&str, &str)]) -> Server {
    Server::start(&[], &[&[("WEBHOOK_NAME", "webhook"), ("METRICS_PROMETHEUS_PORT", "0")], variables].concat())
}

#[test]
fn as_knatives_webhook_it_follows_the_tls_variables() {
    use rustls::version::{TLS12, TLS13};
    let agreed = |server: &Server| {
        let bundle = fs::read(server.folder.path().join("certs/ca.crt")).unwrap();
        [&TLS12, &TLS13].map(|version| {
            let Ok(stream) = handshake_in(&[version], server.port, "localhost", &bundle) else { return String::new() };
            let (suite, group) = (stream.conn.negotiated_cipher_suite(), stream.conn.negotiated_key_exchange_group());
            format!("{:?} {:?}", suite.unwrap().suite(), group.unwrap().name())
        })
    };
    let offers = |server: Server| agreed(&server).map(|agreed| !agreed.is_empty());
    let from_1_2 = ("WEBHOOK_TLS_MIN_VERSION", "1.2");
    assert_eq!(
        [Server::start(&[], &[]), drop_in(&[]), drop_in(&[from_1_2])].map(offers),
        [[true; 2], [false, true], [true; 2]]
    );
    let narrow = drop_in(&[
        from_1_2,
        ("WEBHOOK_TLS_MAX_VERSION", "1.2"),
        (
            "WEBHOOK_TLS_CIPHER_SUITES",
            "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
        ),
        ("WEBHOOK_TLS_CURVE_PREFERENCES", "X25519MLKEM768,P-384"),
    ]);
    assert_eq!(agreed(&narrow), ["TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 secp384r1", ""]);

    for (name, value) in [
        ("WEBHOOK_TLS_MIN_VERSION", "1.1"),
        ("WEBHOOK_TLS_MAX_VERSION", "1.2"),
        ("WEBHOOK_TLS_CURVE_PREFERENCES", "P-521"),
        ("WEBHOOK_DISABLE_NAMESPACE_OWNERSHIP", "yes"),
    ] {
        let environment = [("WEBHOOK_NAME", "webhook"), (name, value)];
        let output = kn_usher().arg("serve").current_dir(&narrow.folder).envs(environment).output().unwrap();
        assert!(output.status.code() == Some(2) && String::from_utf8(output.stderr).unwrap().contains(name), "{name}");
    }
}

#[test]
fn as_knatives_webhook_it_serves_metrics_alone_over_http() {
    let server = drop_in(&[]);
    let log = server.process.log();
    let address = log.split_once("serving metrics over HTTP address=").unwrap().1.lines().next().unwrap();
    let get = |path| http().get(format!("http://{address}{path}")).call().unwrap();
    assert!(get("/metrics").body_mut().read_to_string().unwrap().contains("kn_usher_requests_total"));
    assert_eq!(get("/validate").status(), 404);
    for hindrance in
        [("METRICS_PROMETHEUS_PORT", address.split_once(':').unwrap().1), ("METRICS_PROMETHEUS_TLS_CERT", "a.crt")]
    {
        let server = drop_in(&[hindrance]);
        assert!(server.process.log().contains("metrics are on the HTTPS port alone") && server.answers().is_ok());
    }
}

#[test]
fn while_it_waits_for_the_api_server_the_kubelets_probe_breaks_off() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = json!({
        "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": format!("http://{}", silent.local_addr().unwrap())}}],
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, kubeconfig.to_string()).unwrap();
    let probe = |server: &Server, path| {
        let mut answer = http().get(server.url(path)).header("User-Agent", "kube-probe/1.34").call().unwrap();
        (answer.status().as_u16(), answer.body_mut().read_to_string().is_ok())
    };
    let waiting = drop_in(&[("KN_USHER_KUBECONFIG", file.path().to_str().unwrap())]);
    assert_eq!(
        [probe(&waiting, "/"), probe(&waiting, "/readyz"), probe(&drop_in(&[]), "/")],
        [(503, false), (503, true), (200, true)]
    );
    assert!(waiting.get("/").1.contains("not listed yet"));
    waiting.process.signal("TERM");
    becomes((503, true), || probe(&waiting, "/"));
}

#[test]
fn after_sigterm_it_is_unready_but_answers() {
    let server = Server::start(&[], &[]);
    server.process.signal("TERM");
    becomes((503, "shutting down\n".to_owned()), || curl(&server, "/readyz", None));
    assert_eq!(verdict(&server, "/validate", &sample(json!({})))["allowed"], false);
    server.stop();
}

#[test]
fn a_wrong_call_names_the_cause() {
    for (flags, cause) in [
        ("--rule=visibility-publik=off", "Did you mean visibility-public?"),
        ("--reconcilers=labeler", "Give --kubeconfig"),
        ("--config=absent.yaml", "absent.yaml"),
        ("--default-ingress-class=kourier", "kourier.ingress.networking.knative.dev"),
    ] {
        let output = kn_usher().args(["serve", flags]).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && said.contains(cause), "{said}");
    }
}

#[test]
fn a_release_outside_the_range_is_a_warning_and_no_version_a_wrong_call() {
    let server = Server::start(&["--knative-version", "v1.12.4"], &[]);
    let warnings = |path| verdict(&server, path, &sample(json!({})))["warnings"].to_string();
    let warning = "this is 1.12 (from --knative-version). It applies the rules of 1.18";
    assert!(warnings("/resource-validation").contains(warning));
    assert!(!warnings("/validate").contains(warning) && !warnings("/defaulting").contains(warning));

    let output = crate::support::kn_usher().args(["serve", "--knative-version", "latest"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("from 1.18 to 1.23"));
}

#[test]
fn a_waiver_and_a_denial_leave_a_trace() {
    let server = Server::start(&[], &[]);
    let waiving = |ids: &str| {
        let object = json!({"metadata": {"annotations": {"kn-usher.io/allow": ids}}});
        verdict(&server, "/validate", &sample(json!({"request": {"object": object, "userInfo": {"username": "ada"}}})))
    };
    let used = waiving("host-too-long, visibility-public");
    assert_eq!((&used["allowed"], &used["auditAnnotations"]), (&json!(true), &json!({"waived": "visibility-public"})));
    let unused = waiving("host-too-long");
    assert_eq!((&unused["allowed"], &unused["auditAnnotations"]), (&json!(false), &Value::Null));
    assert_eq!([server.metric("waivers_total{rule=\"visibility-public\"}"), server.metric("waivers_total")], [1.0; 2]);
    becomes(true, || server.process.log().contains(r#"rules="visibility-public" user="ada""#));
}

#[test]
fn a_review_that_changes_lanes_gets_its_whole_verdict_once() {
    let server = Server::start(&[], &[]);
    let keys = Value::from_iter((0..500).map(|index| (format!("{index}.knative.dev/initial-scale"), "1")));
    let review = sample(json!({"request": {"object": {"metadata": {"annotations": keys}}}}));
    assert_eq!(verdict(&server, "/validate", &review)["allowed"], false);
    assert_eq!(server.metric("findings_total{rule=\"visibility-public\""), 1.0);
    assert_eq!(server.metric("findings_total{rule=\"annotation-unknown\""), 500.0);
}
