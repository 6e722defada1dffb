//! What a guard is given: one object, and the World around it.

use std::cell::{Cell, OnceCell};
use std::ops::Deref;

use super::Policy;
use super::key_walk::Keys;
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::config::Settings;
use crate::knative::release::Release;
use crate::knative::{Kind, Object};
use crate::rules::{Origin, Request};
use crate::world::Lister;
use crate::world::model::{Exposure, Template};

/// The parts that many guards read are found once. Where a kind has no such part, it reads as absent.
pub struct Subject<'a> {
    /// On a delete, its `object` is the one that would go.
    request: Request<'a>,
    pub policy: &'a Policy,
    pub world: Lister<'a>,
    pub name: Field<'a>,
    pub labels: Field<'a>,
    pub annotations: Field<'a>,
    pub spec: Field<'a>,
    pub template_labels: Field<'a>,
    pub template_annotations: Field<'a>,
    /// The template's `spec`.
    pub pod: Field<'a>,
    pub(super) keys: OnceCell<Keys<'a>>,
    pub(super) has_read_settings: Cell<bool>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(request: &Request<'a>, policy: &'a Policy, world: Lister<'a>) -> Self {
        let object = request.judged();
        let (metadata, spec) = (object.metadata(), object.spec());
        let (template, pod) = (spec.get("template").metadata(), spec.get("template").spec());
        Self {
            request: Request { object, ..*request },
            policy,
            world,
            name: metadata.get("name"),
            labels: metadata.get("labels"),
            annotations: metadata.get("annotations"),
            spec,
            template_labels: template.get("labels"),
            template_annotations: template.get("annotations"),
            pod,
            keys: OnceCell::new(),
            has_read_settings: Cell::new(false),
        }
    }

    /// Knative's settings. If the cluster's ConfigMaps could not be read, all findings of a guard that calls this
    /// are dropped.
    pub fn settings(&self) -> &'a Settings {
        self.has_read_settings.set(true);
        self.world.settings()
    }

    /// The release whose rules apply.
    pub fn known_release(&self) -> Release {
        self.world.settings().release
    }

    pub fn exposure(&self) -> Exposure<'a> {
        Exposure::of(self.kind, self.namespace, self.object, self.settings())
    }

    pub fn template(&self) -> Template<'a> {
        Template {
            annotations: self.template_annotations,
            labels: self.template_labels,
            spec: self.pod,
            settings: self.settings(),
        }
    }

    /// This update, the other way round.
    pub fn reversed(&self) -> Self {
        Self::new(
            &Request { object: self.request.old, old: self.request.object, ..self.request },
            self.policy,
            self.world,
        )
    }

    /// Whether the manifest names no namespace and `check` was given none, so that it could be applied to any.
    pub fn is_in_any_namespace(&self) -> bool {
        self.namespace == "default" && self.world.is_assumed(self.namespace)
    }

    /// The name that a missing one may be a slip for. In a cluster, only one that the object's readers may list.
    pub fn suggestion(&self, kind: Kind, namespace: &str, name: &str) -> Option<Quoted<'a>> {
        let may_show = self.origin == Origin::File || kind.group() == "serving.knative.dev";
        self.world.nearest(kind, namespace, name).filter(|_| may_show).map(Quoted)
    }

    /// With the init containers.
    pub fn containers(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let pod = self.pod;
        ["containers", "initContainers"].into_iter().filter_map(move |list| pod.find(list)).flat_map(Field::items)
    }
}

impl<'a> Deref for Subject<'a> {
    type Target = Request<'a>;

    fn deref(&self) -> &Request<'a> {
        &self.request
    }
}
