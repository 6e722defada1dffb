//! Values that a later step fills in, such as `${X}`, `<+x>` or `APP_NAME`, and images that kustomize replaces.
//!
//! A finding at such a value is about one that nobody knows yet. One about its key, such as an unknown field or a feature
//! that is off, holds whatever the value will be.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value;

use crate::document::syntax::Quoted;
use crate::document::yaml::{self, Content, Node};
use crate::document::{Document, Path, Step};
use crate::finding::{Finding, Report, Severity};
use crate::knative::Kind;
use crate::knative::config::EXAMPLE;
use crate::knative::schema;
use crate::rules::guards::files::placeholder::GUARD;
use crate::rules::guards::settings::config_invalid;

/// Those of shells and Flux, Make and Tekton, Go and Jinja, Harness, ERB, Octopus, and Concourse.
const SYNTAXES: [(&str, &str); 7] =
    [("${", "}"), ("$(", ")"), ("{{", "}}"), ("<+", ">"), ("<%", "%>"), ("#{", "}"), ("((", "))")];
/// These count only around a name, as in `<your-image>`.
const BRACKETS: [(&str, &str); 5] = [("<", ">"), ("{", "}"), ("__", "__"), ("%", "%"), ("@", "@")];
/// Without an underscore, most words in capitals are mistakes.
const WORDS: [&str; 9] =
    ["IMAGE", "REGISTRY", "PROJECT", "NAMESPACE", "USERNAME", "PLACEHOLDER", "CHANGEME", "REPLACEME", "TODO"];
const KO: &str = "ko://";
/// Stands for an image that a kustomization replaces.
const KUSTOMIZED: &str = "images:";

/// Bounds the search for a closing bracket, and the memory that paths take.
const MAX_BYTES: usize = 200;
const MAX_PLACEHOLDERS: usize = 1000;

fn placeholder_in(text: &str) -> Option<&str> {
    text.match_indices(['$', '{', ':', '<', '#', '(', '_', '%', '@']).find_map(move |(at, _)| {
        let rest = &text[at..text.floor_char_boundary(at + MAX_BYTES)];
        if rest.starts_with("://") && (text[..at] == *"ko" || text[..at].ends_with("\"ko")) {
            return Some(KO);
        }
        if let Some(name) = rest.strip_prefix('$').filter(|name| !name.starts_with(['{', '('])) {
            let name = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next()?;
            return is_in_capitals(name).then(|| &rest[..=name.len()]);
        }
        let enclosed = |(opening, closing): &(&str, &str)| {
            let inner = rest.strip_prefix(opening)?.split_once(closing)?.0;
            Some((inner, &rest[..opening.len() + inner.len() + closing.len()]))
        };
        let is_a_name = |(inner, whole): &(&str, &str)| {
            // In braces, more would be a map of YAML, as a selector in config-domain is.
            let marks = if whole.starts_with('<') { "_-. /:" } else { "_-." };
            inner.starts_with(|first: char| first.is_ascii_alphabetic())
                && inner.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
                && (whole.starts_with(['<', '{']) || is_in_capitals(inner))
        };
        let found = SYNTAXES.iter().find_map(enclosed).or_else(|| BRACKETS.iter().filter_map(enclosed).find(is_a_name));
        found.map(|(_, whole)| whole)
    })
}

fn is_in_capitals(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit())
        && !word.contains(|letter: char| letter.is_ascii_lowercase())
}

/// A bare word for `sed` to replace. It counts only in a name or an image, where capitals have no other use.
fn capitals_in<'t>(key: &str, text: &'t str) -> Option<&'t str> {
    let is_a_name = ["name", "namespace", "image"].contains(&key) || key.ends_with("Name");
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|_| is_a_name);
    words.find(|word| WORDS.contains(word) || word.trim_matches('_').contains('_') && is_in_capitals(word))
}

/// Knative, Kubernetes or a shell give these a meaning of their own.
fn is_literal(parents: &[Step], key: &str) -> bool {
    let list = if let [.., Step::Key(list), Step::Index(_)] = parents { list } else { "" };
    [EXAMPLE, "command", "args"].contains(&key)
        || matches!((list, key), ("env", "name" | "value") | ("envVars", "name"))
}

/// In these, `{{ }}` is Knative's own.
fn is_go_template(key: &str) -> bool {
    key.ends_with("-template") || key.ends_with("Template")
}

fn outside_actions(template: &str) -> impl Iterator<Item = &str> {
    let mut parts = template.split("{{");
    let first = parts.next();
    first.into_iter().chain(parts.filter_map(|part| Some(part.split_once("}}")?.1)))
}

/// kustomize matches an image with or without its tag and digest.
fn is_among(images: &HashSet<String>, image: &str) -> bool {
    let tagged = image.split('@').next().unwrap_or_default();
    let name = tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(tagged, |(name, _)| name);
    [image, tagged, name].into_iter().any(|it| images.contains(it))
}

