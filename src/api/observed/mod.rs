//! Other objects, as rules and planners see them: a table for each kind, of summaries that hold only what is read.
//!
//! In a cluster the watchers fill the tables. For `check`, the input files do.

mod deployment;
mod excerpt;
mod networking;
mod serving;
mod table;

pub use deployment::Deployment;
pub use excerpt::Excerpt;
pub use networking::{Certificate, Claim, CoreService, Ingress, Secret};
pub use serving::{Configuration, KnativeServing, Mapping, Marks, Revision, Route, Service, Target};
pub use table::{Link, Lookup, Meta, Stored, Summary, Table};

use super::Object;
use crate::json::Field;

/// A kind that has a table.
pub trait Tabled: Summary {
    const API_VERSION: &str;
    const KIND: &str;
    const PLURAL: &str;

    fn table(observed: &Observed) -> &Table<Self>;
    fn table_mut(observed: &mut Observed) -> &mut Table<Self>;
}

macro_rules! tables {
    ($($table:ident: $summary:ident = $api_version:literal $kind:literal $plural:literal,)*) => {
        #[derive(Clone, Default)]
        pub struct Observed { $(pub $table: Table<$summary>),* }

        $(impl Tabled for $summary {
            const API_VERSION: &str = $api_version;
            const KIND: &str = $kind;
            const PLURAL: &str = $plural;

            fn table(observed: &Observed) -> &Table<Self> { &observed.$table }
            fn table_mut(observed: &mut Observed) -> &mut Table<Self> { &mut observed.$table }
        })*

        impl Observed {
            /// Adds an object of any kind that has a table, and takes that table to be complete. `namespace` stands in
            /// for one that the object does not name.
            pub fn add(&mut self, object: Field, namespace: &str) {
                match (object.get("apiVersion").text(), object.get("kind").text()) {
                    $(($api_version, $kind) => add_to(&mut self.$table, object, namespace),)*
                    _ => {}
                }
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
    mappings: Mapping = "serving.knative.dev/v1beta1" "DomainMapping" "domainmappings",
    ingresses: Ingress = "networking.internal.knative.dev/v1alpha1" "Ingress" "ingresses",
    certificates: Certificate = "networking.internal.knative.dev/v1alpha1" "Certificate" "certificates",
    claims: Claim = "networking.internal.knative.dev/v1alpha1" "ClusterDomainClaim" "clusterdomainclaims",
    deployments: Deployment = "apps/v1" "Deployment" "deployments",
    core_services: CoreService = "v1" "Service" "services",
    secrets: Secret = "v1" "Secret" "secrets",
}

fn add_to<T: Summary>(table: &mut Table<T>, object: Field, namespace: &str) {
    let mut stored = Stored::read(object);
    if T::NAMESPACED && object.namespace().is_empty() {
        stored.meta.namespace = namespace.into();
    }
    table.insert(stored);
    table.listed = true;
}

impl Observed {
    /// The Configuration that a target names, or that owns the Revision which it names.
    pub fn configuration_of<'a>(&'a self, namespace: &str, target: &'a Target) -> Option<&'a str> {
        match &target.revision {
            Some(revision) => self.revisions.get(namespace, revision)?.meta.controlled_by(super::Kind::Configuration),
            None => target.configuration.as_deref(),
        }
    }

    /// The Route on record as having a Configuration to itself: its Service's, or the one in its label while that lasts.
    pub fn holder_of<'a>(&self, configuration: &'a Stored<Configuration>) -> Option<&'a str> {
        let lasts = |route: &&str| !matches!(self.routes.lookup(&configuration.meta.namespace, route), Lookup::Absent);
        configuration.meta.controlled_by(super::Kind::Service).or(configuration.holder.as_deref().filter(lasts))
    }
}
