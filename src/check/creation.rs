//! One object's way through the API server: decoding, defaulting, the schema, and validation.

use std::collections::HashSet;
use std::io;

use serde_json::Value;

use super::placeholder::{Placeholders, Unfilled, Unknowns};
use super::relocation;
use super::repeats::repeated_keys;
use crate::document::yaml;
use crate::document::{Document, Edits, Field, Path, Step};
use crate::finding::{Finding, Report, Severity};
use crate::knative::schema;
use crate::knative::{Kind, Object};
use crate::report::Stage;
use crate::rules::guards::files::{duplicate_key, insecure_defaults, placeholder};
use crate::rules::guards::{self, Context};
use crate::rules::stock::config_map::is_sent_to_webhook;
use crate::rules::{Request, metadata, stock};

/// The most that the API server reads of a request.
const MAX_MEBIBYTES: usize = 3;

const WRITE_IT_DOWN: &str = "Write that in the manifest, for clusters without kn-usher";

/// The cluster that we imagine.
pub struct Cluster<'a> {
    pub context: Context<'a>,
    pub has_guards: bool,
    pub namespace: &'a str,
    /// Otherwise `namespace` is a guess.
    pub knows_namespace: bool,
    pub unfilled: &'a Unfilled,
}

struct Findings<'p> {
    list: Vec<(Stage, Finding)>,
    unknowns: Unknowns<'p>,
}

impl Findings<'_> {
    /// Runs one stage, and says whether the object got through it.
    fn stage(&mut self, stage: Stage, run: impl FnOnce(&mut Report)) -> bool {
        let mut report = Report::default();
        run(&mut report);
        let omitted = [Severity::Error, Severity::Warning].map(|severity| (severity, report.omitted(severity)));
        report.findings.retain(|finding| !self.unknowns.excuses(finding));
        let passed = !report.has_errors();
        self.list.extend(report.findings.into_iter().map(|finding| (stage, finding)));
        for (severity, more) in omitted.into_iter().filter(|(_, more)| *more > 0) {
            self.about_whole(
                stage,
                severity,
                format!("{more} more findings are not shown. Fix these, and check again"),
            );
        }
        passed
    }

    fn about_whole(&mut self, stage: Stage, severity: Severity, message: String) {
        self.list.push((stage, super::finding(severity, Path::default(), message)));
    }
}

impl Cluster<'_> {
    pub fn create(&self, kind: Kind, object: &yaml::Object) -> Vec<(Stage, Finding)> {
        let placeholders = Placeholders::of(object.node, &self.unfilled.images);
        let unknowns = Unknowns::new(&placeholders, self.unfilled, self.has_guards);
        let mut findings = Findings { list: Vec::new(), unknowns };
        if let Err(cause) = self.decode_and_admit(kind, object, &mut findings) {
            findings.about_whole(Stage::Schema, Severity::Error, format!("{cause}. Make it smaller"));
        }
        findings.list.iter_mut().for_each(|(_, finding)| placeholders.remark_on(finding));
        let repeats = if self.has_guards { repeated_keys(object.node) } else { Vec::new() };
        let of_text = findings.unknowns.warnings().map(|it| (&placeholder::GUARD, it));
        let of_text = Vec::from_iter(of_text.chain(repeats.into_iter().map(|it| (&duplicate_key::GUARD, it))));
        let mut list = findings.list;
        relocation::merge_with_guards(&mut list);
        // It may well be applied to the namespace that it refers to.
        if self.has_guards && !self.knows_namespace && object.metadata("namespace").is_empty() {
            list.retain(|(stage, it)| *stage != Stage::Knative || !is_of_foreign_target(it));
        }
        if !of_text.is_empty() || list.iter().any(|(_, finding)| is_of_insecure_defaults(finding)) {
            let tune = |written: Field| {
                let own = of_text.into_iter().filter_map(|(guard, it)| self.context.policy.grade(guard, it, written));
                list.retain_mut(|(_, it)| !is_of_insecure_defaults(it) || self.tune_insecure_defaults(it, written));
                list.extend(own.map(|finding| (Stage::Knative, finding)));
            };
            object.read(tune).unwrap_or_default();
        }
        list
    }

    /// Says whether the warning stays. It keeps the id `knative`, which scripts rely on.
    fn tune_insecure_defaults(&self, warning: &mut Finding, written: Field) -> bool {
        let (policy, guard) = (self.context.policy, &insecure_defaults::GUARD);
        if !self.has_guards {
            return policy.is_on(guard);
        }
        warning.message += ". To hide this, use --rule insecure-defaults=off";
        warning.severity = policy.severity(guard, Severity::Warning);
        policy.applies(guard, written)
    }

    fn decode_and_admit(&self, kind: Kind, object: &yaml::Object, findings: &mut Findings) -> anyhow::Result<()> {
        let is_small = serde_json::to_writer(Quota(MAX_MEBIBYTES << 20), object.node).is_ok();
        anyhow::ensure!(is_small, "the object is over the {MAX_MEBIBYTES} MiB that the API server accepts");
        if !object.read(|written| findings.stage(Stage::Schema, |report| schema::strict(kind, written, report)))? {
            return Ok(());
        }
        let Some([without, guessed]) = findings.unknowns.stand_ins(kind, object) else {
            return self.admit(kind, object.to_value(), findings);
        };
        // A fault is certain if it is there whatever the unknown numbers are.
        let mut second = Findings { list: findings.list.clone(), unknowns: findings.unknowns.clone() };
        self.admit(kind, without, findings)?;
        self.admit(kind, guessed, &mut second)?;
        let confirmed = HashSet::<_>::from_iter(second.list.iter().map(|(_, it)| (it.rule, &it.path)));
        findings.list.retain(|(_, it)| confirmed.contains(&(it.rule, &it.path)));
        Ok(())
    }

    /// A stage that fails ends the way, as later ones would only tell of the same mistake again.
    fn admit(&self, kind: Kind, mut object: Value, findings: &mut Findings) -> anyhow::Result<()> {
        as_decoded(kind, &mut object, self.namespace);
        let settings = self.context.settings;
        if self.has_guards {
            mutate(kind, &mut object, findings, |request, edits, report| {
                guards::apply_defaults(request, &self.context, edits, report);
                for change in &mut report.findings {
                    change.message = format!("kn-usher would have this {}. {WRITE_IT_DOWN}", change.message);
                }
            })?;
        }
        let is_stocks = stock::KINDS.contains(&kind);
        let defaults = |request: &Request, edits: &mut Edits, report: &mut Report| {
            stock::apply_defaults(request, settings, edits, report);
        };
        if is_stocks && !mutate(kind, &mut object, findings, defaults)? {
            return Ok(());
        }
        generate_name(&mut object);

        let document = Document::of(&object)?;
        let request = Request::create(kind, document.root().namespace(), document.root());
        let fits_schema = findings.stage(Stage::Schema, |report| {
            metadata::check(kind, request.object, report);
            schema::required(kind, request.object, settings.release, report);
        });
        if fits_schema && is_stocks {
            let validate = |report: &mut Report| {
                stock::validate(&request, settings, report);
                report.findings.iter_mut().for_each(|denial| relocation::offer(request.object, denial));
            };
            if findings.stage(Stage::Knative, validate) {
                findings.stage(Stage::Pod, |report| stock::foresee_dry_run(&request, report));
            }
        } else if fits_schema && kind == Kind::ConfigMap {
            findings.stage(Stage::Knative, |report| self.validate_config_map(&request, report));
        }
        if self.has_guards {
            findings.stage(Stage::Knative, |report| guards::check(&request, &self.context, report));
        }
        Ok(())
    }

    /// A cluster stores a bad ConfigMap that lacks the labels, and Knative then fails to load it.
    fn validate_config_map(&self, request: &Request, report: &mut Report) {
        stock::validate_config_map(request, self.context.settings, report);
        if is_sent_to_webhook(request.object) {
            return;
        }
        let written: HashSet<&str> = request.object.get("data").members().map(|(key, _)| key).collect();
        // The guards speak of what is written. A key that is missing is no sure mistake, as this may be a patch.
        let is_written = |it: &Finding| matches!(it.path.0.last(), Some(Step::Key(key)) if written.contains(&**key));
        report.findings.retain(|finding| !(self.has_guards && finding.is_error() && is_written(finding)));
        report.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
}

