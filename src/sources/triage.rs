//! Tells Knative's manifests from all else in a repository: other tools' files, templates, patches and Cloud Run's.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use super::{identity, kustomize};
use crate::document::yaml::{self, Broken, Content, Node, Span};
use crate::knative::Kind;
use crate::knative::config;
use crate::rules::guards::{Guard, Need};
use crate::sources::files::{Entry, Source};

/// Reads a file if it can matter. Of one that has only neighbours of Knative's objects, it keeps only those.
pub fn read(entry: Entry) -> anyhow::Result<Option<Source>> {
    let is_wanted = |Source { entry, text, .. }: &Source| {
        entry.is_named
            || kustomize::is_kustomization(&entry.path)
            || text.contains("knative")
            || values_of("kind", text).any(|(_, kind)| is_known(kind))
            // A JSON patch.
            || values_of("op", text).any(|(_, operation)| ["add", "replace"].contains(&operation))
    };
    let Some(mut source) = entry.read_if(is_wanted)? else { return Ok(None) };
    let documents = yaml::split(&source.text).into_iter().collect::<Result<Vec<_>, _>>().unwrap_or_default();
    let is_anothers = |span: &Span| {
        let document = &source.text[span.clone()];
        header(document).is_some() || document.lines().all(|line| line.trim().is_empty() || line.starts_with('#'))
    };
    if !source.entry.is_named && documents.iter().all(is_anothers) {
        let (mut text, mut done) = (String::new(), 0);
        for span in documents.into_iter().filter(|span| is_foreign(&source.text[span.clone()])) {
            // The lines of the others keep their numbers.
            let lines = source.text[span.clone()].matches('\n').count();
            text.extend([&source.text[done..span.start], &"\n".repeat(lines)]);
            done = span.end;
        }
        source.text = text + &source.text[done..];
    }
    Ok(Some(source).filter(|it| it.entry.is_named || !it.text.lines().all(|line| line.is_empty() || line == "---")))
}

/// Knative's, or one that a guard looks up among files. The end of a name is enough: a SealedSecret stands for a Secret.
fn is_known(kind: &str) -> bool {
    static KNOWN: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        let is_silent = |need: &Need| matches!(need, Need::Cluster | Need::Stored | Need::Upgrade);
        let read = Guard::all().filter(|guard| !guard.needs.iter().any(is_silent)).flat_map(|guard| guard.reads);
        Kind::knatives().chain(read.copied()).map(Kind::name).chain(["Kustomization", "Component"]).collect()
    });
    // A bare List has items that name their own. No word at all may be an alias, or be on the next line.
    let kind = kind.trim_end_matches("List");
    kind.is_empty() || KNOWN.iter().any(|known| kind.ends_with(known))
}

/// The kind of a document that is plainly one object, and another project's. It is found without parsing.
fn header(document: &str) -> Option<&str> {
    let (mut versions, mut kinds) = (Vec::new(), Vec::new());
    for line in document.lines().filter(|line| line.starts_with(['a', 'k'])) {
        for (key, words) in [("apiVersion", &mut versions), ("kind", &mut kinds)] {
            words.extend(values_of(key, line).next().filter(|(at, _)| *at == 0).map(|(_, word)| word));
        }
    }
    let (&[version], &[kind]) = (&versions[..], &kinds[..]) else { return None };
    let may_be_a_setting = kind == Kind::ConfigMap.name() && document.contains("config-");
    let may_be_ours = may_be_a_setting || kind.ends_with("List") || identity::group_meant(version).is_some();
    Some(kind).filter(|_| !may_be_ours && !kind.is_empty() && !version.is_empty())
}

/// Whether no guard can read the document.
pub fn is_foreign(document: &str) -> bool {
    header(document).is_some_and(|kind| !is_known(kind))
}

/// Whether a build that reads the text may have one of Knative's objects, or a ConfigMap with one of its names.
pub fn can_hold_knative(text: &str) -> bool {
    text.contains("knative") && is_plainly_knatives(text) || names_a_config_map(text)
}

pub fn can_hold_settings(text: &str) -> bool {
    names_a_config_map(text) || text.contains(Kind::KnativeServing.name())
}

fn names_a_config_map(text: &str) -> bool {
    text.contains("config-") && values_of("name", text).any(|(_, name)| config::NAMES.contains(&name))
}

/// Where the key is written, and the word after its colon. For text that is not parsed, or cannot be.
fn values_of<'t>(key: &'t str, text: &'t str) -> impl Iterator<Item = (usize, &'t str)> {
    let is_padding = |letter: char| matches!(letter, '"' | '\'' | ' ' | '\t' | '\u{a0}');
    // Far quicker than a search for positions, and most files stop here.
    let places = text.contains(key).then(|| text.match_indices(key)).into_iter().flatten();
    places.filter_map(move |(at, _)| {
        let rest = text[at + key.len()..].trim_start_matches(is_padding).strip_prefix(':')?;
        let mut words =
            rest.trim_start_matches(is_padding).split(|it: char| !it.is_alphanumeric() && !"./-".contains(it));
        Some((at, words.next()?))
    })
}

