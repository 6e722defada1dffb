//! The server's limits.

#[allow(dead_code, reason = "the benchmark prints the names")]
#[path = "../../benches/flood/bodies.rs"]
mod bodies;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::{Server, Tls, becomes, handshake, sample, without_a_failure};

/// Over an idle server, whose size depends on the build. A release build with no cluster idles at 9 MiB.
const MAX_GROWTH_MEBIBYTES: f64 = 190.0;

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
    // It is in the kernel's backlog now, so a server that would take it has heard of it before these requests.
    let waiting = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
    for connection in &mut open[..20] {
        connection.write_all(b"GET /healthz HTTP/1.1\r\n\r\n").unwrap();
        connection.read_exact(&mut [0; 12]).unwrap();
    }
    assert_eq!(descriptors(), at_rest + 1024);
    drop((waiting, open.pop()));
    server.answers().unwrap();
    drop(open);
    becomes(at_rest, descriptors);
}

#[test]
fn a_client_that_leaves_is_counted() {
    let server = Server::start(&[], &[]);
    let review = bodies::conversion_of_mebibytes(8);
    for (sent, count) in [(&review[..9], 1.0), (&review, 2.0)] {
        let mut leaving = connect(&server);
        write!(leaving, "POST /convert HTTP/1.1\r\nContent-Length: {}\r\n\r\n{sent}", review.len()).unwrap();
        leaving.flush().unwrap();
        leaving.sock.shutdown(std::net::Shutdown::Write).unwrap();
        becomes(count, || server.metric("requests_total{endpoint=\"/convert\",code=\"499\"}"));
    }
}

#[test]
fn a_body_of_unknown_length_is_read_whole() {
    let server = Server::start(&[], &[]);
    for review in [0, 1].map(bodies::conversion_of_mebibytes) {
        let answer = crate::support::http()
            .post(server.url("/convert"))
            .send(ureq::SendBody::from_reader(&mut review.as_bytes()));
        let answer = answer.unwrap().body_mut().read_to_string().unwrap();
        assert_eq!((200, answer), server.post("/convert", review).unwrap());
    }
}

#[test]
fn an_answer_that_is_never_read_gives_its_room_back() {
    let server = Server::start(&[], &[]);
    let (review, mut deaf) = (bodies::conversion_of_mebibytes(26), connect(&server));
    write!(deaf, "POST /convert HTTP/1.1\r\nContent-Length: {}\r\n\r\n{review}", review.len()).unwrap();
    deaf.flush().unwrap();
    deaf.read_exact(&mut [0]).unwrap();
    let large_review = with_containers(json!([{"args": ["x".repeat(1 << 20)]}]));
    assert_eq!(server.post("/validate", large_review).unwrap().0, 200);
    becomes(Ok(200), || server.post("/convert", &review).map(|(code, _)| code));
    let mut answer = Vec::new();
    assert!(deaf.read_to_end(&mut answer).is_err() && answer.len() < 26 << 20);
}

#[cfg(target_os = "linux")]
#[test]
fn the_worst_bodies_stay_under_the_ceiling_of_memory() {
    let (server, bodies) = (Server::start(&[], &[]), bodies::all());
    let idle = server.process.mebibytes("VmRSS");
    let send = |body: &bodies::Body| server.post(body.path, &body.json).map(|(_, text)| format!("{text:.300}"));
    let flood = || {
        for body in &bodies {
            let start = send(body).unwrap();
            assert!(start.contains(body.expected), "{}: {start}", body.name);
        }
        // On a slow machine those at the back of the queue are turned away, perhaps while they still send.
        thread::scope(|scope| {
            bodies.iter().rev().cycle().take(2 * bodies.len()).for_each(|body| drop(scope.spawn(|| send(body))))
        });
    };
    without_a_failure(|| server.answers(), flood);
    let peak = server.process.mebibytes("VmHWM");
    assert!(peak - idle < MAX_GROWTH_MEBIBYTES, "from {idle} to {peak} MiB");
}
