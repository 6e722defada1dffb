//! The command line: a file for each command.

mod audit;
mod check;
mod ensure;
mod flags;
mod migrate;
mod rules;
mod serve;
mod verdict;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

/// Admission, conversion and offline checks for Knative Serving
#[derive(Parser)]
#[command(name = "kn-usher", version)]
enum Command {
    /// Run the webhook server and the reconcilers
    Serve(Box<serve::Args>),
    /// Say what a cluster would say to some manifests, without one
    Check(check::Args),
    /// Run the guards over a cluster's objects, read-only
    Audit(audit::Args),
    /// Rewrite manifests to the API versions that Knative serves today
    Migrate(migrate::Args),
    /// Create the KnativeServing if it is absent, and wait until it works
    Ensure(ensure::Args),
    /// List the guards, or explain one
    Rules(rules::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(args) => serve::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Migrate(args) => migrate::run(&args),
        Command::Ensure(args) => ensure::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "kn-usher", &mut script);
            print(&script)
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn print(text: impl AsRef<[u8]>) -> Result<ExitCode> {
    verdict::unless_closed(std::io::stdout().write_all(text.as_ref()))?;
    Ok(ExitCode::SUCCESS)
}
