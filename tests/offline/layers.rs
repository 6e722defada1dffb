//! Holds the source to the architecture that `src/lib.rs` declares.

use std::fs;
use std::path::Path;

/// What the core must not know: the runtime, the client, the server, files, the environment and the clock.
const IMPURE: [&str; 11] = [
    "tokio::",
    "kube::",
    "axum::",
    "hyper::",
    "tracing::",
    "std::fs",
    "std::net::Tcp",
    "std::env",
    "::now()",
    "fastrand::",
    "println!",
];

fn modules(declarations: &str) -> Vec<&str> {
    declarations.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect()
}

/// Each file of a module, with its text.
fn sources(module: &str) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
    let files = files.into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().display().to_string(), fs::read_to_string(file.path()).unwrap())).collect()
}

fn core_and_shell() -> (Vec<&'static str>, Vec<&'static str>) {
    let (layers, _) = include_str!("../../src/lib.rs").split_once("#[cfg(test)]").unwrap();
    let (core, shell) = layers.split_once("// The shell.").unwrap();
    (modules(core), modules(shell))
}

#[test]
fn the_core_is_pure() {
    let (core, _) = core_and_shell();
    assert!(core.contains(&"rules") && core.contains(&"controllers"));
    for (file, text) in core.into_iter().chain(["webhook/review"]).flat_map(sources) {
        assert_eq!(IMPURE.iter().find(|name| text.contains(**name)), None, "in {file}");
    }
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let layers = <[_; 2]>::from(core_and_shell()).concat();
    for (depth, layer) in layers.iter().enumerate() {
        for (file, text) in sources(layer) {
            let groups = text.split("crate::{").skip(1).flat_map(|rest| rest.split('}').next().unwrap().split(','));
            let paths = text.split("crate::").skip(1).chain(groups);
            let mut imported =
                paths.map(|path| path.trim().split(|letter: char| !letter.is_alphabetic()).next().unwrap());
            assert_eq!(imported.find(|module| layers[depth + 1..].contains(module)), None, "in {file}");
        }
    }
}
