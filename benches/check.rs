//! Times `kn-usher check` on inputs of doubling size, where linear time makes the last column level, and in a large
//! repository, beside the time that it takes only to list and read the files. Also times it beside
//! the builds alone of 50 kustomizations, and `plan` beside it.
//!
//! `cargo bench --bench check [-- WORD]`, where WORD chooses inputs by name.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};

const SIZES: [usize; 4] = [5_000, 10_000, 20_000, 40_000];

const UNRELATED_FILES: usize = 50_000;
const SERVICE_FILES: usize = 100;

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

/// A Service, a DomainMapping for it, and a Route to its Configuration: each is looked up in the others.
fn related(count: usize) -> String {
    let trio = |index: usize| {
        let team = index % 50;
        service(index, "10")
            + &format!(
                "---
apiVersion: serving.knative.dev/v1beta1
kind: DomainMapping
metadata: {{name: service-{index}.example.org, namespace: team-{team}}}
spec:
  ref: {{apiVersion: serving.knative.dev/v1, kind: Service, name: service-{index}}}
---
apiVersion: serving.knative.dev/v1
kind: Route
metadata: {{name: route-{index}, namespace: team-{team}}}
spec:
  traffic: [{{configurationName: service-{index}, percent: 100}}]
"
            )
    };
    (0..count).map(trio).collect()
}

/// One document on one line, with a finding in every item: the worst case for finding lines and columns.
fn minified_list(count: usize) -> String {
    let route = |index: usize| {
        let (metadata, spec) = (json!({"name": format!("route-{index}")}), json!({"trafic": []}));
        json!({"apiVersion": "serving.knative.dev/v1", "kind": "Route", "metadata": metadata, "spec": spec})
    };
    json!({"apiVersion": "v1", "kind": "List", "items": (0..count).map(route).collect::<Value>()}).to_string()
}

fn fastest(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut fastest = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        run()?;
        fastest = fastest.min(start.elapsed());
    }
    Ok(fastest.as_secs_f64())
}

fn check(path: &Path, exit_code: i32) -> Result<()> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kn-usher"));
    let status = command.args(["check", "--fail-on-empty"]).arg(path).stdout(Stdio::null()).status()?;
    ensure!(status.code() == Some(exit_code), "check ended with {status}");
    Ok(())
}

fn print_row(name: &str, count: usize, seconds: f64) {
    println!("{name:<32} {count:>8} {seconds:>8.3} {:>8.1}", seconds * 1e6 / count as f64);
}

fn measure(name: &str, input: fn(usize) -> String, exit_code: i32) -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    for count in SIZES {
        fs::write(&file, input(count))?;
        print_row(name, count, fastest(|| check(file.path(), exit_code))?);
    }
    Ok(())
}

/// Three in four have a manifest's extension, and so must be read.
fn unrelated(index: usize) -> (&'static str, String) {
    let lines = |line: &str| String::from_iter((0..40).map(|number| line.replace('#', &number.to_string())));
    match index % 4 {
        0 => ("ts", lines("export const value# = compute(#);\n")),
        1 => ("json", format!("{{\n{}  \"private\": true\n}}\n", lines("  \"package-#\": \"^1.#.0\",\n"))),
        2 => (
            "yaml",
            format!("apiVersion: batch/v1\nkind: CronJob\nmetadata:\n  labels:\n{}", lines("    key-#: value\n")),
        ),
        _ => ("yml", format!("steps:\n{}", lines("  - run: make target-#\n"))),
    }
}

fn list_and_read(folder: &Path) -> Result<()> {
    let mut files = walkdir::WalkDir::new(folder).into_iter().collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| {
        file.path().extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it == *known))
    });
    Ok(files.par_iter().try_for_each(|file| fs::read(file.path()).map(drop))?)
}

fn measure_repository() -> Result<()> {
    let (root, count) = (tempfile::tempdir()?, UNRELATED_FILES + SERVICE_FILES);
    fs::write(root.path().join(".gitignore"), "node_modules/\n*.log\n/dist\n")?;
    let services = (0..SERVICE_FILES).map(|index| ("yaml", service(index, "10")));
    for (index, (extension, text)) in (0..UNRELATED_FILES).map(unrelated).chain(services).enumerate() {
        let folder = root.path().join(format!("team-{}/part-{}", index % 50, index % 2_000));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{index}.{extension}")), text)?;
    }
    print_row("repository", count, fastest(|| check(root.path(), 0))?);
    print_row("repository, only listed and read", count, fastest(|| list_and_read(root.path()))?);
    Ok(())
}

/// Needs kustomize on `PATH`.
fn measure_kustomizations() -> Result<()> {
    const COUNT: usize = 50;
    let root = tempfile::tempdir()?;
    let folders = Vec::from_iter((0..COUNT).map(|index| root.path().join(format!("app-{index}"))));
    for (index, folder) in folders.iter().enumerate() {
        fs::create_dir(folder)?;
        fs::write(folder.join("services.yaml"), related(3))?;
        fs::write(folder.join("kustomization.yaml"), format!("resources: [services.yaml]\nnamespace: app-{index}"))?;
    }
    let build = |folder| {
        let status = Command::new("kustomize").arg("build").arg(folder).stdout(Stdio::null()).status()?;
        ensure!(status.success(), "kustomize ended with {status}");
        Ok(())
    };
    print_row("kustomizations", COUNT, fastest(|| check(root.path(), 0))?);
    print_row("kustomizations, only built", COUNT, fastest(|| folders.par_iter().try_for_each(build))?);
    Ok(())
}

/// Every Service has a new image, and a new host by one edit of config-domain.
fn measure_plan() -> Result<()> {
    const COUNT: usize = 10_000;
    let root = tempfile::tempdir()?;
    let [before, after] = ["before.yaml", "after.yaml"].map(|name| root.path().join(name));
    let domains = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: config-domain}\ndata: {example.com: ''}\n";
    let text = domains.to_owned() + &valid(COUNT);
    fs::write(&before, &text)?;
    fs::write(&after, text.replace("example.com", "example.org"))?;
    let plan = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kn-usher"));
        let status = command.arg("plan").arg(&after).arg("--before").arg(&before).stdout(Stdio::null()).status()?;
        ensure!(status.code() == Some(1), "plan ended with {status}");
        Ok(())
    };
    print_row("plan", COUNT, fastest(plan)?);
    print_row("plan, only checked", COUNT, fastest(|| check(&after, 0))?);
    Ok(())
}

fn main() -> Result<()> {
    let word = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("{:<32} {:>8} {:>8} {:>8}", "input", "count", "seconds", "µs each");
    let inputs = [
        ("valid Services", valid as fn(usize) -> String, 0),
        ("with a mapping and a Route each", related, 0),
        ("an error in each", faulty, 1),
        ("one-line List, all bad", minified_list, 1),
    ];
    for (name, input, exit_code) in inputs.into_iter().filter(|(name, ..)| name.contains(&word)) {
        measure(name, input, exit_code)?;
    }
    let others = [
        ("repository", measure_repository as fn() -> _),
        ("kustomizations", measure_kustomizations),
        ("plan", measure_plan),
    ];
    others.into_iter().filter(|(name, _)| name.contains(&word)).try_for_each(|(_, measure)| measure())
}
