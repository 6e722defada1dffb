//! Finds an edit among the files of one environment.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crate::check::Run;
use crate::check::input::Resident;
use crate::document::{Path, Step};
use crate::knative::Kind;
use crate::rules::effects::Site;
use crate::sources::deployment::Environment;

pub(super) struct Places<'p> {
    run: &'p Run<'p>,
    environment: Environment,
    /// By kind, namespace and name. A cluster has one of each setting, so those go by less.
    objects: OnceCell<HashMap<[String; 3], Resident<'p>>>,
    /// Where each line of a file ends.
    lines: RefCell<HashMap<usize, Vec<usize>>>,
}

impl<'p> Places<'p> {
    pub fn new(run: &'p Run<'p>, environment: Environment) -> Self {
        Self { run, environment, objects: OnceCell::new(), lines: RefCell::default() }
    }

    fn object(&self, key: [&str; 3]) -> Option<&Resident<'p>> {
        let objects = self.objects.get_or_init(|| {
            let keyed = self.run.residents(self.environment.positions()).filter_map(|resident| {
                let object = &resident.object;
                let key = match self.run.identity(object)?.ok()? {
                    Kind::KnativeServing => [object.kind, "", ""],
                    Kind::ConfigMap => [object.kind, "", object.metadata("name")],
                    _ => [object.kind, self.run.options.namespace_of(object), object.metadata("name")],
                };
                Some((key.map(String::from), resident))
            });
            keyed.collect()
        });
        objects.get(&key.map(String::from))
    }

    fn holder(&self, site: &Site) -> Option<(&Resident<'p>, Path)> {
        let path = |keys: &[&str]| Path(keys.iter().map(|key| Step::Key(key.to_string())).collect());
        let serving = self.object([Kind::KnativeServing.name(), "", ""]);
        match site {
            Site::Object(it, path) => Some((self.object([it.kind, &it.namespace, &it.name])?, path.clone())),
            Site::Release => Some((serving?, path(&["spec", "version"]))),
            Site::Setting(map, key) => {
                let sections = [map.name(), map.short_name()].map(|name| (serving, vec!["spec", "config", name]));
                let own = (self.object([Kind::ConfigMap.name(), "", map.name()]), vec!["data"]);
                let holders = sections.into_iter().chain([own]).filter_map(|(found, keys)| Some((found?, keys)));
                // The operator's section wins over the ConfigMap.
                let depth = |(found, keys): &(&Resident, Vec<&str>)| {
                    found.object.node.at(keys).map(|it| it.member(key).is_some())
                };
                let (found, keys) = holders.rev().max_by_key(depth)?;
                Some((found, path(&[&keys[..], &[key]].concat())))
            }
        }
    }

    /// The file, with the line where that is known. For what is removed, that is the line of its parent.
    pub fn find(&self, site: &Site) -> Option<String> {
        let (resident, path) = self.holder(site)?;
        let place = self.run.tracer.place(resident, &path);
        let source = self.run.inputs[place.file].source;
        let mut lines = self.lines.borrow_mut();
        let ends =
            lines.entry(place.file).or_insert_with(|| source.text.match_indices('\n').map(|(at, _)| at).collect());
        let line = place.span.map(|span| format!(":{}", ends.partition_point(|end| *end < span.start) + 1));
        Some(source.name() + &line.unwrap_or_default())
    }

    pub fn file(&self, site: &Site) -> Option<String> {
        Some(self.holder(site)?.0.input.source.name())
    }
}
