//! Pins what users read. After a change that is meant, run `INSTA_UPDATE=always cargo test --test offline snapshots`.

use crate::support::{checkout, kn_usher};
use insta::assert_snapshot;
use serde_json::Value;

fn output(arguments: &[&str], input: &str) -> String {
    let mut command = assert_cmd::Command::from_std(kn_usher());
    let output = command.current_dir(checkout()).args(arguments).write_stdin(input).output().unwrap();
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap().replace(env!("CARGO_PKG_VERSION"), "VERSION")
}

fn rules() -> Vec<Value> {
    serde_json::from_str(&output(&["rules", "--format=json"], "")).unwrap()
}

#[test]
fn each_rules_example() {
    let said = rules().into_iter().map(|rule| {
        let (id, example) = (rule["id"].as_str().unwrap(), rule["example"]["bad"].as_str().unwrap());
        let level = if id == "configuration-in-use" || id == "insecure-defaults" { "warn" } else { "off" };
        let levels = format!("--rule=insecure-defaults={level},configuration-in-use={level}");
        format!("# {id}\n{}", output(&["check", "--namespace=shop", &levels, "-"], example))
    });
    assert_snapshot!(Vec::from_iter(said).join("\n"));
}

#[test]
fn each_format_of_check() {
    let examples =
        rules().into_iter().filter(|rule| rule["id"] == "visibility-public" || rule["id"] == "version-invalid");
    let input = Vec::from_iter(examples.map(|rule| rule["example"]["bad"].as_str().unwrap().to_owned())).join("---\n");
    for format in ["text", "json", "sarif", "github"] {
        assert_snapshot!(format, output(&["check", "--format", format, "--stdin-filename=shop.yaml", "-"], &input));
    }
    assert_snapshot!("diff", output(&["check", "--diff", "--stdin-filename=shop.yaml", "-"], &input));
}

#[test]
fn each_format_of_explain() {
    for format in ["text", "json"] {
        let said = output(&["explain", "cart", "--from=tests/support/crashing.yaml", "--format", format], "");
        assert_snapshot!(format!("explain_{format}"), said);
    }
}
