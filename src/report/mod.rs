//! What `check`, `audit` and `migrate` have found, and the formats in which they say it.

pub mod baseline;
mod diff;
mod explanation;
mod github;
mod location;
pub mod plan;
mod sarif;
mod secrets;
mod summary;
mod text;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

pub use self::diff::diff;
pub use self::explanation::{Examined, Explained};
use self::location::Location;
pub use self::location::{Replacement, locate};
pub use self::summary::Skipped;
pub use self::text::write as write_text;
use crate::document::Path;
use crate::document::syntax::{OneLine, Quoted};
use crate::document::yaml::{self, Broken, Span};
use crate::finding::{Finding, Message, Related, Rule, Severity};
use crate::knative::Kind;
use crate::knative::config::detection::Detected;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Like a compiler's, for people
    Text,
    /// One JSON object
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// Its fields are the JSON format.
#[derive(Clone, Serialize)]
pub struct Diagnostic {
    #[serde(serialize_with = "severity_name")]
    pub severity: Severity,
    #[serde(serialize_with = "as_text")]
    rule: Rule,
    #[serde(serialize_with = "as_line")]
    message: Message,
    #[serde(skip_serializing_if = "String::is_empty")]
    field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<Subject>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Related>,
    #[serde(flatten)]
    location: Option<Location>,
    /// Those in which it was found, if they have names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub environments: Vec<String>,
    /// Whether `--fix` has a way to mend it.
    #[serde(skip_serializing_if = "is_default")]
    pub fixable: bool,
    #[serde(skip)]
    pub replacement: Option<Box<Replacement>>,
}

impl Diagnostic {
    pub fn new(rule: Rule, severity: Severity, message: impl Into<Message>) -> Self {
        let Message { consequence, advice } = message.into();
        let message = Message::new(OneLine(&consequence), OneLine(&advice));
        let (field, object, related, location, environments, fixable, replacement) = Default::default();
        Self { severity, rule, message, field, object, related, location, environments, fixable, replacement }
    }

    pub fn of(finding: &Finding) -> Self {
        Self { related: finding.related.clone(), ..Self::new(finding.rule, finding.severity, finding.message.clone()) }
    }

    /// For a finding on an object in a cluster.
    pub fn of_stored(finding: &Finding, kind: Kind, namespace: &str, name: &str) -> Self {
        Self::of(finding).about(&Subject::new(kind.api_version(), kind.name(), namespace, name), &finding.path)
    }

    pub fn broken(broken: Broken) -> (Span, Self) {
        (broken.span, Self::new(Rule::YAML, Severity::Error, broken.message))
    }

    pub fn note(&mut self, sentence: &str) {
        self.message.add_advice(sentence);
    }

    pub fn about(self, subject: &Subject, path: &Path) -> Self {
        Self { object: Some(subject.clone()), field: path.to_string(), ..self }
    }

    /// For a finding whose line is not known.
    pub fn in_file(self, file: String) -> Self {
        Self { location: Some(Location { file, position: None }), ..self }
    }

    /// What stays the same when its file, its line or its place in a list changes. `namespace` is the assumed one.
    pub fn identity(&self, namespace: &str) -> (Rule, Severity, String, String) {
        let object = self.object.iter().map(|it| match (it.kind == "ConfigMap", it.namespace.is_empty()) {
            (true, _) => it.name.clone(),
            (_, is_assumed) => [&*it.kind, if is_assumed { namespace } else { &it.namespace }, &it.name].join("/"),
        });
        (self.rule, self.severity, self.field_in_any_item(), object.collect())
    }

    /// `containers[1].image` becomes `containers[].image`.
    fn field_in_any_item(&self) -> String {
        Vec::from_iter(self.field.split('[').map(|part| part.trim_start_matches(char::is_numeric))).join("[")
    }

    /// What tells it from others at its place. Without a line, that takes the object too.
    pub fn fault(&self, with_object: bool) -> (Rule, Severity, String, String) {
        let object = self.object.iter().filter(|_| with_object).map(|it| format!("{}/{}", it.kind, it.name));
        (self.rule, self.severity, self.field.clone(), object.collect())
    }

    /// The object, the field and the message, for formats that have one line for them.
    fn in_full(&self) -> String {
        let object = self.object.as_ref().map(Subject::to_string).unwrap_or_default();
        let environments = self.environments().map(|names| format!(" (for {names})")).unwrap_or_default();
        let parts = [object, self.field.clone(), format!("{}{environments}", self.message.line())];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(": ")
    }

    fn environments(&self) -> Option<String> {
        let names =
            Vec::from_iter(self.environments.iter().filter(|name| *name != ".").map(|it| OneLine(it).to_string()));
        (!names.is_empty()).then(|| first_few(&names))
    }
}

fn name_of(severity: Severity) -> &'static str {
    match severity {
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

fn as_line<S: Serializer>(message: &Message, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&message.line())
}

