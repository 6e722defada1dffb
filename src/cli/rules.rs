//! `kn-usher rules`

use std::process::ExitCode;

use anyhow::Result;

use crate::finding::Rule;

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain
    id: Option<Rule>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    super::print(args.id.map_or_else(list, explain))
}

fn level(rule: Rule) -> String {
    if rule.is_default() { "mutate".into() } else { rule.default_level().to_string() }
}

fn list() -> String {
    let row = |id: &str, level: &str, summary: &str| format!("{id:<24}{level:<9}{summary}\n");
    let rows = Rule::ALL.iter().map(|rule| row(rule.id(), &level(*rule), rule.summary()));
    [row("ID", "DEFAULT", "SUMMARY")].into_iter().chain(rows).collect()
}

fn explain(rule: Rule) -> String {
    format!(
        "{rule}: {}\n\nKinds:   {}\nDefault: {}\n\n{}\n\nChange it with --rule {rule}=off|warn|deny, or waive it for one object with the annotation\nkn-usher.io/allow: {rule}\n",
        rule.summary(),
        rule.kinds(),
        level(rule),
        rule.explanation()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_the_catalogue() {
        let row = |rule: &Rule| format!("| [`{rule}`](#{rule}) | {} | {} |\n", level(*rule), rule.summary());
        let section = |rule: &Rule| format!("\n### {rule}\n\nKinds: {}.\n\n{}\n", rule.kinds(), rule.explanation());
        let [rows, sections] = [row, section].map(|part| Rule::ALL.iter().map(part).collect::<String>());
        crate::testing::page_ends_with(
            "docs/rules.md",
            &format!("\n| Rule | Default | Summary |\n|---|---|---|\n{rows}{sections}"),
        );
    }
}
