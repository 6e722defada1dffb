//! The Helm chart in `deploy/chart`.

mod lifecycle;
mod rendering;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::harness::tool;
use crate::support::checkout;

pub fn chart() -> String {
    checkout().join("deploy/chart").to_str().unwrap().into()
}

/// Cut off from the settings, plugins and cluster of whoever runs the tests.
pub fn helm(home: &Path) -> Command {
    let mut command = tool("helm");
    command.env_clear().env("HOME", home);
    command
}

/// Its output, or its errors if it failed.
pub fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn variables(pod_template: &Value) -> Vec<(&str, &str)> {
    let variables = pod_template["spec"]["containers"][0]["env"].as_array().unwrap().iter();
    variables.map(|variable| (variable["name"].as_str().unwrap(), variable["value"].as_str().unwrap())).collect()
}
