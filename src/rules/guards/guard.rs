//! What a guard declares about itself. Dispatch, the watches, `audit`, `rules` and the manual all come from this.

use std::sync::LazyLock;

use super::Subject;
use crate::finding::{Level, Report, Rule};
use crate::knative::Kind;
use crate::rules::{Operation, Origin, Request};

pub struct Guard {
    /// Promised to users: never renamed, never reused.
    pub id: &'static str,
    pub summary: &'static str,
    /// Why it matters, with each line as the doc comment has it.
    pub doc: &'static str,
    /// Its folder is its group.
    pub module: &'static str,
    /// Unless `--rule` says otherwise.
    pub level: Level,
    /// Whether it runs at `/mutate`, which applies its fixes.
    pub mutates: bool,
    pub judges: &'static [Kind],
    /// The kinds that it looks up in [`Subject::world`].
    pub reads: &'static [Kind],
    pub needs: &'static [Need],
    /// Whether a finding can carry a fix.
    pub fixable: bool,
    /// Manifests as a diff: `-` marks lines of the mistake, and `+` lines of its correction. For a guard that needs an
    /// update, the last two are the object before and after. For one that needs a delete, the last is deleted.
    pub example: &'static str,
    pub check: fn(&Subject, &mut Report),
}

/// What a guard takes besides a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Update,
    Delete,
    /// It says nothing among files.
    Cluster,
    /// It says nothing in a cluster.
    Files,
    /// It says nothing at admission.
    Stored,
    /// It runs only in `audit --upgrade-to`.
    Upgrade,
    /// It acts on an entry of `[[namespaces]]`.
    Policy,
}

/// Declares a guard. The doc comment's first line is its summary, and the rest goes into the manual.
macro_rules! guard {
    (#[doc = $summary:literal] #[doc = $blank:literal] $(#[doc = $line:literal])+ $($field:ident $(: $value:expr)?,)+) => {
        #[doc = $summary]
        pub static GUARD: $crate::rules::guards::Guard = {
            #[allow(unused_imports, reason = "for the declaration's values")]
            use $crate::{knative::Kind::*, finding::Level::*, rules::guards::Need::*};
            $crate::rules::guards::Guard {
                summary: $summary.trim_ascii(),
                doc: concat!($($line, "\n"),+),
                module: module_path!(),
                $($field $(: $value)?,)+
                ..$crate::rules::guards::Guard::BLANK
            }
        };
        inventory::submit!($crate::rules::guards::guard::Declared(&GUARD));
    };
}

pub struct Declared(pub &'static Guard);
inventory::collect!(Declared);

impl Guard {
    /// What a declaration may leave out. A new guard warns, as people's pipelines depend on what is admitted today.
    pub const BLANK: Self = Self {
        id: "",
        summary: "",
        doc: "",
        module: "",
        level: Level::Warn,
        mutates: false,
        judges: &[],
        reads: &[],
        needs: &[],
        fixable: false,
        example: "",
        check: |_, _| {},
    };

    /// By group, then by id.
    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        static ALL: LazyLock<Vec<&Guard>> = LazyLock::new(|| {
            let mut all: Vec<_> = inventory::iter::<Declared>().map(|declared| declared.0).collect();
            all.sort_by_key(|guard| (guard.group(), guard.id));
            all
        });
        ALL.iter().copied()
    }

    pub fn judging(kind: Kind, mutates: bool) -> &'static [&'static Self] {
        static BY_KIND: LazyLock<Vec<[Vec<&Guard>; 2]>> = LazyLock::new(|| {
            let of = |kind| Guard::all().filter(move |guard| guard.judges.contains(&kind));
            Kind::all().map(|kind| [false, true].map(|it| of(kind).filter(|g| g.mutates == it).collect())).collect()
        });
        &BY_KIND[kind as usize][usize::from(mutates)]
    }

    pub fn rule(&self) -> Rule {
        Rule { id: self.id, summary: self.summary }
    }

    pub fn group(&self) -> &'static str {
        self.module.rsplit("::").nth(1).unwrap_or_default()
    }

    pub fn explanation(&self) -> String {
        Vec::from_iter(self.doc.lines().map(str::trim)).join("\n")
    }

    pub fn has_its_needs(&self, request: &Request) -> bool {
        let is_met = |need: &Need| match need {
            Need::Update => request.operation == Operation::Update,
            Need::Delete => request.operation == Operation::Delete,
            Need::Cluster => request.origin != Origin::File,
            Need::Stored | Need::Upgrade => request.origin == Origin::Cluster,
            Need::Files => request.origin == Origin::File,
            Need::Policy => true,
        };
        self.needs.iter().all(is_met) && (request.operation != Operation::Delete || self.needs.contains(&Need::Delete))
    }

    /// Whether it has anything to say of an object that no one is writing.
    pub fn judges_stored_objects(&self) -> bool {
        !self.mutates && !self.needs.iter().any(|need| matches!(need, Need::Update | Need::Delete))
    }

    pub fn bad_example(&self) -> String {
        self.example_without('+')
    }

    pub fn good_example(&self) -> String {
        self.example_without('-')
    }

    fn example_without(&self, mark: char) -> String {
        let lines = self.example.lines().filter(|line| !line.starts_with(mark));
        lines.filter_map(|line| line.get(1..)).flat_map(|line| [line, "\n"]).collect()
    }
}