/// Knative has no other warning for a `securityContext` as a whole.
fn is_of_insecure_defaults(finding: &Finding) -> bool {
    let is_there = matches!(finding.path.0.last(), Some(Step::Key(key)) if key == "securityContext");
    is_there && finding.rule.is_none() && !finding.is_error()
}

/// Knative holds a DomainMapping's target to the mapping's own namespace.
fn is_of_foreign_target(finding: &Finding) -> bool {
    finding.rule.is_none() && finding.path.0 == ["spec", "ref", "namespace"].map(|key| Step::Key(key.into()))
}

/// Takes that many bytes, and keeps none.
struct Quota(usize);

impl io::Write for Quota {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::QuotaExceeded)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Applies a mutating webhook's edits, and says whether it let the object through.
fn mutate(
    kind: Kind,
    object: &mut Value,
    findings: &mut Findings,
    webhook: impl FnOnce(&Request, &mut Edits, &mut Report),
) -> anyhow::Result<bool> {
    let (document, mut edits) = (Document::of(object)?, Edits::default());
    let request = Request::create(kind, document.root().namespace(), document.root());
    let passed = findings.stage(Stage::Knative, |report| webhook(&request, &mut edits, report));
    drop(document);
    edits.check_size()?;
    json_patch::patch_unsafe(object, &edits.to_patch())?;
    Ok(passed)
}

/// The object as webhooks are sent it: in a namespace, without nulls, and without the status that a create ignores.
fn as_decoded(kind: Kind, object: &mut Value, namespace: &str) {
    if let Some(members) = object.as_object_mut() {
        members.remove("status");
    }
    // Where Go decodes a map of strings, null reads as the empty one.
    for texts in ["/metadata/labels", "/metadata/annotations", "/data"] {
        let members = object.pointer_mut(texts).and_then(Value::as_object_mut).into_iter().flatten();
        members.filter(|(_, text)| text.is_null()).for_each(|(_, text)| *text = "".into());
    }
    drop_nulls(object);
    if object["metadata"]["namespace"].as_str().unwrap_or_default().is_empty() && kind != Kind::ClusterDomainClaim {
        object["metadata"]["namespace"] = namespace.into();
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => members.retain(|_, member| {
            drop_nulls(member);
            !member.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// The API server adds five random letters to at most 58 of the prefix.
fn generate_name(object: &mut Value) {
    let [name, prefix] = ["name", "generateName"].map(|key| object["metadata"][key].as_str().unwrap_or_default());
    if name.is_empty() && !prefix.is_empty() {
        object["metadata"]["name"] = format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(58)]).into();
    }
}