/// Whether the text declares an object of Knative's, even if it cannot be parsed. A reference to one does not count.
pub fn is_plainly_knatives(text: &str) -> bool {
    let first_line = text.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', '-']));
    let first_line = first_line.unwrap_or_default();
    let margin = first_line.len() - first_line.trim_start().len();
    let is_nested_anyway =
        text.contains("\nitems:") || first_line.trim_start().starts_with('{') && !first_line.contains("{{");
    let is_a_declaration = |at: usize| {
        let near = &text[text.floor_char_boundary(at.saturating_sub(margin + "\n- ".len()))..at];
        match near.rsplit(['\n', '\r']).next().unwrap_or_default() {
            // A key of JSON, unless the quote opens a snippet of YAML.
            lead if lead.ends_with('"') => text[at..].starts_with("apiVersion\""),
            lead => is_nested_anyway || lead == "- " || lead.len() <= margin && lead.trim().is_empty(),
        }
    };
    let has = |key, words: &[&str]| values_of(key, text).any(|(_, word)| words.contains(&word));
    values_of("apiVersion", text).any(|(at, version)| identity::group_meant(version).is_some() && is_a_declaration(at))
        || text.contains("knative-serving") && has("kind", &[Kind::ConfigMap.name()]) && has("name", config::NAMES)
}

pub fn is_helm_template(source: &Source) -> bool {
    let is_a_charts = |folder: &Path| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file();
    source.text.contains("{{") && source.entry.real_path.ancestors().any(is_a_charts)
}

/// Go's, Jinja's and ERB's.
const OPENINGS: [&str; 3] = ["{{", "{%", "<%"];

/// Whether one of the documents that [`yaml::split`] finds in `text` has yet to be rendered.
pub fn is_template(text: &str, document: &Result<Span, Broken>) -> bool {
    let span = match document {
        Ok(span) => span.clone(),
        Err(broken) => return is_broken_by_template(text, broken),
    };
    let may_be_one = OPENINGS.iter().chain(&["${", "#@"]).any(|mark| text[span.clone()].contains(mark));
    ends_in_ytt_annotation(&text[..span.start])
        || may_be_one
            && match yaml::parse_leading(text, span.clone()) {
                Ok((root, _)) => has_ytt_directive(text, span, &root),
                Err(broken) => is_broken_by_template(text, &broken),
            }
}

fn is_broken_by_template(text: &str, broken: &Broken) -> bool {
    let at = text.floor_char_boundary(broken.span.start);
    let [start, end] = [at.saturating_sub(200), at + 200].map(|edge| text.floor_char_boundary(edge));
    let [before, after] =
        [text[start..at].rsplit('\n').next(), text[at..end].split('\n').next()].map(Option::unwrap_or_default);
    let line = [before, after].concat();
    // A shell's `${X}` is valid YAML, except in place of a key, or bare within brackets, where its brace is the fault.
    OPENINGS.iter().any(|opening| line.contains(opening))
        || line.trim_start().starts_with("${")
        || before.ends_with('$') && after.starts_with('{')
}

/// ytt's directives are comments, so its templates are valid YAML with values missing.
fn has_ytt_directive(text: &str, document: Span, root: &Node) -> bool {
    let (mut strings, mut comment_end) = (Vec::new(), 0);
    collect_strings(root, &mut strings);
    strings.sort_by_key(|string| string.start);
    text[document.clone()].match_indices('#').map(|(at, _)| document.start + at).any(|at| {
        let last = strings[..strings.partition_point(|string| string.start <= at)].last();
        let follows_a_word = text[..at].ends_with(|letter: char| !letter.is_whitespace());
        if at < comment_end || follows_a_word || last.is_some_and(|string| string.contains(&at)) {
            return false;
        }
        comment_end = text[at..].find('\n').map_or(text.len(), |length| at + length);
        ["#@ ", "#@overlay/"].iter().any(|opening| text[at..].starts_with(opening))
    })
}

fn collect_strings(node: &Node, strings: &mut Vec<Span>) {
    strings.extend(matches!(node.content, Content::Text(_)).then(|| node.span.clone()));
    node.items().iter().for_each(|item| collect_strings(item, strings));
    node.members().iter().for_each(|member| collect_strings(&member.value, strings));
}

/// ytt marks a document as an overlay above its `---`.
fn ends_in_ytt_annotation(before: &str) -> bool {
    let above = || before.lines().rev().skip(1).take_while(|line| line.trim().is_empty() || line.starts_with('#'));
    before.ends_with('\n') && above().any(|line| line.starts_with("#@overlay/"))
}

/// Cloud Run takes Knative's `apiVersion`, with other limits and features.
pub fn is_cloud_runs(object: &yaml::Object) -> bool {
    signs_of_cloud_run(object) > 0
}

/// Each of Google's keys is one. Its service account counts for two, as no cluster has one of that name.
pub fn signs_of_cloud_run(object: &yaml::Object) -> usize {
    let template = object.node.at(&["spec", "template"]);
    let parts =
        template.into_iter().chain([object.node]).filter(|_| object.api_version.starts_with(Kind::Service.group()));
    let signs = parts.map(|part| {
        let maps = ["labels", "annotations"].into_iter().filter_map(|map| part.at(&["metadata", map]));
        let is_googles = |key: &str| key.starts_with("run.googleapis.com/") || key == "cloud.googleapis.com/location";
        let account = part.at(&["spec"]).map_or("", |spec| spec.text_of("serviceAccountName"));
        maps.flat_map(Node::members).filter(|it| is_googles(&it.name)).count()
            + 2 * usize::from(account.ends_with(".gserviceaccount.com"))
    });
    signs.sum()
}

/// Other tools have a Service, a Route or an Ingress too, and some write them with no `apiVersion`.
pub fn is_meant_for_knative(object: &yaml::Object) -> bool {
    let has_a_version = |member: &yaml::Member| identity::group_meant(object.node.text_of(&member.name)).is_some();
    !object.api_version.is_empty()
        || object.node.members().iter().any(has_a_version)
        || object.node.at(&["spec", "template", "spec", "containers"]).is_some()
}