/// What is yet to be filled in among all the inputs.
#[derive(Clone, Default)]
pub struct Unfilled {
    /// Those that a kustomization replaces.
    pub images: HashSet<String>,
    /// The kind and the name of each object that has a placeholder.
    objects: imbl::HashSet<(String, String)>,
}

impl Unfilled {
    pub fn note(&mut self, object: &yaml::Object) {
        if Placeholders::of(object.node, &HashSet::new()).by_path.values().any(|it| *it != KO) {
            self.objects.insert((object.kind.into(), object.metadata("name").into()));
        }
    }
}

/// Those of one object.
#[derive(Default)]
pub struct Placeholders<'n> {
    by_path: BTreeMap<Path, &'n str>,
}

impl<'n> Placeholders<'n> {
    pub fn of(object: &'n Node, images: &HashSet<String>) -> Self {
        let mut placeholders = Self::default();
        if !images.is_empty() || holds_any(object) {
            placeholders.collect(object, &mut Path::default(), images);
        }
        placeholders
    }

    fn collect(&mut self, node: &'n Node, at: &mut Path, images: &HashSet<String>) {
        if let Content::Text(text) = &node.content {
            let key = at.0.last().map_or("", Step::key);
            self.add(placeholder_in(text).or_else(|| capitals_in(key, text)), at);
        }
        for (index, item) in node.items().iter().enumerate() {
            at.0.push(Step::Index(index));
            self.collect(item, at, images);
            at.0.pop();
        }
        for member in node.members().iter().filter(|member| member.name.len() <= 2 * MAX_BYTES) {
            if !is_literal(&at.0, &member.name) {
                at.0.push(Step::Key(member.name.to_string()));
                self.add(placeholder_in(&member.name), at);
                match &member.value.content {
                    Content::Text(text) if is_go_template(&member.name) => {
                        // A name in brackets is a mistake for an action.
                        let is_sure = |it: &&str| {
                            SYNTAXES.iter().any(|(opening, _)| it.starts_with(opening)) || it.starts_with('$')
                        };
                        self.add(outside_actions(text).filter_map(placeholder_in).find(is_sure), at);
                    }
                    Content::Text(image) if member.name == "image" && is_among(images, image) => {
                        self.add(Some(KUSTOMIZED), at);
                    }
                    _ => self.collect(&member.value, at, images),
                }
                at.0.pop();
            }
        }
    }

    fn add(&mut self, placeholder: Option<&'n str>, at: &Path) {
        if let Some(placeholder) = placeholder.filter(|_| self.by_path.len() < MAX_PLACEHOLDERS) {
            self.by_path.entry(at.clone()).or_insert(placeholder);
        }
    }

    /// The place of the placeholder that a finding is about.
    fn behind(&self, finding: &Finding) -> Option<&Path> {
        let Some(Step::Key(key)) = finding.path.0.last().filter(|_| !self.by_path.is_empty()) else {
            return self.by_path.get_key_value(&finding.path).map(|(path, _)| path);
        };
        let is_about_key = finding.is_about_key || finding.fix.iter().any(|fix| fix.moves().next().is_some());
        let own = self.by_path.get_key_value(&finding.path).filter(|_| !is_about_key || placeholder_in(key).is_some());
        // Knative holds these to the object's own name or namespace.
        let tied = || match &*finding.path.to_string() {
            "spec.template.metadata.name" => Some("name"),
            "spec.ref.namespace" => Some("namespace"),
            _ => (key == "revisionName").then_some("name"),
        };
        own.or_else(|| self.by_path.get_key_value(&Path::of_keys(&["metadata", tied()?]))).map(|(path, _)| path)
    }

    /// The place of a placeholder that a guard may have read: its finding's own, or another in the same map.
    fn beside(&self, finding: &Finding) -> Option<&Path> {
        // A fix is offered only for what is certain, such as a misspelt key.
        let rule =
            Some(finding.rule).filter(|rule| rule.is_a_guards() && finding.fix.is_none() && !finding.is_about_key)?;
        let (_, map) = finding.path.0.split_last()?;
        // Neither another key nor an image makes an invalid value valid.
        let others = self
            .by_path
            .iter()
            .filter(|(_, it)| rule != config_invalid::GUARD.rule() && ![KO, KUSTOMIZED].contains(*it));
        let mut siblings =
            others.filter(|(path, _)| matches!(path.0.split_last(), Some((Step::Key(_), parents)) if parents == map));
        self.by_path.get_key_value(&finding.path).or_else(|| siblings.next()).map(|(path, _)| path)
    }

