//! `kn-usher rules`

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use crate::document::syntax::Listed;
use crate::finding::Level;
use crate::rules::guards::{Guard, Need};

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain
    #[arg(value_parser = Guard::with_id)]
    id: Option<&'static Guard>,

    /// How to print the rules
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// A list with one object for each rule
    Json,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    super::print(match args.format {
        Format::Text => args.id.map_or_else(list, explain),
        Format::Json => {
            let chosen = Guard::all().filter(|guard| args.id.is_none_or(|only| only.id == guard.id));
            format!("{:#}\n", Value::from_iter(chosen.map(describe)))
        }
    })
}

fn level(guard: &Guard) -> String {
    if guard.mutates { "mutate".into() } else { guard.level.to_string() }
}

/// What it takes to see the finding, beyond `check -` on the example.
fn needs(guard: &Guard) -> Vec<&'static str> {
    let declared = guard.needs.iter().map(|need| match need {
        Need::Update => "update",
        Need::Delete => "delete",
        Need::Cluster => "cluster",
        Need::Files => "files",
        Need::Stored => "stored",
        Need::Upgrade => "upgrade",
        Need::Policy => "policy",
    });
    declared.chain((guard.level == Level::Off).then_some("opt-in")).collect()
}

fn describe(guard: &Guard) -> Value {
    json!({
        "id": guard.id,
        "level": level(guard),
        "group": guard.group(),
        "kinds": Vec::from_iter(guard.judges.iter().map(|kind| kind.name())),
        "summary": guard.summary,
        "fixable": guard.fixable,
        "needs": needs(guard),
        "example": {"bad": guard.bad_example(), "good": guard.good_example()},
    })
}

fn list() -> String {
    let width = Guard::all().map(|guard| guard.id.len() + 2).max().unwrap_or_default();
    let row = |id: &str, level: &str, summary: &str| format!("{id:<width$}{level:<9}{summary}\n");
    let rows = Guard::all().map(|guard| row(guard.id, &level(guard), guard.summary));
    [row("ID", "DEFAULT", "SUMMARY")].into_iter().chain(rows).collect()
}

/// One line of facts, for the terminal and the manual alike.
fn facts(guard: &Guard) -> String {
    let kinds = (!guard.judges.is_empty()).then(|| format!("Kinds: {}.", Listed(guard.judges)));
    let needs = Some(needs(guard)).filter(|it| !it.is_empty()).map(|needs| format!("Needs: {}.", Listed(&needs)));
    let fix = (guard.fixable && guard.needs.is_empty()).then(|| "`check --fix` mends it where that is certain.".into());
    let own = format!("Group: {}. Default: {}.", guard.group(), level(guard));
    Vec::from_iter([kinds, Some(own), needs, fix].into_iter().flatten()).join(" ")
}

fn explain(guard: &Guard) -> String {
    let Guard { id, summary, example, .. } = guard;
    format!(
        "{id}: {summary}\n\n{}\n\n{}\n\nExample, with - for the mistake and + for its correction:\n{example}\n\
         Change it with --rule {id}=off|warn|deny, or waive it for one object with the annotation\nkn-usher.io/allow: {id}\n",
        facts(guard),
        guard.explanation()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_rule() {
        let row =
            |it: &Guard| format!("| [`{0}`](#{0}) | {1} | {2} | {3} |\n", it.id, it.group(), level(it), it.summary);
        let section = |it: &Guard| {
            format!("\n### {}\n\n{}\n\n{}\n\n```diff{}```\n", it.id, it.explanation(), facts(it), it.example)
        };
        let [rows, sections] = [row, section].map(|part| Guard::all().map(part).collect::<String>());
        crate::testing::page_ends_with(
            "docs/rules.md",
            &format!("\n| Rule | Group | Default | Summary |\n|---|---|---|---|\n{rows}{sections}"),
        );
    }

    /// So that Helm refuses a misspelt rule, which would otherwise keep the new Pods from starting.
    #[test]
    fn the_chart_knows_the_rules_of_the_manual() {
        let names = std::collections::BTreeSet::from_iter(Guard::all().flat_map(|guard| [guard.id, guard.group()]));
        let lines = String::from_iter(names.iter().map(|name| format!(",\n        \"{name}\"")));
        let rest = format!("      \"enum\": [\n        \"all\"{lines}\n      ]\n    }}\n  }}\n}}\n");
        crate::testing::page_ends_with("deploy/chart/values.schema.json", &rest);
    }
}
