//! The objects in sight, and the model of what Knative makes of them. Files, a dump and a live cluster all become a World.
//!
//! ```text
//! watches, lists or files ──▶ World: settings, and a Store for each kind ──▶ Lister ──▶ model ──▶ guards and planners
//! ```

mod cached;
mod callers;
mod cert_manager;
mod deployment;
mod excerpt;
pub mod labels;
pub mod limits;
mod lister;
mod manifests;
pub mod model;
mod namespace;
mod networking;
pub mod policies;
mod query;
mod relations;
mod serving;
mod settings;
mod store;
mod workload;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

pub use cached::{Cached, Entry, Link, Meta, Summary};
pub use callers::{Address, CoreIngress, Forward, VirtualService, may_rewrite_host};
pub use cert_manager::{ClusterIssuer, ManagedCertificate};
pub use deployment::Deployment;
pub use excerpt::Excerpt;
pub use lister::{Dependency, Lister, Reads};
pub use namespace::{Namespace, has_opted_out};
pub use networking::{Certificate, CoreService, DomainClaim, Ingress, KnativeConfigMap};
pub use query::{Filter, Queries, Query};
pub use serving::{Configuration, DomainMapping, KnativeServing, Revision, Route, Service, Target};
pub use settings::Invalid;
pub use store::{AnyStore, Coverage, Lookup, Store};
pub use workload::{EndpointSlice, Event, Pod, ReplicaSet};

use self::limits::{ConfigMapKeys, LimitRange, ResourceQuota, SecretKeys, VolumeClaim};
use self::policies::{AuthorizationPolicy, NetworkPolicy, PeerAuthentication};
use crate::document::Field;
use crate::knative::Kind;
use crate::knative::config::Settings;
use crate::knative::release::Release;

/// The summary of one kind.
pub trait Resource: Summary {
    const KIND: Kind;

    fn store(world: &World) -> &Store<Self>;
}

