//! What `explain` and `doctor` share: they put a question to a cluster, or to a dump of one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use kube::Client;

use super::flags::{ClusterFlags, ReleaseFlag};
use super::verdict::tell;
use crate::cluster::fetcher::Fetcher;
use crate::document::syntax::Listed;
use crate::document::{Document, Field};
use crate::knative::config::{ConfigMap, Settings};
use crate::knative::{Kind, Object};
use crate::sources;
use crate::world::{Filter, Lister, Queries, World};

#[derive(clap::Args)]
pub struct InspectFlags {
    /// Read a dump made by `kubectl get -o yaml`, not a cluster: a file, a folder, or - for standard input
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    pub from: Option<PathBuf>,

    /// How to print the answer
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,

    /// Where Knative's ConfigMaps and components are
    #[arg(long, value_name = "NS", default_value = "knative-serving")]
    pub knative_namespace: String,

    #[command(flatten)]
    release: ReleaseFlag,

    #[command(flatten)]
    pub cluster: ClusterFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    /// One JSON object
    Json,
}

impl InspectFlags {
    pub fn warn_of_unknown_release(&self) {
        if let Some(warning) = Settings::of_flag(self.release.knative_version).detected().warning() {
            tell(format_args!("warning: {warning}"));
        }
    }

    fn world(&self) -> World {
        World::new(&self.knative_namespace, self.release.knative_version)
    }

    /// The answer, and the fetcher with all that it got or was refused.
    pub async fn fetch<'c, T>(
        &self,
        client: &'c Client,
        home: &str,
        ask: impl Fn(&World, Lister) -> T,
    ) -> Result<(T, Fetcher<'c>)> {
        let mut fetcher = Fetcher::new(client, self.world());
        fetcher.home = Some(home.into());
        let read = |world: &World, queries: &Queries| {
            let cluster = world.lister().noting_misses_in(queries);
            for kind in Kind::SETTINGS {
                cluster.scan(kind, &self.knative_namespace, Filter::All);
            }
            ask(world, cluster)
        };
        Ok((fetcher.settle(read).await?, fetcher))
    }

    /// With the time at which it was taken. `assumed` is the namespace of an object that names none.
    pub fn load(&self, path: &Path, assumed: &str) -> Result<(World, Timestamp)> {
        let (mut world, mut taken) = (self.world().keeping_whole_objects(), None);
        for object in sources::load(&[path.into()], |object| object.kind != Kind::Secret.name())? {
            let document = Document::of(&object)?;
            taken = taken.max(latest_time(document.root()));
            match document.root() {
                // That Knative's ConfigMaps are there does not mean that the application's are.
                map if map.get("kind").text() == "ConfigMap" && map.namespace() == self.knative_namespace => {
                    world.insert(Kind::ConfigMap, map);
                }
                object => world.add(object, assumed),
            }
        }
        world.read_settings();
        world.lacks_settings = !ConfigMap::ALL.iter().any(|map| world.settings.has_seen(*map));
        Ok((world, taken.unwrap_or_else(Timestamp::now)))
    }
}

/// A line for each refused kind that the answer rests on, and one for all others.
pub fn unread_in_cluster(fetcher: &Fetcher) -> Vec<String> {
    let mut around = Vec::from_iter(fetcher.refused_around.iter().map(|kind| kind.plural()));
    around.dedup();
    let around = (!around.is_empty()).then(|| format!("you may not list all of these: {}", Listed(&around)));
    fetcher.refusals.values().cloned().chain(around).collect()
}

pub fn unread_in_dump(lacking: impl Iterator<Item = Kind>) -> Vec<String> {
    let lacking = Vec::from_iter(lacking.map(Kind::plural));
    Vec::from_iter((!lacking.is_empty()).then(|| format!("the dump has no {}", Listed(&lacking))))
}

/// A dump does not say when it was taken, but that was no earlier than anything that had happened in it.
fn latest_time(field: Field) -> Option<Timestamp> {
    const PAST: [&str; 6] =
        ["creationTimestamp", "lastTimestamp", "lastObservedTime", "lastTransitionTime", "renewTime", "startedAt"];
    let own = PAST.contains(&field.key()).then(|| field.text().parse().ok()).flatten();
    field.members().map(|(_, member)| member).chain(field.items()).filter_map(latest_time).chain(own).max()
}
