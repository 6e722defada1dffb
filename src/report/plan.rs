//! What `plan` has found, and the formats in which it says it.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Outcome, counted, first_few, name_of, write_json, write_text};
use crate::document::syntax::OneLine;
use crate::finding::{Related, Severity};
use crate::rules::effects::{Effect, Site};

/// GitHub takes 65,536 characters in a comment.
const MAX_MARKDOWN_BYTES: usize = 60_000;
const MAX_LINE_BYTES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object
    Json,
    /// For a pull request's comment or a job's summary
    Markdown,
}

struct Placed {
    effect: Effect,
    /// The file, and perhaps the line, of its edit.
    place: Option<String>,
    environments: Vec<String>,
}

pub struct Plan {
    effects: Vec<Placed>,
    positions: HashMap<(Related, String, String, Option<String>), usize>,
    /// With only the findings that are new.
    pub outcome: Outcome,
}

impl Placed {
    fn name(&self) -> String {
        OneLine(&format!("{}/{}", self.effect.object.namespace, self.effect.object.name)).to_string()
    }

    fn headline(&self) -> String {
        let Effect { object, consequence, reach, .. } = &self.effect;
        let reach = reach.map(|count| format!(", which reaches {}", counted(count, "Service"))).unwrap_or_default();
        format!("{} {} {}{reach}", object.kind, self.name(), OneLine(consequence))
    }

    fn cause(&self) -> String {
        let words = OneLine(&self.effect.edit.words);
        self.place.as_ref().map_or_else(|| words.to_string(), |place| format!("{place}: {words}"))
    }

    fn to_json(&self) -> Value {
        let Effect { what, object, before, after, reach, .. } = &self.effect;
        let message = format!("{}. {}", self.headline(), self.cause());
        let mut json = json!({
            "effect": what, "risky": what.is_risky(), "object": object, "before": before, "after": after, "message": message,
        });
        self.place.iter().for_each(|place| json["place"] = json!(place));
        reach.iter().for_each(|count| json["services"] = json!(count));
        if !self.environments.is_empty() {
            json["environments"] = json!(self.environments);
        }
        json
    }
}