/// One watch: of a whole kind, or of its objects with one name.
pub type Selection = (Kind, Option<&'static str>);

macro_rules! summaries {
    ($($store:ident: $summary:ident = $kind:ident,)*) => {
        /// Cheap to clone, so a reader never holds up a writer.
        #[derive(Clone, Default)]
        pub struct World {
            $(pub $store: Store<$summary>,)*
            pub settings: Arc<Settings>,
            /// Whether Knative's ConfigMaps could not be read, so that the settings are only a guess.
            pub lacks_settings: bool,
            /// `None` for `knative-serving`.
            knative_namespace: Option<Arc<str>>,
            /// The kinds that have no summary.
            others: BTreeMap<Kind, Store<()>>,
            /// What is watched, and has never been listed.
            pub awaited: Vec<Selection>,
            /// The kinds that could not be read in one namespace, whatever is in sight of them in others.
            pub refused: BTreeSet<(Kind, String)>,
            /// The namespace given to manifests that name none, if there were any.
            assumed_namespace: Option<Arc<str>>,
            keeps_whole_objects: bool,
        }

        $(impl Resource for $summary {
            const KIND: Kind = Kind::$kind;

            fn store(world: &World) -> &Store<Self> { &world.$store }
        })*

        impl World {
            pub fn store(&self, kind: Kind) -> &dyn AnyStore {
                static UNLISTED: LazyLock<Store<()>> = LazyLock::new(Store::default);
                match kind {
                    $(Kind::$kind => &self.$store,)*
                    _ => self.others.get(&kind).unwrap_or(&UNLISTED),
                }
            }

            pub fn store_mut(&mut self, kind: Kind) -> &mut dyn AnyStore {
                match kind {
                    $(Kind::$kind => &mut self.$store,)*
                    _ => self.others.entry(kind).or_default(),
                }
            }
        }
    };
}

// A kind needs a line here only if it needs a summary. Its row alone gives guards its name and its fields.
summaries! {
    config_maps: KnativeConfigMap = ConfigMap,
    servings: KnativeServing = KnativeServing,
    services: Service = Service,
    routes: Route = Route,
    configurations: Configuration = Configuration,
    revisions: Revision = Revision,
    mappings: DomainMapping = DomainMapping,
    ingresses: Ingress = Ingress,
    certificates: Certificate = Certificate,
    claims: DomainClaim = ClusterDomainClaim,
    deployments: Deployment = Deployment,
    core_services: CoreService = CoreService,
    replica_sets: ReplicaSet = ReplicaSet,
    pods: Pod = Pod,
    events: Event = Event,
    endpoint_slices: EndpointSlice = EndpointSlice,
    namespaces: Namespace = Namespace,
    secrets: SecretKeys = Secret,
    any_config_maps: ConfigMapKeys = AnyConfigMap,
    volume_claims: VolumeClaim = PersistentVolumeClaim,
    limit_ranges: LimitRange = LimitRange,
    quotas: ResourceQuota = ResourceQuota,
    network_policies: NetworkPolicy = NetworkPolicy,
    authorization_policies: AuthorizationPolicy = AuthorizationPolicy,
    peer_authentications: PeerAuthentication = PeerAuthentication,
    core_ingresses: CoreIngress = CoreIngress,
    virtual_services: VirtualService = VirtualService,
    cluster_issuers: ClusterIssuer = ClusterIssuer,
    managed_certificates: ManagedCertificate = ManagedCertificate,
}

/// An object that came, changed or went.
#[derive(Clone)]
pub struct Change {
    pub kind: Kind,
    pub namespace: Box<str>,
    pub name: Box<str>,
    /// What it points at now, and what it did before.
    pub links: Vec<Link>,
}

impl World {
    /// With nothing in sight yet. `release` is `--knative-version`.
    pub fn new(knative_namespace: &str, release: Option<Release>) -> Self {
        let (knative_namespace, settings) = (Some(knative_namespace.into()), Settings::of_flag(release).into());
        Self { knative_namespace, settings, ..Self::default() }
    }

    /// For a command that looks closely at a few objects. It keeps more than the rows ask for, but nothing of a Secret.
    pub fn keeping_whole_objects(self) -> Self {
        Self { keeps_whole_objects: true, ..self }
    }

    /// Where Knative runs, and reads its ConfigMaps.
    pub fn knative_namespace(&self) -> &str {
        self.knative_namespace.as_deref().unwrap_or("knative-serving")
    }

    /// Adds or replaces an object that the API server sent. `None` if that changes nothing.
    pub fn insert(&mut self, kind: Kind, object: Field) -> Option<Change> {
        let meta = Meta::read(kind, object, "");
        let [namespace, name] = [&*meta.namespace, &meta.name].map(Box::from);
        let is_whole = self.keeps_whole_objects;
        self.store_mut(kind).insert(meta, object, is_whole).map(|links| Change { kind, namespace, name, links })
    }

    pub fn remove(&mut self, kind: Kind, namespace: &str, name: &str) -> Option<Change> {
        let links = self.store_mut(kind).remove(namespace, name)?;
        Some(Change { kind, namespace: namespace.into(), name: name.into(), links })
    }

    /// Replaces the stored objects that a query covers with `objects`. A label or field filter is ignored, so such a
    /// query replaces every object of its kind in its namespace, or in all if it names none.
    pub fn replace<'a>(&mut self, query: &Query, objects: impl Iterator<Item = Field<'a>>) {
        let store = self.store(query.kind);
        let held = if let Filter::Name(name) = &query.filter { store.entries_named(name) } else { store.entries() };
        let held = held.filter(|entry| query.namespace.is_empty() || entry.meta.namespace == query.namespace);
        for (namespace, name) in Vec::from_iter(held.map(|it| (it.meta.namespace.clone(), it.meta.name.clone()))) {
            self.remove(query.kind, &namespace, &name);
        }
        objects.for_each(|object| drop(self.insert(query.kind, object)));
    }

    /// A Lister that does not record what is read, for callers that are not run again when an object changes.
    pub fn lister(&self) -> Lister<'_> {
        Lister::new(self, None)
    }

    /// An object's resourceVersion, which is empty while it is absent.
    pub fn version_of(&self, kind: Kind, namespace: &str, name: &str) -> &str {
        self.store(kind).find(namespace, name).found().map_or("", |entry| &entry.meta.resource_version)
    }

    fn awaits(&self, kind: Kind, name: Option<&str>) -> bool {
        self.awaited.iter().any(|(awaited, only)| *awaited == kind && (only.is_none() || *only == name))
    }
}

impl<T: Resource> Cached<T> {
    pub fn read(object: Field) -> Self {
        Self::new(Meta::read(T::KIND, object, ""), object, false)
    }
}
