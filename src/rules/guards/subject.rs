//! What a guard is given: one object, and the cluster around it.

use std::ops::Deref;

use super::routing::hosts::Hosts;
use super::{Context, Policy};
use crate::api::{Kind, Object};
use crate::config::{Settings, section_of};
use crate::json::Field;
use crate::rules::Request;
use crate::snapshot::Lister;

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
    #[allow(dead_code, reason = "for the guards on workloads")]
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

    pub fn hosts(&self) -> Hosts<'a> {
        Hosts { namespace: self.namespace, labels: self.labels, annotations: self.annotations, settings: self.settings }
    }

    /// The settings that this object gives for one of Knative's ConfigMaps: its `data`, or a section of `spec.config`.
    pub fn settings_for(&self, config_map: &'static str) -> Option<Field<'a>> {
        match self.kind {
            Kind::KnativeServing => Some(section_of(self.object, config_map)),
            Kind::ConfigMap if self.name.text() == config_map => Some(self.object.get("data")),
            _ => None,
        }
    }
}

impl<'a> Deref for Subject<'a> {
    type Target = Request<'a>;

    fn deref(&self) -> &Request<'a> {
        &self.request
    }
}