    /// For the cluster's own verdict, which knows no placeholders.
    pub fn remark_on(&self, finding: &mut Finding) {
        if finding.is_error() && self.behind(finding).is_some() {
            finding.message.add_advice("If this is an unrendered template, render it first");
        }
    }

    /// So that one unknown setting does not make a whole ConfigMap invalid.
    pub fn remove_from(&self, object: &mut Value) {
        for path in self.by_path.keys().filter(|path| path.0.first() != Some(&Step::Key("metadata".into()))) {
            if let Some((Step::Key(key), parents)) = path.0.split_last()
                && let Some(Value::Object(members)) = value_at(object, parents)
            {
                members.remove(key);
            }
        }
    }
}

fn holds_any(node: &Node) -> bool {
    let holds = |key: &str, value: &Node| match &value.content {
        Content::Text(text) => placeholder_in(text).or_else(|| capitals_in(key, text)).is_some(),
        _ => holds_any(value),
    };
    node.items().iter().any(|item| holds("", item))
        || node.members().iter().any(|it| placeholder_in(&it.name).is_some() || holds(&it.name, &it.value))
}

fn value_at<'v>(object: &'v mut Value, steps: &[Step]) -> Option<&'v mut Value> {
    steps.iter().try_fold(object, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

/// The placeholders that some rule has objected to.
#[derive(Clone)]
pub struct Unknowns<'p> {
    /// `None` for Knative's verdict alone, which tolerates none.
    placeholders: Option<&'p Placeholders<'p>>,
    unfilled: &'p Unfilled,
    paths: BTreeSet<Path>,
    /// Those where no text belongs, such as a port.
    mistyped: BTreeSet<Path>,
}

impl<'p> Unknowns<'p> {
    pub fn new(placeholders: Option<&'p Placeholders<'p>>, unfilled: &'p Unfilled) -> Self {
        Self { placeholders, unfilled, paths: BTreeSet::new(), mistyped: BTreeSet::new() }
    }

    /// Whether the finding may be gone once the placeholders are filled in.
    pub fn excuses(&mut self, finding: &Finding) -> bool {
        let steps = &finding.path.0;
        if let Some(path) = self.placeholders.and_then(|all| all.behind(finding).or_else(|| all.beside(finding))) {
            self.paths.insert(path.clone());
            return true;
        }
        // A guard also reads other objects, which have placeholders of their own.
        if finding.related.iter().any(|it| self.unfilled.objects.contains(&(it.kind.into(), it.name.clone()))) {
            return true;
        }
        // A value that is left out also upsets what holds it, such as the sum of a list's percents.
        let is_around = self.mistyped.range(&finding.path..).next().is_some_and(|path| path.0.starts_with(steps));
        let is_within = self.mistyped.range(..&finding.path).next_back().is_some_and(|path| steps.starts_with(&path.0));
        !steps.is_empty() && (is_around || is_within)
    }

    /// To be asked once types have been checked. If a placeholder is of a wrong type, gives the object without such
    /// values, and with a guess for each.
    pub fn stand_ins(&mut self, kind: Kind, object: &yaml::Object) -> Option<[Value; 2]> {
        self.mistyped = Some(self.paths.clone()).filter(|paths| !paths.is_empty())?;
        let fill = |object: &mut Value, paths: &[Path], value: &Value| {
            paths.iter().for_each(|path| value_at(object, &path.0).into_iter().for_each(|it| it.clone_from(value)));
        };
        let (mut without, mut open) = (object.to_value(), Vec::from_iter(self.mistyped.iter().cloned()));
        fill(&mut without, &open, &Value::Null);
        let mut guessed = without.clone();
        for guess in [1.into(), true.into(), Value::Null] {
            fill(&mut guessed, &open, &guess);
            let mut report = Report::default();
            schema::wrong_types(kind, Document::of(&guessed).unwrap_or_default().root(), &mut report);
            open = report.findings.into_iter().map(|it| it.path).filter(|path| self.mistyped.contains(path)).collect();
        }
        Some([without, guessed])
    }

    pub fn warnings(self) -> impl Iterator<Item = Finding> {
        self.paths.into_iter().filter_map(move |path| {
            let message = match *self.placeholders?.by_path.get(&path)? {
                KO => say!(
                    "ko has yet to put an image in the place of this import path",
                    "To check the result, run `ko resolve -f FILE | kn-usher check -`"
                ),
                KUSTOMIZED => say!(
                    "a kustomization replaces this image, so it is not checked",
                    "Check the kustomization's folder, where it can be built"
                ),
                placeholder => say!(
                    ("{} is a placeholder, so this value is not checked", Quoted(placeholder)),
                    "Fill it in before applying, and pipe the result to `kn-usher check -`"
                ),
            };
            Some(Finding::new(GUARD.rule(), Severity::Warning, path, message))
        })
    }
}
