//! Changes only the bytes that must change: a name, a scalar, or the lines of a member that comes or goes.

use std::collections::HashSet;

use super::block;
use super::flow::{Flow, is_flow};
use super::layout::{INDENT, Layout};
use super::outline::{Origin, Outline};
use crate::document::yaml::{Content, Span};

#[derive(Default)]
struct Splices {
    replaced: Vec<(Span, String)>,
    /// Whole lines. Their comments stay, with that indentation, unless they are carried elsewhere.
    removed: Vec<(Span, usize)>,
    /// The comments that move with their member.
    carried: HashSet<usize>,
}

impl Splices {
    fn append(&mut self, mut other: Self) {
        self.replaced.append(&mut other.replaced);
        self.removed.append(&mut other.removed);
        self.carried.extend(other.carried);
    }
}

struct Splicer<'l> {
    layout: &'l Layout<'l>,
    flow: &'l Flow<'l>,
}

/// The text's last line has its ending.
pub fn write(layout: &Layout, flow: &Flow, root: &Outline) -> Option<String> {
    let mut splices = Splices::default();
    Splicer { layout, flow }.value(root, &mut splices)?;
    let Splices { mut replaced, removed, carried } = splices;
    for (lines, indent) in removed {
        let left = layout.comments_in(&lines).iter().filter(|at| !carried.contains(at)).map(|at| {
            let lead = if layout.is_first(*at) { layout.before(*at).into() } else { " ".repeat(indent) };
            lead + &layout.text[*at..layout.line(*at).end]
        });
        replaced.push((lines.clone(), layout.joined(left)));
    }
    replaced.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut done) = (String::new(), 0);
    for (span, text) in &replaced {
        result.extend([layout.text.get(done..span.start)?, text]);
        done = span.end;
    }
    Some(result + &layout.text[done..])
}

