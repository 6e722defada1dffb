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

    /// `UPDATE_DOCS=1 cargo test --lib manual` rewrites the page.
    #[test]
    fn the_manual_has_the_catalogue() {
        const MARKER: &str = "<!-- The rest is generated from src/finding/rule.rs. -->\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
        let page = std::fs::read_to_string(path).unwrap();
        let rows =
            Rule::ALL.iter().map(|rule| format!("| [`{rule}`](#{rule}) | {} | {} |\n", level(*rule), rule.summary()));
        let sections = Rule::ALL
            .iter()
            .map(|rule| format!("\n### {rule}\n\nKinds: {}.\n\n{}\n", rule.kinds(), rule.explanation()));
        let head = format!("{}{MARKER}\n| Rule | Default | |\n|---|---|---|\n", page.split_once(MARKER).unwrap().0);
        let expected: String = [head].into_iter().chain(rows).chain(sections).collect();
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &expected).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == expected, "run UPDATE_DOCS=1 cargo test --lib manual");
    }
}
