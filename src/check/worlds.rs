//! Decides whose settings judge whom, where the repository has not said.

use std::collections::{BTreeMap, HashMap};
use std::path::Path as FilePath;

use serde_json::{Value, json};

use super::Options;
use super::input::{Input, Resident};
use super::judge::Remark;
use super::trace::Tracer;
use crate::document::{Document, Path};
use crate::finding::{Finding, Severity};
use crate::knative::{Kind, Object, config};
use crate::report::{Diagnostic, Subject};
use crate::rules::guards::files::config_duplicate::GUARD;
use crate::sources::deployment::Environment;
use crate::sources::files::{Role, name_of};

/// One of Knative's ConfigMaps, or a KnativeServing.
pub struct Setting<'i> {
    resident: Resident<'i>,
    /// Of the ConfigMap, or the kind's. A cluster has one of each.
    name: &'static str,
    data: Value,
}

pub struct Worlds<'i> {
    inputs: &'i [Input<'i>],
    options: &'i Options,
    /// By the position of their input.
    settings: Vec<Vec<Setting<'i>>>,
}

impl<'i> Worlds<'i> {
    pub fn new(inputs: &'i [Input<'i>], options: &'i Options) -> Self {
        let settings = inputs.iter().map(|input| {
            let own = input.residents().filter(|it| !input.is_skipped() && options.is_configured_by(&it.object));
            own.filter_map(setting).collect()
        });
        Self { inputs, options, settings: settings.collect() }
    }

    fn among<'s>(&'s self, positions: &'s [usize]) -> impl Iterator<Item = &'s Setting<'i>> {
        positions.iter().flat_map(|position| &self.settings[*position])
    }

    /// Whether any of them holds a setting, which shows that the repository installs Knative.
    pub fn has_settings(&self, environments: &[Environment]) -> bool {
        let mut positions = environments.iter().flat_map(Environment::positions);
        !self.options.config.is_empty() || positions.any(|at| !self.settings[*at].is_empty())
    }

    /// Parts the loose files where they hold alternatives, and lends the repository's settings to those that lack any.
    pub fn arrange(&self, environments: &[Environment]) -> Vec<Environment> {
        let parts =
            environments.iter().flat_map(|it| if it.name.is_empty() { self.part(it) } else { vec![it.clone()] });
        let mut environments = Vec::from_iter(parts);
        let own = |it: &Environment| {
            let is_patch = |at: usize| {
                matches!(self.inputs[at].source.role, Role::Patch)
                    && self.inputs[at].residents().any(|it| super::is_a_setting(it.object.kind))
            };
            let holders =
                Vec::from_iter(it.positions().copied().filter(|at| !self.settings[*at].is_empty() || is_patch(*at)));
            Some(holders).filter(|it| self.among(it).next().is_some())
        };
        let held = Vec::from_iter(environments.iter().map(own));
        let content = |holders: &[usize]| BTreeMap::from_iter(self.among(holders).map(|it| (it.name, it.data.clone())));
        // Declared environments are different clusters, so none takes another's.
        let [for_builds, for_declared] = [true, false].map(|takes_declared| {
            let lenders = held.iter().zip(&environments).filter(|(_, it)| takes_declared || !it.is_declared);
            let mut sets = lenders.filter_map(|(set, it)| Some((set.as_ref()?, it.has_unseen_edits)));
            sets.next().filter(|(first, _)| sets.all(|(other, _)| content(other) == content(first)))
        });
        for (environment, _) in environments.iter_mut().zip(&held).filter(|(_, own)| own.is_none()) {
            if let Some((set, has_unseen_edits)) = if environment.is_declared { for_declared } else { for_builds } {
                environment.context.extend(set);
                environment.has_unseen_edits |= has_unseen_edits;
            } else {
                environment.may_have_any_settings = held.iter().any(Option::is_some);
            }
        }
        environments.retain(|it| !it.only_lends);
        environments
    }

    /// A setting that has a rival governs the widest folder that holds no rival. A file goes with the nearest of those
    /// folders, and sees the files of the ones around it.
    fn part(&self, loose: &Environment) -> Vec<Environment> {
        let path = |position: usize| &*self.inputs[position].source.entry.real_path;
        let mut namesakes = HashMap::<_, Vec<_>>::new();
        self.among(&loose.members).for_each(|it| namesakes.entry(it.name).or_default().push(it));
        let mut parts = BTreeMap::<&FilePath, Environment>::new();
        for own in self.among(&loose.members) {
            let (input, others) = (own.resident.input, namesakes[own.name].iter().filter(|it| it.data != own.data));
            let rivals = others.map(|it| it.resident.input.position).filter(|at| *at != input.position);
            let (rivals, file) = (Vec::from_iter(rivals.map(path)), path(input.position));
            let has_no_rival = |folder: &&FilePath| !rivals.iter().any(|rival| rival.starts_with(folder));
            let widest = file.ancestors().skip(1).take_while(has_no_rival).last();
            let beside = file.parent().filter(|folder| rivals.iter().all(|rival| rival.parent() != Some(folder)));
            let governed = widest.or(beside).unwrap_or(file);
            if !rivals.is_empty() {
                let up = file.ancestors().position(|it| it == governed).unwrap_or_default();
                let typed = input.source.entry.path.ancestors().nth(up).unwrap_or(governed);
                let name = Some(name_of(typed)).filter(|name| !name.is_empty()).unwrap_or(".".into());
                parts.insert(governed, Environment { name, only_lends: loose.only_lends, ..Environment::default() });
            }
        }
        let mut rest = Environment { members: Vec::new(), ..loose.clone() };
        for position in &loose.members {
            let nearest = path(*position).ancestors().find(|folder| parts.contains_key(folder));
            nearest.and_then(|folder| parts.get_mut(folder)).unwrap_or(&mut rest).members.push(*position);
        }
        let with_context = |(folder, part): (&&FilePath, &Environment)| {
            let around = Vec::from_iter(folder.ancestors().skip(1).filter_map(|it| parts.get(it)).chain([&rest]));
            Environment { context: around.iter().rev().flat_map(|it| it.members.clone()).collect(), ..part.clone() }
        };
        Vec::from_iter(parts.iter().map(with_context).chain([rest.clone()]))
    }

    /// Each setting that differs from the one before it of its name, with that one.
    pub fn rivals<'s>(&'s self, environment: &'s Environment) -> impl Iterator<Item = [&'s Setting<'i>; 2]> {
        let mut last = HashMap::new();
        self.among(&environment.members)
            .filter_map(move |own| Some([own, last.insert(own.name, own).filter(|it| it.data != own.data)?]))
    }

    pub fn duplicates(&self, environment: &Environment, tracer: &Tracer) -> Vec<Remark> {
        let path = Path::of_keys(&["metadata", "name"]);
        let remark = |[own, earlier]: [&Setting; 2]| {
            let (name, [here, there]) = (own.name, [own, earlier].map(|it| it.resident.input.source.name()));
            let message = say!(
                "{name} in {here} differs from the one before it, in {there}, and a cluster has only one",
                "Say which files go to which cluster, with [[environments]] in kn-usher.toml"
            );
            let finding = Finding::new(GUARD.rule(), Severity::Warning, path.clone(), message);
            let finding =
                own.resident.object.read(|written| self.options.policy.grade(&GUARD, finding, written)).ok()??;
            let diagnostic = Diagnostic::of(&finding).about(&Subject::written(&own.resident.object), &path);
            Some(Remark::new(tracer.place(&own.resident, &path), diagnostic))
        };
        let is_open = |[own, _]: &[&Setting; 2]| !self.options.config.iter().any(|it| configures(it, own.name));
        self.rivals(environment).filter(|_| !self.options.stock_only).filter(is_open).filter_map(remark).collect()
    }
}

fn setting(resident: Resident) -> Option<Setting> {
    let (object, value) = (&resident.object, resident.object.to_value());
    let (name, data) = if object.kind == Kind::KnativeServing.name() {
        let config = value["spec"]["config"].as_object().cloned().unwrap_or_default();
        (Kind::KnativeServing.name(), json!([config, value["spec"]["version"]]))
    } else {
        let mut data = value["data"].as_object().cloned().unwrap_or_default();
        data.remove(config::EXAMPLE);
        (*config::NAMES.iter().find(|name| **name == object.metadata("name"))?, data.into())
    };
    Some(Setting { resident, name, data })
}

fn configures(object: &Value, name: &'static str) -> bool {
    let document = Document::of(object).unwrap_or_default();
    match document.root().kind() {
        Some(Kind::ConfigMap) => document.root().name() == name,
        Some(Kind::KnativeServing) if name == Kind::KnativeServing.name() => true,
        Some(Kind::KnativeServing) => config::section_of(document.root(), name).exists(),
        _ => false,
    }
}
