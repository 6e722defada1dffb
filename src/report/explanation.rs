//! The answers of `explain` and `doctor`, for a person or for a script.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use termtree::Tree;

use super::{Diagnostic, write_text};
use crate::diagnose::{Cause, Diagnosis, Examination, Explanation, Standing, Status, Step};
use crate::document::syntax::OneLine;

const BOLD: Style = Style::new().bold();

#[derive(Serialize)]
pub struct Explained {
    #[serde(flatten)]
    pub explanation: Explanation,
    findings: Vec<Diagnostic>,
    /// What could not be read, and why.
    unread: Vec<String>,
}

impl Explained {
    pub fn new(explanation: Explanation, unread: Vec<String>) -> Self {
        let object = &explanation.diagnosis.object;
        let findings = explanation
            .findings
            .iter()
            .map(|it| Diagnostic::of_stored(it, object.kind, &object.namespace, &object.name));
        Self { findings: findings.collect(), explanation, unread }
    }

    /// Always in colour, which `anstream` takes out where there is no terminal.
    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let Explanation { diagnosis, hosts, revisions, settings, settings_of, .. } = &self.explanation;
        write_diagnosis(diagnosis, out)?;
        let hosts = hosts.iter().map(|it| {
            let how = if it.by_header { "header Knative-Serving-Tag:" } else { "tag" };
            let tag = if it.tag.is_empty() { String::new() } else { format!(", {how} {}", it.tag) };
            vec![
                it.host.clone(),
                if it.public { "public" } else { "cluster-local" }.into(),
                if it.tls { "TLS" } else { "no TLS" }.into(),
                format!("{} {}{tag}", it.through.kind, it.through.name),
            ]
        });
        write_table("Hosts", hosts.collect(), out)?;
        let revisions = revisions.iter().flat_map(|it| {
            let first = it.kept.first().map_or("may be collected".into(), |why| format!("kept: {why}"));
            let rest = it.kept.iter().skip(1).map(|why| vec![String::new(), String::new(), format!("      {why}")]);
            [vec![it.name.clone(), it.percent.map_or("?".into(), |it| format!("{it}%")), first]].into_iter().chain(rest)
        });
        write_table("Revisions", revisions.collect(), out)?;
        let title = settings_of.as_ref().map_or("Settings".into(), |of| format!("Settings of {} {}", of.kind, of.name));
        let settings = settings.iter().map(|it| vec![it.key.into(), it.value.clone(), it.source.clone()]);
        write_table(&title, settings.collect(), out)?;
        write_table("Not read", self.unread.iter().map(|note| vec![note.clone()]).collect(), out)?;
        if !self.findings.is_empty() {
            writeln!(out)?;
        }
        write_text(&self.findings, out)
    }
}

#[derive(Serialize)]
pub struct Examined {
    #[serde(flatten)]
    pub examination: Examination,
    pub unread: Vec<String>,
}

impl Examined {
    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        for check in &self.examination.checks {
            let (word, colour) = match check.status {
                Status::Ok => ("ok", AnsiColor::Green),
                Status::Failed => ("failed", AnsiColor::Red),
                Status::Unknown => ("unknown", AnsiColor::Yellow),
            };
            writeln!(out, "{0}{word:8}{0:#}{1}", colour.on_default(), check.name)?;
        }
        for Cause { reason, message, fix, logs, .. } in &self.examination.causes {
            writeln!(out, "\n{BOLD}{reason}:{BOLD:#} {}.\n  {}.", OneLine(message), OneLine(fix))?;
            logs.iter().try_for_each(|command| writeln!(out, "  {}", OneLine(command)))?;
        }
        write_table("Not read", self.unread.iter().map(|note| vec![note.clone()]).collect(), out)
    }
}

fn write_diagnosis(diagnosis: &Diagnosis, out: &mut impl Write) -> io::Result<()> {
    fn tree(step: &Step) -> Tree<String> {
        let label = format!("{} {}", step.object.kind, OneLine(&step.object.name));
        Tree::new(label).with_leaves(step.below.iter().map(tree))
    }
    let colour = match diagnosis.causes.first().map(|cause| cause.standing) {
        None => AnsiColor::Green,
        Some(Standing::Starting | Standing::Stale) => AnsiColor::Yellow,
        Some(Standing::Known | Standing::Unknown) => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    writeln!(out, "{style}{}.{style:#}", OneLine(&diagnosis.summary))?;
    let drawn = tree(&diagnosis.path).to_string();
    let rows = drawn.lines().zip(diagnosis.path.all()).map(|(line, step)| vec![line.into(), step.state.clone()]);
    write_table("", rows.collect(), out)?;
    for (position, Cause { message, fix, logs, .. }) in diagnosis.causes.iter().enumerate() {
        let also = if position == 0 { String::new() } else { format!("{BOLD}Also,{BOLD:#} {}. ", OneLine(message)) };
        writeln!(out, "\n{also}{}.", OneLine(fix))?;
        logs.iter().try_for_each(|command| writeln!(out, "  {}", OneLine(command)))?;
    }
    Ok(())
}

/// Nothing, if there are no rows.
fn write_table(title: &str, mut rows: Vec<Vec<String>>, out: &mut impl Write) -> io::Result<()> {
    /// A longer cell pushes the rest of its own row aside, and no other.
    const MAX_WIDTH: usize = 100;
    let Some(columns) = rows.first().map(Vec::len) else { return Ok(()) };
    rows.iter_mut().flatten().for_each(|cell| *cell = OneLine(cell).to_string());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(MAX_WIDTH);
    let widths = Vec::from_iter((0..columns).map(width));
    writeln!(out)?;
    if !title.is_empty() {
        writeln!(out, "{BOLD}{}{BOLD:#}", OneLine(title))?;
    }
    rows.iter().try_for_each(|row| {
        let line = String::from_iter(row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")));
        writeln!(out, "{}", line.trim_end())
    })
}