impl Plan {
    pub fn of(mut outcome: Outcome) -> Self {
        outcome.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.fixable = false);
        Self { effects: Vec::new(), positions: HashMap::new(), outcome }
    }

    /// An effect that several environments share is kept once.
    pub fn add(&mut self, effect: Effect, place: Option<String>, environment: &str) {
        let key = (effect.object.clone(), effect.consequence.clone(), effect.edit.words.clone(), place.clone());
        let at = *self.positions.entry(key).or_insert(self.effects.len());
        match self.effects.get_mut(at) {
            Some(known) => known.effect.reach = known.effect.reach.zip(effect.reach).map(|(a, b)| a + b),
            None => self.effects.push(Placed { effect, place, environments: Vec::new() }),
        }
        self.effects[at].environments.extend(Some(environment.to_owned()).filter(|name| !name.is_empty()));
    }

    pub fn has_failed(&self) -> bool {
        self.effects.iter().any(|it| it.effect.what.is_risky()) || self.outcome.count(Severity::Error) > 0
    }

    /// The effects of one kind that one edit has, the risky ones first.
    fn entries(&self) -> Vec<Vec<&Placed>> {
        let (mut entries, mut positions) = (Vec::<Vec<&Placed>>::new(), HashMap::new());
        for placed in &self.effects {
            let Effect { what, object, edit, .. } = &placed.effect;
            // One line of a patch or a template can be an edit of many objects.
            let owner =
                if let (Site::Object(owner, _), None) = (&edit.site, &placed.place) { Some(owner) } else { None };
            let at = *positions.entry((what, object.kind, &placed.place, &edit.words, owner)).or_insert(entries.len());
            entries.extend((at == entries.len()).then(Vec::new));
            entries[at].push(placed);
        }
        entries.sort_by_key(|entry| entry[0].effect.what);
        entries
    }

    fn text_of(entry: &[&Placed]) -> String {
        let (first, Effect { what, object, .. }) = (entry[0], &entry[0].effect);
        let mut names = Vec::from_iter(entry.iter().map(|it| it.name()));
        let mut environments =
            Vec::from_iter(entry.iter().flat_map(|it| &it.environments).map(|it| OneLine(it).to_string()));
        for list in [&mut names, &mut environments] {
            list.sort();
            list.dedup();
        }
        let headline = match names.len() {
            1 => first.headline(),
            count => format!("{count} {}s {}: {}", object.kind, what.in_short(), first_few(&names)),
        };
        environments.retain(|name| name != ".");
        let within =
            if environments.is_empty() { String::new() } else { format!(" (in {})", first_few(&environments)) };
        format!("{} {}\n    {}\n", if what.is_risky() { '!' } else { '~' }, cut(headline + &within), cut(first.cause()))
    }

    fn summary(&self, entries: &[Vec<&Placed>]) -> String {
        let risky = entries.iter().filter(|entry| entry[0].effect.what.is_risky()).count();
        let effects = match entries.len() {
            0 => "No effects".into(),
            all => format!("{}, {} other", counted(risky, "risky effect"), all - risky),
        };
        match self.outcome.diagnostics.len() {
            0 => format!("{effects}, no new findings"),
            count => format!("{effects}, {}", counted(count, "new finding")),
        }
    }

    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        let entries = self.entries();
        match format {
            Format::Json => {
                let effects = Value::from_iter(entries.iter().flatten().map(|it| it.to_json()));
                write_json(&json!({"effects": effects, "findings": self.outcome.diagnostics}), out)
            }
            Format::Text => {
                entries.iter().try_for_each(|entry| out.write_all(Self::text_of(entry).as_bytes()))?;
                out.write_all(if entries.is_empty() { b"" } else { b"\n" })?;
                write_text(&self.outcome.diagnostics, out)?;
                self.outcome.unread_lines().try_for_each(|line| writeln!(out, "{line}"))?;
                writeln!(out, "{}", self.summary(&entries))
            }
            Format::Markdown => self.write_markdown(&entries, out),
        }
    }

    /// Users' text is all in one code block, where it can be no link, mention or markup. Each line starts with our own
    /// mark or with four spaces, so none can close the block.
    fn write_markdown(&self, entries: &[Vec<&Placed>], out: &mut impl Write) -> io::Result<()> {
        let findings = self.outcome.diagnostics.iter().map(|it| {
            let place = it.location.as_ref().map(|at| match &at.position {
                Some(position) => format!("    {}:{}\n", at.file, position.line),
                None => format!("    {}\n", at.file),
            });
            let mark = if it.severity == Severity::Error { '-' } else { '#' };
            format!("{mark} {}[{}] {}\n{}", name_of(it.severity), it.rule, cut(it.in_full()), place.unwrap_or_default())
        });
        let (risky, others) = entries.split_at(entries.partition_point(|entry| entry[0].effect.what.is_risky()));
        let [risky, others] = [risky, others].map(|part| part.iter().map(|entry| Self::text_of(entry)));
        let unread = self.outcome.unread_lines().map(|line| format!("# {}\n", cut(line)));
        let (mut block, mut left_out) = (String::new(), 0);
        for part in risky.chain(unread).chain(findings).chain(others) {
            if left_out > 0 || block.len() + part.len() > MAX_MARKDOWN_BYTES { left_out += 1 } else { block += &part }
        }
        writeln!(out, "### kn-usher plan\n\n{}", self.summary(entries))?;
        if !block.is_empty() {
            writeln!(out, "\n```diff\n{block}```")?;
        }
        if left_out > 0 {
            writeln!(out, "\n{left_out} more did not fit. `kn-usher plan` prints them all.")?;
        }
        Ok(())
    }
}

fn cut(line: String) -> String {
    if line.len() <= MAX_LINE_BYTES {
        line
    } else {
        format!("{}...", &line[..line.floor_char_boundary(MAX_LINE_BYTES)])
    }
}
