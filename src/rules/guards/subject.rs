//! What a guard is given: one object, and the cluster around it.

use std::ops::Deref;

use super::routing::hosts::Hosts;
use super::{Context, Policy};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::config::Settings;
use crate::knative::{Kind, Object};
use crate::rules::{Origin, Request};
use crate::world::Lister;

/// The parts that many guards read are found once. Where a kind has no such part, it reads as absent.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// On a delete, its `object` is the one that would go.
    request: Request<'a>,
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub cluster: Lister<'a>,
    pub name: Field<'a>,
    pub labels: Field<'a>,
    pub annotations: Field<'a>,
    pub spec: Field<'a>,
    pub template_labels: Field<'a>,
    pub template_annotations: Field<'a>,
    /// The template's `spec`.
    pub pod: Field<'a>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(request: &Request<'a>, context: &Context<'a>, cluster: Lister<'a>) -> Self {
        let object = request.judged();
        let (metadata, spec) = (object.metadata(), object.spec());
        let (template, pod) = (spec.get("template").metadata(), spec.get("template").spec());
        Self {
            request: Request { object, ..*request },
            settings: context.settings,
            policy: context.policy,
            cluster,
            name: metadata.get("name"),
            labels: metadata.get("labels"),
            annotations: metadata.get("annotations"),
            spec,
            template_labels: template.get("labels"),
            template_annotations: template.get("annotations"),
            pod,
        }
    }

    /// The object as it is before this update.
    pub fn as_stored(&self) -> Self {
        let object = self.request.old;
        Self { request: Request { object, old: self.request.object, ..self.request }, ..*self }
    }

    /// Whether the manifest names no namespace and `check` was given none, so that it could be applied to any.
    pub fn is_in_any_namespace(&self) -> bool {
        self.namespace == "default" && self.cluster.is_assumed(self.namespace)
    }

    /// The name that a missing one may be a slip for. In a cluster, only one that the object's readers may list.
    pub fn suggestion(&self, kind: Kind, namespace: &str, name: &str) -> Option<Quoted<'a>> {
        let may_show = self.origin == Origin::File || kind.group() == "serving.knative.dev";
        self.cluster.nearest(kind, namespace, name).filter(|_| may_show).map(Quoted)
    }

    /// With the init containers.
    pub fn containers(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let pod = self.pod;
        ["containers", "initContainers"].into_iter().filter_map(move |list| pod.find(list)).flat_map(Field::items)
    }

    pub fn hosts(&self) -> Hosts<'a> {
        Hosts { namespace: self.namespace, labels: self.labels, annotations: self.annotations, settings: self.settings }
    }
}

impl<'a> Deref for Subject<'a> {
    type Target = Request<'a>;

    fn deref(&self) -> &Request<'a> {
        &self.request
    }
}
