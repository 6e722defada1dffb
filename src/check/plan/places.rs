//! Finds an edit among the files of one environment.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use super::{Key, key_of};
use crate::check::Run;
use crate::check::input::Resident;
use crate::document::Path;
use crate::knative::Kind;
use crate::rules::effects::Site;

pub(super) struct Places<'p, 'r> {
    run: &'r Run<'r>,
    positions: Vec<usize>,
    /// Has the objects that these inputs lack.
    around: Option<&'p Self>,
    objects: OnceCell<HashMap<Key, Resident<'r>>>,
    /// Where each line of a file ends.
    lines: RefCell<HashMap<usize, Vec<usize>>>,
}

impl<'p, 'r> Places<'p, 'r> {
    pub fn new(run: &'r Run<'r>, positions: Vec<usize>) -> Self {
        Self { run, positions, around: None, objects: OnceCell::new(), lines: RefCell::default() }
    }

    /// As if that input came last.
    pub fn adding(&'p self, position: usize) -> Self {
        Self { around: Some(self), ..Self::new(self.run, vec![position]) }
    }

    fn object(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Resident<'r>> {
        let objects = self.objects.get_or_init(|| {
            self.run.residents(&self.positions).filter_map(|it| Some((key_of(&it, self.run)?, it))).collect()
        });
        objects.get(&(kind, namespace.into(), name.into())).or_else(|| self.around?.object(kind, namespace, name))
    }

    fn holder(&self, site: &Site) -> Option<(&Resident<'r>, Path)> {
        let serving = self.object(Kind::KnativeServing, "", "");
        match site {
            Site::Object(it, path) => {
                let kind = Kind::knatives().find(|kind| kind.name() == it.kind)?;
                Some((self.object(kind, &it.namespace, &it.name)?, path.clone()))
            }
            Site::Release => Some((serving?, Path::of_keys(&["spec", "version"]))),
            Site::Setting(map, key) => {
                let sections = [map.name(), map.short_name()].map(|name| (serving, vec!["spec", "config", name]));
                let own = (self.object(Kind::ConfigMap, "", map.name()), vec!["data"]);
                let holders = sections.into_iter().chain([own]).filter_map(|(found, keys)| Some((found?, keys)));
                // The operator's section wins over the ConfigMap.
                let depth = |(found, keys): &(&Resident, Vec<&str>)| {
                    found.object.node.at(keys).map(|it| it.member(key).is_some())
                };
                let (found, keys) = holders.rev().max_by_key(depth)?;
                Some((found, Path::of_keys(&[&keys[..], &[key]].concat())))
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
