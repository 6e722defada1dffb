//! One object's way through the API server: decoding, defaulting, the schema, and validation.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io;

use serde_json::Value;

use super::placeholder::{Placeholders, Unknowns};
use super::repeats::repeated_keys;
use super::surroundings::Surroundings;
use super::{Options, relocation};
use crate::document::{Document, Field, Path, yaml};
use crate::finding::{Finding, Report, Rule, Severity};
use crate::knative::config::ConfigMap;
use crate::knative::{Kind, Object, schema};
use crate::rules::guards::Policy;
use crate::rules::guards::files::{duplicate_key, placeholder};
use crate::rules::{Origin, Request, Stage, judge, stock};

/// The most that the API server reads of a request.
const MAX_MEBIBYTES: usize = 3;

/// The cluster that we imagine.
pub struct Cluster<'a> {
    pub surroundings: &'a Surroundings,
    pub policy: &'a Policy,
    pub options: &'a Options,
    /// For an object that names none.
    pub namespace: &'a str,
    /// Whether an overlay that we have not seen at work may supply what the object lacks.
    pub is_base: bool,
}

impl<'a> Cluster<'a> {
    pub fn new(surroundings: &'a Surroundings, policy: &'a Policy, options: &'a Options) -> Self {
        Self { surroundings, policy, options, namespace: options.namespace(), is_base: false }
    }

    pub fn create(&self, kind: Kind, object: &yaml::Object) -> Vec<Finding> {
        let (Surroundings { world, unfilled, .. }, has_guards) = (self.surroundings, !self.options.stock_only);
        let placeholders = Placeholders::of(object.node, &unfilled.images);
        let unknowns = RefCell::new(Unknowns::new(has_guards.then_some(&placeholders), unfilled));
        let mut findings = self.decode_and_admit(kind, object, &unknowns).unwrap_or_else(|cause| {
            vec![Finding::new(Rule::SCHEMA, Severity::Error, Path::default(), say!("{cause}", "Make it smaller"))]
        });
        findings.iter_mut().for_each(|finding| placeholders.remark_on(finding));
        // It may well be applied to the namespace that it refers to.
        if has_guards && self.options.namespace.is_none() && object.metadata("namespace").is_empty() {
            findings.retain(|finding| !is_of_foreign_target(finding));
        }
        let repeats = if has_guards { repeated_keys(object.node) } else { Vec::new() };
        let of_text = unknowns.into_inner().warnings().map(|it| (&placeholder::GUARD, it));
        let of_text = Vec::from_iter(of_text.chain(repeats.into_iter().map(|it| (&duplicate_key::GUARD, it))));
        if !of_text.is_empty() {
            let grade = |written: Field| {
                let namespace = Some(written.namespace()).filter(|it| !it.is_empty()).unwrap_or(self.namespace);
                let policy = self.policy.in_namespace(world.lister(), namespace, Origin::File);
                findings.extend(of_text.into_iter().filter_map(|(guard, it)| policy.grade(guard, it, written)))
            };
            object.read(grade).unwrap_or_default();
        }
        findings
    }

    fn decode_and_admit(
        &self,
        kind: Kind,
        object: &yaml::Object,
        unknowns: &RefCell<Unknowns>,
    ) -> anyhow::Result<Vec<Finding>> {
        let is_small = serde_json::to_writer(Quota(MAX_MEBIBYTES << 20), object.node).is_ok();
        anyhow::ensure!(is_small, "the object is over the {MAX_MEBIBYTES} MiB that the API server accepts");
        let mut decoding = Report::default();
        object.read(|written| {
            schema::strict(kind, written, &mut decoding);
            stock::allow_for_newer_release(kind, written, &self.surroundings.world.settings, &mut decoding);
        })?;
        decoding.findings.retain(|finding| !unknowns.borrow_mut().excuses(finding));
        decoding.findings.iter_mut().for_each(|finding| finding.rule = Rule::SCHEMA);
        let (is_refused, mut findings) = (decoding.has_errors(), with_the_rest_counted(decoding, Rule::SCHEMA));
        if is_refused {
            return Ok(findings);
        }
        let stand_ins = unknowns.borrow_mut().stand_ins(kind, object);
        let Some([without, guessed]) = stand_ins else {
            findings.extend(self.admit(kind, object.to_value(), unknowns)?);
            return Ok(findings);
        };
        // A fault is certain if it is there whatever the unknown numbers are.
        let second = self.admit(kind, guessed, &unknowns.clone())?;
        let confirmed = HashSet::<_>::from_iter(second.iter().map(|it| (it.rule, &it.path)));
        findings.extend(
            self.admit(kind, without, unknowns)?.into_iter().filter(|it| confirmed.contains(&(it.rule, &it.path))),
        );
        Ok(findings)
    }

    fn admit(&self, kind: Kind, mut object: Value, unknowns: &RefCell<Unknowns>) -> anyhow::Result<Vec<Finding>> {
        as_decoded(kind, &mut object, self.namespace);
        generate_name(&mut object);
        let document = Document::of(&object)?;
        let (root, doubted) = (document.root(), RefCell::new(Vec::new()));
        // A finding that is set aside does not keep the object from the later stages.
        let is_excused = &|finding: &Finding| {
            let may_be_supplied = self.is_base && !root.at(&finding.path).exists();
            if may_be_supplied || unknowns.borrow_mut().excuses(finding) {
                return true;
            }
            let warning = self.doubts(finding).then(|| Finding { severity: Severity::Warning, ..finding.clone() });
            warning.map(|warning| doubted.borrow_mut().push(warning)).is_some()
        };
        let request = Request { is_excused, ..Request::create(kind, root.namespace(), root) };
        let stages = if self.options.stock_only { Stage::STOCK } else { Stage::ALL };
        let mut report = judge(self.surroundings.world.lister(), self.policy, &request, stages).report;
        let unfixed = report.findings.iter_mut().filter(|it| it.rule == Rule::KNATIVE && it.fix.is_none());
        unfixed.for_each(|denial| relocation::offer(root, denial));
        Ok([doubted.take(), with_the_rest_counted(report, Rule::KNATIVE)].concat())
    }

    /// Whether a denial rests on a setting that we cannot see. Most clusters turn some features on.
    fn doubts(&self, finding: &Finding) -> bool {
        let (world, Some(map)) = (self.surroundings.world.lister(), finding.config_map) else { return false };
        let sees_features = world.settings().has_seen(ConfigMap::Features) || world.sees(Kind::KnativeServing);
        let is_unseen = self.surroundings.has_unseen_edits || map == ConfigMap::Features.name() && !sees_features;
        is_unseen && !self.options.stock_only
    }
}

fn with_the_rest_counted(report: Report, rule: Rule) -> Vec<Finding> {
    let rest = [Severity::Error, Severity::Warning].map(|severity| {
        let more = Some(report.omitted(severity)).filter(|more| *more > 0)?;
        let message = say!("{more} more findings are not shown", "Fix these, and check again");
        Some(Finding::new(rule, severity, Path::default(), message))
    });
    report.findings.into_iter().chain(rest.into_iter().flatten()).collect()
}

/// Knative holds a DomainMapping's target to the mapping's own namespace.
fn is_of_foreign_target(finding: &Finding) -> bool {
    finding.rule == Rule::KNATIVE && finding.path == Path::of_keys(&["spec", "ref", "namespace"])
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
