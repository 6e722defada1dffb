//! Whom to judge again when an object changes: those whose last pass read it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::is_judged;
use crate::controllers::Key;
use crate::world::{Change, Dependency};

#[derive(Default)]
pub struct Dependents {
    /// `None` only bounds a range.
    readers: BTreeSet<(Dependency, Option<Arc<Key>>)>,
    reads: HashMap<Arc<Key>, Vec<Dependency>>,
    /// Those whose last plan waits for a kind to be listed.
    pub waiting: HashSet<Key>,
}

impl Dependents {
    /// Replaces what was known of that key.
    pub fn record(&mut self, key: &Key, reads: Vec<Dependency>) {
        if let Some((key, earlier)) = self.reads.remove_entry(key) {
            earlier.into_iter().for_each(|read| _ = self.readers.remove(&(read, Some(key.clone()))));
        }
        if !reads.is_empty() {
            let key = Arc::new(key.clone());
            self.readers.extend(reads.iter().map(|read| (*read, Some(key.clone()))));
            self.reads.insert(key, reads);
        }
    }

    pub fn affected(&self, change: &Change) -> Vec<Key> {
        let readers_of = |read| self.readers.range((read, None)..).take_while(move |(other, _)| *other == read);
        let readers =
            Dependency::touched_by(change).flat_map(readers_of).filter_map(|(_, key)| key.as_deref().cloned());
        let itself = is_judged(change.kind).then(|| Key::new(change.kind, &change.namespace, &change.name));
        readers.chain(itself).collect()
    }
}
