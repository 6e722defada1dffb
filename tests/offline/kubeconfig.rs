//! How a command finds its cluster. A listener on loopback stands where the API server would.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::{fs, thread};

use tempfile::TempDir;

const SECRET: &str = "hunter2";

/// Answers 503 to everything. Gives its address, and the head of each request.
fn unavailable_server() -> (String, Receiver<String>) {
    let (listener, (sender, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            sender.send(Vec::from_iter(head).join("\n")).ok();
            stream.write_all(b"HTTP/1.1 503 Busy\r\nContent-Length: 4\r\nConnection: close\r\n\r\nbusy").ok();
        }
    });
    (address, heads)
}

fn kubeconfig(cluster: &str, user: &str) -> String {
    format!(
        "current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n\
         clusters: [{{name: a, cluster: {{{cluster}}}}}]\nusers: [{{name: a, user: {{{user}}}}}]\n"
    )
}

/// What a command says as it fails, with `text` in the file `config`.
#[track_caller]
fn failure(command: &[&str], list: &str, text: impl AsRef<[u8]>) -> String {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("config"), text).unwrap();
    fs::write(folder.path().join("blank"), "kind: Config\ncurrent-context: ''\nclusters: null").unwrap();
    let output =
        crate::support::kn_usher().args(command).current_dir(&folder).env("KUBECONFIG", list).output().unwrap();
    let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(output.status.code() == Some(2) && !said.contains(SECRET), "{said}");
    said
}

#[test]
fn what_kubectl_takes_reaches_the_server() {
    let (address, heads) = unavailable_server();
    let plain = kubeconfig(&format!("server: 'http://{address}'"), "");
    let blanks = "client-certificate: '', client-key-data: '', token: '', tokenFile: ''";
    for (list, text) in [
        ("absent:config", plain.clone().into_bytes()),
        (":blank:config:", plain.clone().into_bytes()),
        ("config", format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("config", kubeconfig(&format!("server: '{address}'"), &format!("token: {SECRET}")).into_bytes()),
        ("config", kubeconfig(&format!("server: '{address}', certificate-authority: ''"), blanks).into_bytes()),
    ] {
        let said = failure(&["clear-conditions"], list, text);
        let heads = Vec::from_iter(heads.try_iter()).concat();
        assert!(heads.starts_with("GET /apis/") && !heads.contains(SECRET), "{list}: {said}");
    }
}

#[test]
fn every_command_gives_up_on_an_unavailable_server() {
    let (address, heads) = unavailable_server();
    for command in [&["explain", "cart"][..], &["audit"], &["ensure"], &["clean-up"], &["clear-conditions"]] {
        let said = failure(command, "config", kubeconfig(&format!("server: 'http://{address}'"), ""));
        let mut calls = Vec::from_iter(heads.try_iter());
        let count = calls.len();
        calls.dedup();
        assert!(said.contains("busy") && count > 0 && calls.len() == count, "{command:?}, {count} calls: {said}");
    }
}

#[test]
fn an_unusable_kubeconfig_is_an_error_that_quotes_none_of_it() {
    let server = format!("server: 'https://{}', insecure-skip-tls-verify: true", unavailable_server().0);
    let with_user = |user: &str| kubeconfig(&server, &user.replace("SECRET", SECRET)).into_bytes();
    let with_cluster = |cluster: &str| kubeconfig(&cluster.replace("SECRET", SECRET), "").into_bytes();
    let plugin = |command| format!("exec: {{apiVersion: a/v1, command: {command}, args: [-c, 'echo SECRET; exit $0', ");
    for (text, cause) in [
        (with_user("token: SECRET, ["), "at line 4"),
        (with_user("as-groups: SECRET"), "at line 4"),
        (with_user(r#"token: "SECRET\n""#), "line break"),
        (with_user(&(plugin("/bin/sh") + "'1']}")), "exec plugin failed"),
        (with_user(&(plugin("/bin/sh") + "'0']}")), "no ExecCredential"),
        (with_cluster("server: 'https://me:SECRET@a b'"), "neither a URL"),
        (with_cluster("server: ''"), "has no server"),
        (with_cluster(&format!("{server}, certificate-authority-data: SECRET")), "not base64"),
        (with_cluster(&format!("{server}, proxy-url: 'ftp://me:SECRET@127.0.0.1:1'")), "proxy's address"),
        (b"\xff\xfea".into(), "YAML is broken"),
        (b"".into(), "no current context"),
    ] {
        let said = failure(&["audit"], "config", text);
        assert!(said.contains(cause) && !said.contains("found no cluster"), "{cause}: {said}");
    }
    assert!(failure(&["audit"], "absent", "").contains("KUBECONFIG names no file that exists: absent"));
}
