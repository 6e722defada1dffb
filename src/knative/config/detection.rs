//! Which release of Knative is in use, and how we know.

use std::collections::BTreeMap;
use std::fmt;

use super::ConfigMap;
use crate::document::Field;
use crate::knative::Object;
use crate::knative::release::Release;

const VERSION: &str = "app.kubernetes.io/version";
const APPLICATION: &str = "app.kubernetes.io/name";

/// All that speaks of the release, the strongest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReleaseSources {
    pub flag: Option<Release>,
    labels: BTreeMap<ConfigMap, Release>,
    pub knative_serving: Option<Release>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Flag,
    /// `kn-usher.toml`, in the flag's place.
    Project,
    Label(ConfigMap),
    KnativeServing,
    Default,
}

/// It prints as in "Knative 1.21, from --knative-version".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detected {
    /// Perhaps not one that we know.
    pub release: Release,
    pub source: Source,
}

impl ReleaseSources {
    pub fn read_config_map(&mut self, map: ConfigMap, object: Field) {
        // A chart that ships one of these ConfigMaps labels it with a version of its own, as does a plugin.
        let application = object.labels().get(APPLICATION).as_str();
        let is_servings = map.plugin().is_none() && application.is_none_or(|name| name == "knative-serving");
        match Release::parse(object.labels().get(VERSION).text()).filter(|_| is_servings) {
            Some(release) => self.labels.insert(map, release),
            None => self.labels.remove(&map),
        };
    }

    /// What it runs, or else what it asks for.
    pub fn version_of(knative_serving: Field) -> Option<Release> {
        let version = |part| Release::parse(knative_serving.get(part).get("version").text());
        version("status").or_else(|| version("spec"))
    }

    pub fn detected(&self) -> Detected {
        // The labels differ during an upgrade, or where one ConfigMap is kept by hand.
        let label = self.labels.iter().rev().max_by_key(|(_, release)| (release.is_known(), **release));
        let (release, source) = (self.flag.map(|release| (release, Source::Flag)))
            .or(label.map(|(map, release)| (*release, Source::Label(*map))))
            .or(self.knative_serving.map(|release| (release, Source::KnativeServing)))
            .unwrap_or((Release::NEWEST, Source::Default));
        Detected { release, source }
    }
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flag | Self::Project => "flag",
            Self::Label(_) => "label",
            Self::KnativeServing => "knativeserving",
            Self::Default => "default",
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("from --knative-version"),
            Self::Project => f.write_str("from kn-usher.toml"),
            Self::Label(map) => write!(f, "from the version label of {map}"),
            Self::KnativeServing => f.write_str("from the KnativeServing's version"),
            Self::Default => f.write_str("the newest known"),
        }
    }
}

impl Detected {
    /// For a release that we do not know.
    pub fn warning(self) -> Option<String> {
        let Self { release, source } = self;
        (!release.is_known()).then(|| {
            let (oldest, newest, used) = (Release::OLDEST, Release::NEWEST, release.nearest_known());
            let stale = if release < oldest { "Knative" } else { "kn-usher" };
            format!("kn-usher knows Knative {oldest} to {newest}, but this is {release} ({source}). It applies the rules of {used}, which may differ. Upgrade {stale}")
        })
    }
}

impl fmt::Display for Detected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Knative {}, ", self.release.nearest_known())?;
        if !self.release.is_known() {
            write!(f, "the nearest to {} ", self.release)?;
        }
        self.source.fmt(f)
    }
}
