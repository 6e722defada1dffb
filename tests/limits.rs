//! The server's limits.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod support;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use support::{Server, Tls, becomes, handshake, sample, without_a_failure};

/// That of Knative's own Deployment, which is below ours.
const POD_LIMIT: u64 = 500 << 20;

fn connect(server: &Server) -> Tls {
    handshake(server.port, "localhost", &fs::read(server.folder.path().join("certs/ca.crt")).unwrap()).unwrap()
}

fn with_containers(containers: Value) -> String {
    sample(json!({"request": {"object": {"spec": {"template": {"spec": {"containers": containers}}}}}})).to_string()
}

fn denial(server: &Server, path: &str, review: &str) -> String {
    let answer: Value = serde_json::from_str(&server.post(path, review).unwrap().1).unwrap();
    answer["response"]["status"]["message"].as_str().unwrap().into()
}

#[test]
fn fifty_thousand_faults_make_a_short_message() {
    let variables = vec![json!({"name": "K_SERVICE"}); 50_000];
    let review = with_containers(json!([{"image": "example.com/app", "env": variables}]));
    let message = denial(&Server::start(&[], &[]), "/resource-validation", &review);
    assert!(message.len() < 64 * 1024 && message.contains("env[0]") && message.contains(" more"), "{}", message.len());
}

