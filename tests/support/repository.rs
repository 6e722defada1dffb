//! A folder of files to run the real binary in.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

/// The folder, and the `PATH` of the commands that run in it.
pub struct Repository(pub tempfile::TempDir, OsString);

impl Repository {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let repository = Self(tempfile::tempdir().unwrap(), OsString::new());
        files.iter().for_each(|(path, text)| repository.write(path, text));
        repository
    }

    /// Puts those programs on its `PATH`, which is otherwise empty.
    pub fn with_programs(self, programs: impl IntoIterator<Item = std::process::Command>) -> Self {
        let folders = programs.into_iter().map(|it| Path::new(it.get_program()).parent().unwrap().to_owned());
        Self(self.0, env::join_paths(folders).unwrap())
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.0.path().join(path).parent().unwrap()).unwrap();
        fs::write(self.0.path().join(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    pub fn command(&self, folder: &str, line: &str) -> Command {
        let mut command = cargo_bin_cmd!("kn-usher");
        command.current_dir(self.0.path().join(folder)).args(line.split_whitespace()).env_remove("INGRESS_CLASS");
        command.env("PATH", &self.1);
        command
    }

    /// The exit code, and both outputs.
    pub fn run(&self, line: &str) -> (i32, String) {
        let output = self.command("", line).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    pub fn report(&self, folder: &str, flags: &str) -> Value {
        let output = self.command(folder, &format!("check --format json {flags}")).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    /// Each as `file rule`.
    pub fn findings(&self, folder: &str, flags: &str) -> Vec<String> {
        let brief = |it: &Value| format!("{} {}", it["file"].as_str().unwrap_or("-"), it["rule"].as_str().unwrap());
        self.report(folder, flags)["findings"].as_array().unwrap().iter().map(brief).collect()
    }
}
