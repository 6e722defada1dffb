//! Times `kn-usher check` on inputs of doubling size. With linear time, the last column is level.
//!
//! `cargo bench --bench check`

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

const SIZES: [usize; 4] = [5_000, 10_000, 20_000, 40_000];

/// The fastest counts, since other load only ever adds time.
const RUNS: usize = 3;

fn service(index: usize, max_scale: &str) -> String {
    format!(
        "---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: service-{index}
  namespace: team-{team}
  labels:
    app.kubernetes.io/name: service-{index}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: \"{max_scale}\"
    spec:
      containers:
        - image: registry.example.com/team/service:1.{index}
          ports:
            - containerPort: 8080
          env:
            - name: TARGET
              value: world # a comment
          resources:
            requests: {{cpu: 100m, memory: 128Mi}}
          readinessProbe:
            httpGet:
              path: /ready
",
        team = index % 50
    )
}

fn valid(count: usize) -> String {
    (0..count).map(|index| service(index, "10")).collect()
}

fn faulty(count: usize) -> String {
    (0..count).map(|index| service(index, "many")).collect()
}

/// One document on one line, with a finding in every item: the worst case for finding lines and columns.
fn minified_list(count: usize) -> String {
    let route = |index: usize| {
        let (metadata, spec) = (json!({"name": format!("route-{index}")}), json!({"trafic": []}));
        json!({"apiVersion": "serving.knative.dev/v1", "kind": "Route", "metadata": metadata, "spec": spec})
    };
    json!({"apiVersion": "v1", "kind": "List", "items": (0..count).map(route).collect::<Value>()}).to_string()
}

fn time(input: &str, exit_code: i32) -> Result<Duration> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, input)?;
    let mut fastest = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        let status = Command::new(env!("CARGO_BIN_EXE_kn-usher"))
            .arg("check")
            .arg(file.path())
            .stdout(Stdio::null())
            .status()?;
        fastest = fastest.min(start.elapsed());
        ensure!(status.code() == Some(exit_code), "check ended with {status}");
    }
    Ok(fastest)
}

fn measure(name: &str, input: fn(usize) -> String, exit_code: i32) -> Result<()> {
    for count in SIZES {
        let seconds = time(&input(count), exit_code)?.as_secs_f64();
        println!("{name:<24} {count:>8} {seconds:>8.3} {:>12.1}", seconds * 1e6 / count as f64);
    }
    Ok(())
}

fn main() -> Result<()> {
    println!("{:<24} {:>8} {:>8} {:>12}", "input", "objects", "seconds", "µs an object");
    measure("valid Services", valid, 0)?;
    measure("an error in each", faulty, 1)?;
    measure("one-line List, all bad", minified_list, 1)
}
