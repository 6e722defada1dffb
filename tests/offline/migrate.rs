//! `kn-usher migrate`, as a user runs it.

use std::fs;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;

const OLD: &str = "# The shop
apiVersion: serving.knative.dev/v1alpha1
kind: Service
metadata:
  name: shop
spec:
  runLatest:
    configuration:
      revisionTemplate:
        spec:
          container:
            image: example.com/shop # pinned by the pipeline
";

const NEW: &str = "# The shop
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    spec:
      containers:
      - image: example.com/shop # pinned by the pipeline
";

const OTHER: &str = "--- # not ours\nkind:    Namespace\napiVersion: v1\n\n---\n";

fn migrate() -> Command {
    let mut command = cargo_bin_cmd!("kn-usher");
    command.arg("migrate");
    command
}

#[test]
fn other_documents_stay_as_they_are_and_a_second_run_changes_nothing() {
    let expected = format!("{OTHER}{NEW}{OTHER}");
    migrate().arg("-").write_stdin(format!("{OTHER}{OLD}{OTHER}")).assert().success().stdout(expected.clone());
    migrate().arg("-").write_stdin(expected.clone()).assert().success().stdout(expected).stderr("Migrated 0 objects\n");
}

#[test]
fn the_result_passes_check() {
    cargo_bin_cmd!("kn-usher").args(["check", "-"]).write_stdin(NEW).assert().success();
}

#[test]
fn what_cannot_be_migrated_is_named_and_left_alone() {
    let built = OLD.replace("      revisionTemplate:", "      build: {}\n      revisionTemplate:");
    let run = migrate().arg("-").write_stdin(format!("{built}---\n[\n---\n{OLD}")).assert().code(1);
    let errors = String::from_utf8_lossy(&run.get_output().stderr).into_owned();
    run.stdout(format!("{built}---\n[\n---\n{NEW}"));
    for expected in ["<stdin>:9:7", "spec.runLatest.configuration.build", "error[yaml]", "Migrated 1 object"] {
        assert!(errors.contains(expected), "{expected}: {errors}");
    }
}

#[test]
fn an_object_that_is_not_surely_what_it_seems_is_named_and_left_alone() {
    let cases = [
        (OLD.replace("Service", "service"), "Use Service"),
        (OLD.replace('\n', "\r"), "lone CR"),
        (format!("{OLD}...\nkept: 1\n"), "the document ends here"),
    ];
    for (input, cause) in cases {
        let run = migrate().arg("-").write_stdin(&*input).assert().code(1).stdout(input);
        assert!(String::from_utf8_lossy(&run.get_output().stderr).contains(cause), "{cause}");
    }
}

#[test]
fn several_files_are_printed_as_one_stream() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.yaml"), NEW.trim_end()).unwrap();
    fs::write(folder.path().join("b.yml"), OLD).unwrap();
    migrate().arg(folder.path()).assert().success().stdout(format!("{NEW}---\n{NEW}"));
}

#[cfg(unix)]
#[test]
fn in_place_keeps_the_link_the_mode_and_the_encoding() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let windows = |text: &str| -> Vec<u8> {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("shop.yaml"), folder.path().join("link.yaml"));
    fs::write(&file, windows(OLD)).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();

    migrate().arg("--in-place").arg(&link).assert().success().stdout("");
    assert_eq!(fs::read(&file).unwrap(), windows(NEW));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn check_says_whether_a_file_would_change() {
    let folder = tempfile::tempdir().unwrap();
    for (text, code) in [(OLD, 1), (NEW, 0)] {
        fs::write(folder.path().join("a.yaml"), text).unwrap();
        migrate().arg("--check").arg(folder.path()).assert().code(code).stdout("");
        assert_eq!(fs::read_to_string(folder.path().join("a.yaml")).unwrap(), text);
    }
}

/// A folder of that many old manifests, and a shell in it that has `$KN`.
#[cfg(unix)]
fn shell(files: usize, script: &str) -> (tempfile::TempDir, std::process::Command) {
    let folder = tempfile::tempdir().expect("a folder");
    (0..files).for_each(|index| fs::write(folder.path().join(format!("{index:03}.yaml")), OLD).expect("a file"));
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script]).env("KN", env!("CARGO_BIN_EXE_kn-usher")).current_dir(&folder);
    (folder, command)
}

#[cfg(unix)]
fn contents(folder: &tempfile::TempDir) -> Vec<String> {
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(|file| fs::read_to_string(file.path())).collect()
}

#[cfg(unix)]
#[test]
fn every_file_is_rewritten_when_nobody_reads_the_messages() {
    for script in ["exec $KN migrate --in-place .", "exec $KN check --fix ."] {
        let (folder, mut command) = shell(3, script);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success(), "{script}");
        assert_eq!(contents(&folder), [NEW; 3]);
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_file_and_nothing_else() {
    let (folder, mut command) = shell(1, "trap '' XFSZ; ulimit -f 0; exec $KN migrate --in-place .");
    assert_eq!(command.output().unwrap().status.code(), Some(2));
    assert_eq!(contents(&folder), [OLD]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_not_replaced() {
    let (_folder, mut command) =
        shell(1, "mkfifo pipe; cat 000.yaml > pipe & $KN migrate -i pipe; [ $? = 2 ] && [ -p pipe ]");
    let output = command.output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("Name a regular file"));
}

#[test]
fn a_file_in_an_unknown_encoding_loses_no_byte() {
    let latin = [b"# caf\xe9\n", OLD.as_bytes()].concat();
    migrate().arg("-").write_stdin(latin.clone()).assert().code(1).stdout(latin);
}

#[test]
fn a_wrong_call_exits_with_2() {
    migrate().args(["--in-place", "-"]).assert().code(2);
    migrate().arg("no-such-file.yaml").assert().code(2);
}

#[test]
fn several_json_files_make_a_stream_that_loses_no_object() {
    let route = r#"{"apiVersion": "serving.knative.dev/v1alpha1", "kind": "Route", "metadata": {"name": "a"}}"#;
    let folder = tempfile::TempDir::new().unwrap();
    for (name, count) in [("a.json", 2), ("b.json", 1), ("c.json", 3)] {
        fs::write(folder.path().join(name), route.repeat(count)).unwrap();
    }
    let stream = migrate().arg(folder.path()).assert().success().get_output().stdout.clone();
    let report = cargo_bin_cmd!("kn-usher").args(["check", "--format=json", "-"]).write_stdin(stream).output().unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&report.stdout).unwrap()["objects"], 6);
}
