//! The command line: a file for each command.

mod audit;
mod check;
mod clean_up;
mod clear_conditions;
mod doctor;
mod ensure;
mod explain;
mod flags;
mod inspect;
mod inputs;
mod migrate;
mod plan;
pub mod project;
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
    /// Say what a change will do, before it is merged or applied
    Plan(plan::Args),
    /// Run the guards over a cluster's objects, read-only
    Audit(audit::Args),
    /// Say why a Service does not work, who can reach it, and why its Revisions are kept
    Explain(explain::Args),
    /// Check Knative itself: its components, gateways, domain and certificates
    Doctor(inspect::InspectFlags),
    /// Rewrite manifests to the API versions that Knative serves today
    Migrate(migrate::Args),
    /// Create the KnativeServing if it is absent, and wait until it works
    Ensure(ensure::Args),
    /// Remove every condition that kn-usher has written in a cluster
    ClearConditions(clear_conditions::Args),
    /// List the guards, or explain one
    Rules(rules::Args),
    /// After an uninstall, delete kn-usher's Secret and Lease, and take it out of the CRDs that it converts
    CleanUp(clean_up::Args),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(args) => serve::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Plan(args) => plan::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Doctor(flags) => doctor::run(&flags),
        Command::Migrate(args) => migrate::run(&args),
        Command::Ensure(args) => ensure::run(&args),
        Command::ClearConditions(args) => clear_conditions::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::CleanUp(args) => clean_up::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "kn-usher", &mut script);
            print(&script)
        }
    };
    outcome.unwrap_or_else(|error| {
        verdict::tell(format_args!("error: {error:#}"));
        ExitCode::from(2)
    })
}

fn print(text: impl AsRef<[u8]>) -> Result<ExitCode> {
    let mut out = std::io::stdout().lock();
    verdict::unless_closed(out.write_all(text.as_ref()).and_then(|()| out.flush()))?;
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use clap::Arg;

    use super::*;

    fn row(flag: &Arg) -> String {
        let value = flag.get_value_names().filter(|_| flag.get_action().takes_values()).map(|names| names[0].as_str());
        let spellings = [flag.get_short().map(|it| format!("-{it},")), flag.get_long().map(|it| format!("--{it}"))];
        let name = Vec::from_iter(spellings.into_iter().flatten().chain(value.map(String::from)));
        let variable = flag.get_env().map_or(String::new(), |name| format!("`{}`", name.display()));
        let choices = Vec::from_iter(flag.get_possible_values().iter().map(|choice| choice.get_name().to_owned()));
        let remarks = value.into_iter().flat_map(|_| {
            let default = flag.get_default_values().first().map(|default| format!(" [default: {}]", default.display()));
            (!choices.is_empty()).then(|| format!(" [one of: {}]", choices.join(", "))).into_iter().chain(default)
        });
        let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
        format!("| `{}` | {variable} | {help}{} |\n", name.join(" "), String::from_iter(remarks))
    }

    #[test]
    fn the_manual_has_every_flag() {
        let mut root = Command::command().disable_help_flag(true).disable_help_subcommand(true);
        root.build();
        let section = |command: &clap::Command| {
            let (name, about) = (command.get_name(), command.get_about().unwrap());
            let rows: String = command.get_arguments().map(row).collect();
            format!("\n## {name}\n\n{about}.\n\n| Argument | Variable | Meaning |\n|---|---|---|\n{rows}")
        };
        crate::testing::page_ends_with("docs/commands.md", &String::from_iter(root.get_subcommands().map(section)));
    }

    #[test]
    fn every_flag_of_serve_has_a_variable() {
        let root = Command::command();
        let mut flags = root.find_subcommand("serve").unwrap().get_arguments();
        assert_eq!(flags.find(|flag| flag.get_env().is_none()).map(Arg::get_id), None);
    }
}