impl Splicer<'_> {
    /// `None` if the value's shape has changed too much.
    fn value(&self, entry: &Outline, splices: &mut Splices) -> Option<()> {
        let (origin, text) = (entry.origin?, self.layout.text);
        let span = origin.node.span.clone();
        // What an alias stands for changes at its anchor or not at all, which reading back shows.
        if entry.has_its_value || text[span.clone()].starts_with('*') {
            return Some(());
        }
        let is_scalar = !origin.node.is_collection() && entry.children.is_empty() && !span.is_empty();
        if is_scalar || is_flow(text, origin.node) {
            let value = self.flow.value(entry, self.layout.indentation(span.start), false);
            splices.replaced.push((span.start..self.layout.end_of(origin), value));
            return Some(());
        }
        match &origin.node.content {
            Content::Map(_) if entry.value.is_object() => {
                if entry.children.is_empty() {
                    let at = origin.name_end + text[origin.name_end..span.start].find(':')? + 1;
                    splices.replaced.push((at..at, " {}".into()));
                }
                self.map(entry, origin, splices)
            }
            Content::List(items) if entry.value.as_array()?.len() == items.len() => {
                entry.children.iter().zip(items.iter()).try_for_each(|(child, item)| {
                    child.origin.filter(|origin| std::ptr::eq(origin.node, item))?;
                    self.value(child, splices)
                })
            }
            Content::Null if span.is_empty() && entry.value.is_object() && !entry.children.is_empty() => {
                let (at, indent) =
                    (self.layout.next_line(origin.start), self.layout.before(origin.start).len() + INDENT);
                entry.children.iter().try_for_each(|child| self.insert(child, at, indent, INDENT, splices))
            }
            _ => None,
        }
    }

    fn map(&self, entry: &Outline, origin: Origin, splices: &mut Splices) -> Option<()> {
        let (layout, were) = (self.layout, origin.children());
        // Those that << has brought are written elsewhere.
        let is_own = |member: &Origin| member.start >= origin.node.span.start;
        let indent = layout.before(were.iter().find(|it| is_own(it))?.start).len();
        let step = indent.checked_sub(layout.before(origin.start).len()).filter(|step| (1..=8).contains(step));
        let (mut stays, mut pending) = (vec![false; were.len()], Vec::new());
        let insert = |children: &mut Vec<&Outline>, at: usize, splices: &mut Splices| {
            children.drain(..).try_for_each(|child| self.insert(child, at, indent, step.unwrap_or(INDENT), splices))
        };
        for child in &entry.children {
            let Some(index) = child.origin.and_then(|origin| origin.position_among(&were)) else {
                pending.push(child);
                continue;
            };
            stays[index] = true;
            if is_own(&were[index]) {
                if !pending.is_empty() && layout.is_first(were[index].start) {
                    insert(&mut pending, layout.start_with_comments(were[index].start), splices)?;
                }
                self.member(child, were[index], splices)?;
            }
        }
        insert(&mut pending, layout.next_line(layout.end_of(origin)), splices)?;
        for (gone, _) in were.iter().zip(stays).filter(|(member, stays)| !stays && is_own(member)) {
            layout.is_first(gone.start).then_some(())?;
            let lines = layout.start_with_comments(gone.start)..layout.next_line(layout.end_of(*gone));
            splices.removed.push((lines, indent));
        }
        Some(())
    }

    /// One that stays in its map. If its value cannot be edited where it stands, this member alone is laid out anew.
    fn member(&self, entry: &Outline, origin: Origin, splices: &mut Splices) -> Option<()> {
        let mut own = Splices::default();
        if origin.name != entry.name {
            own.replaced.push((origin.start..origin.name_end, self.flow.name(entry)));
        }
        if self.value(entry, &mut own).is_some() {
            splices.append(own);
            return Some(());
        }
        let layout = self.layout;
        let lines = layout.line(origin.start).start..layout.next_line(layout.end_of(origin));
        let lead = layout.opens_line(origin.start).then(|| layout.before(origin.start))?;
        let text = block::write_member(layout, self.flow, entry, lead, &lines);
        splices.replaced.push((lines, text));
        Some(())
    }

    /// A member that is new, or that has moved here with its value.
    fn insert(&self, entry: &Outline, at: usize, indent: usize, step: usize, splices: &mut Splices) -> Option<()> {
        let (layout, lead) = (self.layout, " ".repeat(indent));
        let has_lines_of_its_own = |origin: &Origin| {
            let rest = layout.text[layout.end_of(*origin)..layout.next_line(layout.end_of(*origin))].trim();
            layout.is_first(origin.start) && (rest.is_empty() || rest.starts_with('#'))
        };
        if entry.value.is_array() && !entry.has_its_value
            || entry.origin.is_some_and(|it| it.node.is_collection() && !entry.has_its_value)
        {
            return None;
        }
        let lines = match entry.origin.filter(|origin| entry.has_its_value && has_lines_of_its_own(origin)) {
            Some(origin) => {
                let (above, end) = (layout.start_with_comments(origin.start), layout.next_line(layout.end_of(origin)));
                splices.carried.extend(layout.comments_in(&(above..end)));
                let comments = layout.text[above..layout.line(origin.start).start].lines();
                let mut lines = layout.shifted(origin, &lead);
                lines
                    .first_mut()?
                    .replace_range(indent..indent + origin.name_end - origin.start, &self.flow.name(entry));
                comments.map(|comment| format!("{lead}{}", comment.trim_start())).chain(lines).collect()
            }
            None if entry.children.is_empty() || entry.has_its_value => {
                vec![format!("{lead}{}: {}", self.flow.name(entry), self.flow.value(entry, &lead, false))]
            }
            None => {
                splices.replaced.push((at..at, layout.joined([format!("{lead}{}:", self.flow.name(entry))])));
                return entry
                    .children
                    .iter()
                    .try_for_each(|child| self.insert(child, at, indent + step, step, splices));
            }
        };
        splices.replaced.push((at..at, layout.joined(lines)));
        Some(())
    }
}