#[test]
fn too_deep_or_too_wide_an_object_is_denied() {
    let server = Server::start(&[], &[]);
    for (value, cause) in [
        ("[".repeat(100_000) + &"]".repeat(100_000), "recursion limit"),
        (json!(vec![0; 250_001]).to_string(), "250000"),
        (json!(vec![json!({}); 100_001]).to_string(), "100000 maps"),
    ] {
        let message = denial(&server, "/defaulting", &with_containers(json!("here")).replace("\"here\"", &value));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_refusal_is_short_whatever_it_quotes() {
    let review = json!({"apiVersion": "é".repeat(1 << 20)}).to_string();
    let (code, cause) = Server::start(&[], &[]).post("/validate", review).unwrap();
    assert!(code == 400 && cause.len() <= 1025 && cause.contains("not an AdmissionReview"), "{code} {cause:.2000}");
}

#[test]
fn stalled_clients_are_dropped_and_hold_up_nobody() {
    let server = Server::start(&[], &[]);
    let (mut silent, mut stalled) = (TcpStream::connect(("127.0.0.1", server.port)).unwrap(), connect(&server));
    silent.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stalled.write_all(b"POST /validate HTTP/1.1\r\nContent-Length: 999\r\n\r\n{").unwrap();
    without_a_failure(
        || server.answers(),
        || {
            let mut status = [0; 12];
            stalled.read_exact(&mut status).unwrap();
            assert_eq!((&status, silent.read(&mut [0]).unwrap()), (b"HTTP/1.1 408", 0));
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn connections_past_the_limit_wait_their_turn() {
    rlimit::increase_nofile_limit(4096).unwrap();
    let server = Server::start(&[], &[]);
    let descriptors = || fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count();
    let (at_rest, mut open) = (descriptors(), Vec::from_iter((0..1024).map(|_| connect(&server))));
    thread::scope(|scope| {
        let waiting = scope.spawn(|| server.answers());
        thread::sleep(Duration::from_millis(500));
        assert_eq!((waiting.is_finished(), descriptors()), (false, at_rest + 1024));
        open.pop();
        waiting.join().unwrap().unwrap();
    });
    drop(open);
    becomes(at_rest, descriptors);
}

fn conversion_of(objects: Value) -> String {
    let request = json!({"uid": "1", "desiredAPIVersion": "serving.knative.dev/v1beta1", "objects": objects});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": request}).to_string()
}

fn mapping(spec: Value) -> Value {
    json!({"apiVersion": "serving.knative.dev/v1alpha1", "kind": "DomainMapping", "spec": {"x": spec}})
}

fn conversion_of_mebibytes(count: usize) -> String {
    conversion_of(json!(vec![mapping("x".repeat(1 << 20).into()); count]))
}

#[test]
fn an_answer_that_is_never_read_gives_its_room_back() {
    let server = Server::start(&[], &[]);
    let (review, mut deaf) = (conversion_of_mebibytes(40), connect(&server));
    write!(deaf, "POST /convert HTTP/1.1\r\nContent-Length: {}\r\n\r\n{review}", review.len()).unwrap();
    deaf.flush().unwrap();
    let large_review = with_containers(json!([{"args": ["x".repeat(1 << 20)]}]));
    assert_eq!(server.post("/validate", large_review).unwrap().0, 200);
    becomes(Ok(200), || server.post("/convert", &review).map(|(code, _)| code));
    let mut answer = Vec::new();
    assert!(deaf.read_to_end(&mut answer).is_err() && answer.len() < 40 << 20);
}

#[cfg(target_os = "linux")]
#[test]
fn large_bodies_at_once_stay_inside_the_pods_memory() {
    let near_misses: Value = (0..20_000).map(|index| (format!("{index}.knative.dev/min-scale"), "1")).collect();
    let long_arguments = with_containers(json!([{"image": "example.com/app", "args": vec!["x".repeat(8000); 1000]}]));
    let annotated = sample(json!({"request": {"object": {"metadata": {"annotations": near_misses}}}})).to_string();
    // Quoted, each of these takes six bytes.
    let unprintable = |mebibytes: usize| json!("\x7f".repeat(mebibytes << 20));
    let with_targets =
        |count| sample(json!({"request": {"object": {"spec": {"traffic": vec![json!({}); count]}}}})).to_string();
    // Whether this changes the spec shows only once both objects are respelt and given their defaults.
    let with_maps = |target| json!({"spec": {"Traffic": [target], "x": vec![json!({"a": 0}); 99_000]}});
    let request =
        json!({"operation": "UPDATE", "object": with_maps(json!({})), "oldObject": with_maps(json!({"percent": 1}))});
    let floods = [
        (4, "/defaulting", sample(json!({"request": request})).to_string(), r#""allowed":true"#),
        (4, "/defaulting", with_targets(24_000), r#""allowed":true"#),
        (4, "/defaulting", with_targets(99_000), "defaults"),
        (80, "/defaulting", long_arguments, r#""allowed":true"#),
        (2, "/validate", annotated, r#""uid""#),
        (8, "/validate", json!({"request": unprintable(7)}).to_string(), "invalid type: string"),
        (8, "/convert", conversion_of(json!([mapping(json!(vec![json!({"a": 0}); 49_000]))])), "Success"),
        (2, "/convert", conversion_of_mebibytes(63), "Success"),
        (2, "/convert", conversion_of(json!([mapping("x".repeat(63 << 20).into())])), "larger than 8 MiB"),
        (2, "/convert", conversion_of(unprintable(63)), "invalid type: string"),
    ];
    for (clients, path, body, expected) in floods {
        let server = Server::start(&[], &[]);
        // Past this, an allocation fails and the server dies.
        rlimit::prlimit(server.process.id().cast_signed(), rlimit::Resource::DATA, Some((POD_LIMIT, POD_LIMIT)), None)
            .unwrap();
        let flood = || {
            thread::scope(|scope| {
                let clients = Vec::from_iter((0..clients).map(|_| scope.spawn(|| server.post(path, &body))));
                Vec::from_iter(clients.into_iter().map(|client| client.join().unwrap()))
            })
        };
        // On a slow machine those at the back of the queue are turned away, perhaps while they still send.
        let answers = without_a_failure(|| server.answers(), flood);
        let starts =
            Vec::from_iter(answers.iter().map(|answer| answer.as_ref().map(|(_, text)| format!("{text:.300}"))));
        assert!(starts.iter().flatten().any(|start| start.contains(expected)), "{path}, {expected}: {starts:?}");
        let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
        let peak: u64 = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
        assert!(peak * 1024 < POD_LIMIT, "{path}, {expected}: {peak} KiB");
    }
}
