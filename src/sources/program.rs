//! Runs kustomize or Helm within limits of time and output, and says why a build was not made.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::files::MAX_MEBIBYTES;
use crate::document::syntax::Quoted;

const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_ERROR_BYTES: u64 = 64 << 10;

/// Why a kustomization or a chart was not built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Remote(String),
    Outside(String),
    /// Something that we do not let a repository do, or cannot look into.
    Refused(String),
    Missing(&'static str),
    /// With the program's own words.
    Failed(String),
    OverLimit(String),
}

impl Obstacle {
    /// Whether another run might get past it.
    pub fn is_a_failure(&self) -> bool {
        matches!(self, Self::Missing(_) | Self::Failed(_) | Self::OverLimit(_))
    }

    pub fn may_hide_knative(&self) -> bool {
        let is_servings =
            |name: &str| name.contains("knative") && ["/serving", "/net-"].iter().any(|it| name.contains(it));
        matches!(self, Self::Outside(_)) || matches!(self, Self::Remote(name) if is_servings(name))
    }

    /// In words, with all that is remote as one.
    pub fn causes(obstacles: &[Self]) -> Vec<String> {
        let (mut remote, mut causes) = (Vec::new(), Vec::new());
        for obstacle in obstacles {
            match obstacle {
                Self::Remote(address) => remote.push(Quoted(&without_credentials(address)).to_string()),
                Self::Outside(path) => causes.push(format!("{} is outside the repository", Quoted(path))),
                Self::Missing(program) => causes.push(format!("{program} is not on PATH")),
                Self::Refused(words) | Self::Failed(words) | Self::OverLimit(words) => causes.push(words.clone()),
            }
        }
        causes.extend((!remote.is_empty()).then(|| format!("it needs --allow-remote to fetch {}", remote.join(", "))));
        causes
    }
}

/// A private base may have a token before its host, or in its query.
pub fn without_credentials(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.into() };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let [host, path] = [authority.rsplit('@').next(), path.split('?').next()].map(Option::unwrap_or_default);
    format!("{scheme}://{host}{path}")
}

/// What the program prints. `name` is for messages.
pub fn run(name: &'static str, command: &mut Command, allows_remote: bool) -> Result<Vec<u8>, Obstacle> {
    run_within(name, command.env("GIT_ALLOW_PROTOCOL", if allows_remote { "https:http:ssh:git" } else { "" }), MAX_TIME)
}

fn run_within(name: &'static str, command: &mut Command, time: Duration) -> Result<Vec<u8>, Obstacle> {
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::NotFound => Obstacle::Missing(name),
        _ => Obstacle::Failed(format!("{name} cannot be run: {cause}")),
    };
    let command = command.env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(failed)?;
    let (deadline, limit) = (Instant::now() + time, MAX_MEBIBYTES << 20);
    let (output, errors) = (read(child.stdout.take(), limit + 1), read(child.stderr.take(), MAX_ERROR_BYTES));
    let wait = |pipe: mpsc::Receiver<_>| pipe.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
    let excess = match wait(output) {
        Some(output) if output.len() as u64 > limit => format!("printed more than {MAX_MEBIBYTES} MiB"),
        Some(output) if child.wait().map_err(failed)?.success() => return Ok(output),
        Some(_) => return Err(Obstacle::Failed(words_of(name, &wait(errors).unwrap_or_default()))),
        None => format!("took more than {} s", time.as_secs()),
    };
    child.kill().and_then(|()| child.wait()).map_err(failed)?;
    Err(Obstacle::OverLimit(format!("{name} {excess}")))
}

/// The first bytes of a pipe, once it has that many or is closed.
fn read(pipe: Option<impl Read + Send + 'static>, limit: u64) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut pipe, mut bytes) = (pipe?, Vec::new());
        pipe.by_ref().take(limit).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()?;
        io::copy(&mut pipe, &mut io::sink()).ok()
    });
    receiver
}

fn words_of(name: &str, errors: &[u8]) -> String {
    let text = String::from_utf8_lossy(errors);
    // Warnings come before the error.
    let error = ["Error: ", "error: "].iter().find_map(|mark| text.split_once(mark)).map_or(&*text, |(_, rest)| rest);
    // kustomize shows a whole patch in backticks, before the cause.
    let error = match error.split_once("with config: `").and_then(|(head, rest)| Some((head, rest.rsplit_once('`')?.1)))
    {
        Some((head, cause)) => format!("{}{cause}", head.trim_end()),
        None => error.into(),
    };
    // Both programs may go on to print the object or the values at fault.
    let has = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let may_leak = has(&["Secret", "secret", "literal", "KV pairs"]);
    let error = error.split(|letter| may_leak && "{[\n".contains(letter)).next().unwrap_or_default();
    let error = if may_leak || has(&["schema", "anchor"]) { without_values(error) } else { error.into() };
    let words = Vec::from_iter(error.split_whitespace().map(without_credentials)).join(" ");
    format!("{name} says: {}", &words[..words.floor_char_boundary(800)])
}

/// Of what stands in quotes, only the names of files and fields stay.
fn without_values(error: &str) -> String {
    let is_a_name =
        |text: &str| text.starts_with('/') || [".yaml", ".yml", ".json"].iter().any(|it| text.ends_with(it));
    let mut parts = error.split(" '");
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |all, part| match part.rsplit_once('\'') {
        Some((quoted, _)) if is_a_name(quoted) => format!("{all} '{part}"),
        Some((_, rest)) => format!("{all} '...'{rest}"),
        None => format!("{all} '..."),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_stopped_at_either_limit() {
        let slow = run_within("sleep", Command::new("sleep").arg("30"), Duration::ZERO);
        assert_eq!(slow, Err(Obstacle::OverLimit("sleep took more than 0 s".into())));
        let loud = run("yes", &mut Command::new("yes"), false);
        assert_eq!(loud, Err(Obstacle::OverLimit("yes printed more than 64 MiB".into())));
    }

    #[test]
    fn words_show_no_secret() {
        let words = words_of("it", b"# Warning\nError: at https://me:hunter2@example.com/a, a bad Secret {a: hunter2}");
        assert_eq!(words, "it says: at https://example.com/a, a bad Secret");
        for error in [
            "values don't meet the schema(s): - at '/password': 'hunter2' does not match pattern '^.{16,}$'",
            "loading KV pairs: file sources: [password=hunter2]: no such file",
            "from 'a.yaml': unknown anchor 'hunter2' referenced",
        ] {
            let words = words_of("it", error.as_bytes());
            assert!(!words.contains("hunter2") && words.contains(&error[..12]), "{words}");
        }
    }
}
