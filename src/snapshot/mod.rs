//! Other objects, as rules and planners see them: a table for each kind, of summaries that hold only what is read.
//!
//! In a cluster the watchers fill the tables. For `check`, the input files do.

mod deployment;
mod excerpt;
mod networking;
mod serving;
mod store;

pub use deployment::Deployment;
pub use excerpt::Excerpt;
pub use networking::{Certificate, CoreService, DomainClaim, Ingress, NetworkConfig, Secret};
pub use serving::{Configuration, DomainMapping, KnativeServing, Revision, Route, Service, Target};
pub use store::{Cached, Link, Lookup, Meta, Store, Summary};

use crate::api::{Kind, Object};
use crate::json::Field;

/// A kind that has a table.
pub trait Tabled: Summary {
    const API_VERSION: &str;
    const KIND: &str;
    const PLURAL: &str;

    fn table(snapshot: &Snapshot) -> &Store<Self>;
    fn table_mut(snapshot: &mut Snapshot) -> &mut Store<Self>;
}

macro_rules! tables {
    ($($table:ident: $summary:ident = $api_version:literal $kind:literal $plural:literal,)*) => {
        #[derive(Clone, Default)]
        pub struct Snapshot {
            /// How many of the watched kinds have yet to be listed or found unavailable.
            pub awaited: usize,
            $(pub $table: Store<$summary>),*
        }

        $(impl Tabled for $summary {
            const API_VERSION: &str = $api_version;
            const KIND: &str = $kind;
            const PLURAL: &str = $plural;

            fn table(snapshot: &Snapshot) -> &Store<Self> { &snapshot.$table }
            fn table_mut(snapshot: &mut Snapshot) -> &mut Store<Self> { &mut snapshot.$table }
        })*

        impl Snapshot {
            /// Adds an object of any kind that has a table, and takes that table to be complete. `namespace` stands in
            /// for one that the object does not name.
            pub fn add(&mut self, object: Field, namespace: &str) {
                match (object.get("apiVersion").text(), object.get("kind").text()) {
                    $(($api_version, $kind) => add_to(&mut self.$table, object, namespace),)*
                    _ => {}
                }
            }

            /// An object's resourceVersion, which is empty while it is absent.
            pub fn version_of(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> &str {
                let meta = match (api_version, kind) {
                    $(($api_version, $kind) => self.$table.get(namespace, name).map(|stored| &stored.meta),)*
                    _ => None,
                };
                meta.map_or("", |meta| &meta.resource_version)
            }
        }
    };
}

tables! {
    servings: KnativeServing = "operator.knative.dev/v1beta1" "KnativeServing" "knativeservings",
    services: Service = "serving.knative.dev/v1" "Service" "services",
    routes: Route = "serving.knative.dev/v1" "Route" "routes",
    configurations: Configuration = "serving.knative.dev/v1" "Configuration" "configurations",
    revisions: Revision = "serving.knative.dev/v1" "Revision" "revisions",
    mappings: DomainMapping = "serving.knative.dev/v1beta1" "DomainMapping" "domainmappings",
    ingresses: Ingress = "networking.internal.knative.dev/v1alpha1" "Ingress" "ingresses",
    certificates: Certificate = "networking.internal.knative.dev/v1alpha1" "Certificate" "certificates",
    claims: DomainClaim = "networking.internal.knative.dev/v1alpha1" "ClusterDomainClaim" "clusterdomainclaims",
    deployments: Deployment = "apps/v1" "Deployment" "deployments",
    network_configs: NetworkConfig = "v1" "ConfigMap" "configmaps",
    core_services: CoreService = "v1" "Service" "services",
    secrets: Secret = "v1" "Secret" "secrets",
}

fn add_to<T: Summary>(table: &mut Store<T>, object: Field, namespace: &str) {
    let mut stored = Cached::read(object);
    if T::NAMESPACED && object.namespace().is_empty() {
        stored.meta.namespace = namespace.into();
    }
    table.insert(stored);
    table.listed = true;
}

impl Snapshot {
    /// The Configuration that a target names, or that owns the Revision which it names.
    pub fn configuration_of<'a>(&'a self, namespace: &str, target: &'a Target) -> Option<&'a str> {
        match &target.revision {
            Some(revision) => self.revisions.get(namespace, revision)?.meta.controlled_by(Kind::Configuration),
            None => target.configuration.as_deref(),
        }
    }

    pub fn deployments_of<'a>(
        &'a self,
        serving: &'a Cached<KnativeServing>,
    ) -> impl Iterator<Item = &'a Cached<Deployment>> {
        let linked = self.deployments.linked_to(Kind::KnativeServing, &serving.meta.namespace, &serving.meta.name);
        linked.filter(|deployment| deployment.meta.is_controlled_by(&serving.meta))
    }

    /// The DomainMappings whose claim, target, Secret or child an object of that name could be.
    pub fn mappings_near<'a>(&'a self, namespace: &str, name: &'a str) -> Vec<&'a Cached<DomainMapping>> {
        match namespace {
            "" => self.mappings.named(name).collect(),
            _ => self.mappings.linked_to(Kind::DomainMapping, namespace, name).collect(),
        }
    }

    /// The Route that has a Configuration to itself: its Service's, else the one in its label while that lasts, else
    /// the oldest that names it and no Configuration of another's.
    pub fn holder_of(&self, namespace: &str, configuration: &str) -> Option<&str> {
        let lasts = |route: &&str| !matches!(self.routes.lookup(namespace, route), Lookup::Absent);
        let on_record = |configuration: &str| {
            let stored = self.configurations.get(namespace, configuration)?;
            stored.meta.controlled_by(Kind::Service).or(stored.holder.as_deref().filter(lasts))
        };
        let is_eligible = |route: &&Cached<Route>| {
            let mut holders = route.targets().filter_map(|target| on_record(self.configuration_of(namespace, target)?));
            !route.meta.terminating && holders.all(|holder| *holder == *route.meta.name)
        };
        on_record(configuration).or_else(|| {
            let users = self.routes.linked_to(Kind::Configuration, namespace, configuration);
            Some(&*users.filter(is_eligible).min_by_key(|route| route.meta.created)?.meta.name)
        })
    }
}