fn severity_name<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(name_of(*severity))
}

/// The object that a diagnostic is about.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    api_version: String,
    kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    namespace: String,
    name: String,
}

impl Subject {
    /// Longer than any valid name. Every diagnostic has a copy.
    const MAX_CHARS: usize = 320;

    fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        let [api_version, kind, namespace, name] =
            [api_version, kind, namespace, name].map(|part| part.chars().take(Self::MAX_CHARS).collect());
        Self { api_version, kind, namespace, name }
    }

    pub fn written(object: &yaml::Object) -> Self {
        Self::new(object.api_version, object.kind, object.metadata("namespace"), object.metadata("name"))
    }

    /// `Service/shop/web`
    fn full_name(&self) -> String {
        let parts = [&self.kind, &self.namespace, &self.name].map(String::as_str);
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/")
    }
}

/// `Service "shop/web"`
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.kind.is_empty() { "object" } else { &self.kind }.escape_debug();
        match (self.namespace.as_str(), self.name.as_str()) {
            (_, "") => write!(f, "{kind}"),
            ("", name) => write!(f, "{kind} {}", Quoted(name)),
            (namespace, name) => write!(f, "{kind} {}", Quoted(&format!("{namespace}/{name}"))),
        }
    }
}

#[derive(Default)]
pub struct Outcome {
    pub diagnostics: Vec<Diagnostic>,
    /// How many objects were judged.
    pub objects: usize,
    /// The releases whose rules judged them, each once.
    pub releases: Vec<Detected>,
    /// How many environments had an object to judge.
    pub environments: usize,
    /// How many objects leave a securityContext to Kubernetes' defaults, and have no finding for that.
    pub insecure: usize,
    /// Each folder that was not built or file that was not read, with the cause.
    pub unread: Vec<(String, String)>,
    pub skipped: BTreeMap<Skipped, usize>,
    /// The files that count as [`Skipped::OtherTemplates`].
    pub templates: Vec<String>,
    /// Whether standard input was read, which `--fix` cannot rewrite.
    pub is_piped: bool,
    /// How many findings the baseline had, and how many were fixed. Neither are among the diagnostics.
    pub baselined: usize,
    pub fixed: usize,
}

impl Outcome {
    pub fn skip(&mut self, what: Skipped, count: usize) {
        if count > 0 {
            *self.skipped.entry(what).or_default() += count;
        }
    }

    pub fn add_release(&mut self, release: Detected) {
        if !self.releases.contains(&release) {
            self.releases.push(release);
        }
    }

    pub fn skip_template(&mut self, file: String) {
        self.skip(Skipped::OtherTemplates, 1);
        self.templates.push(file);
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Text => write_text(&self.diagnostics, out).and_then(|()| writeln!(out, "{self}")),
            Format::Github => github::write(&self.diagnostics, out).and_then(|()| writeln!(out, "{self}")),
            Format::Json => {
                let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
                let Self { objects, baselined, fixed, insecure: insecure_defaults, .. } = *self;
                let unread =
                    self.unread.iter().map(|(path, cause)| serde_json::json!({"path": path, "cause": cause})).collect();
                let (skipped, findings) = (self.skipped.clone(), &self.diagnostics);
                write_json(
                    &Json { objects, errors, warnings, skipped, unread, insecure_defaults, baselined, fixed, findings },
                    out,
                )
            }
            Format::Sarif => write_json(&sarif::log(&self.diagnostics), out),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    objects: usize,
    errors: usize,
    warnings: usize,
    #[serde(skip_serializing_if = "is_default")]
    skipped: BTreeMap<Skipped, usize>,
    #[serde(skip_serializing_if = "is_default")]
    unread: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "is_default")]
    insecure_defaults: usize,
    #[serde(skip_serializing_if = "is_default")]
    baselined: usize,
    #[serde(skip_serializing_if = "is_default")]
    fixed: usize,
    findings: &'a [Diagnostic],
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn write_json(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", printable(&serde_json::to_string_pretty(value)?))
}

/// Escapes, as JSON would, each control character that is no tab or line end. A terminal would obey it.
pub fn printable(text: &str) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    let controls = text.char_indices().filter(|(_, letter)| letter.is_control() && !matches!(letter, '\t' | '\n'));
    for (at, control) in controls.filter(|(at, _)| !text[*at..].starts_with("\r\n")) {
        result.extend([&text[done..at], &format!("\\u{:04x}", control as u32)]);
        done = at + control.len_utf8();
    }
    result + &text[done..]
}

pub fn counted(count: usize, noun: &str) -> String {
    let plural = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { plural })
}

/// `a, b, c and 2 more`
fn first_few(names: &[String]) -> String {
    let (first, rest) = names.split_at(names.len().min(3));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    first.join(", ") + &more
}
