//! What Istio's policies make of a connection.

use super::Installation;
use super::path::{ACTIVATOR, Hop, Peer, Role};
use crate::knative::config::gateways::ISTIO_NAMESPACE;
use crate::knative::ingress_class::Plugin;
use crate::knative::keys::INJECT_SIDECAR;
use crate::world::labels::{Answer, Label, LabelSelector};
use crate::world::policies::{AuthorizationPolicy, Patterns, PeerAuthentication};
use crate::world::{Cached, Coverage, Deployment, KnativeServing, Lister, Meta, Resource};

#[derive(Clone, Copy)]
pub enum Refusal<'a> {
    /// This PeerAuthentication demands mutual TLS of a caller that is outside the mesh.
    Plain(&'a Meta),
    /// By this AuthorizationPolicy.
    Unauthorized(&'a Meta),
}

pub fn has_policies(namespace: &str, world: Lister) -> bool {
    world.within::<AuthorizationPolicy>(namespace).next().is_some()
        || world.within::<PeerAuthentication>(namespace).next().is_some()
}

pub fn refusal<'a>(hop: Hop<'a>, world: Lister<'a>) -> Option<Refusal<'a>> {
    // A plugin takes a refusal of its probe as an answer.
    if matches!((hop.from.role, hop.to.role), (Role::Component(_), Role::Gateway(..))) {
        return None;
    }
    let strict = demands_tls(hop, world).filter(|_| hop.from.is_in_mesh(world) == Answer::No);
    let strict = strict.filter(|_| hop.to.is_in_mesh(world) == Answer::Yes).map(Refusal::Plain);
    strict.or_else(|| denies(hop, world).filter(|_| hop.to.is_in_mesh(world) > Answer::No).map(Refusal::Unauthorized))
}

/// Those of the Pod's namespace, and then those for the whole mesh.
fn policies<'a, T: Resource>(pods: Peer<'a>, world: Lister<'a>) -> impl Iterator<Item = &'a Cached<T>> {
    world.within::<T>(pods.namespace).chain(world.within::<T>(ISTIO_NAMESPACE))
}

/// The narrowest policy counts: the workload's, the namespace's, the mesh's.
fn demands_tls<'a>(hop: Hop<'a>, world: Lister<'a>) -> Option<&'a Meta> {
    let is_local = |policy: &Cached<PeerAuthentication>| policy.meta.namespace == hop.to.namespace;
    let selects = |selector: &LabelSelector| selector.matches(|key| hop.to.label(key, world));
    let applicable = policies::<PeerAuthentication>(hop.to, world)
        .filter(|it| it.pods.is_empty() || is_local(it) && selects(&it.pods) > Answer::No)
        .filter_map(|it| Some((it, it.is_strict_on(hop.port.map(|(number, _)| number))?)));
    let (narrowest, is_strict) =
        applicable.min_by_key(|(it, is_strict)| (!is_local(it), it.pods.is_empty(), *is_strict))?;
    (is_strict && selects(&narrowest.pods) == Answer::Yes && is_aimed(narrowest, hop, world)).then_some(&narrowest.meta)
}

/// Any policy that denies wins. Else, if there are policies that allow, one of them must.
fn denies<'a>(hop: Hop<'a>, world: Lister<'a>) -> Option<&'a Meta> {
    let (mut closer, mut may_be_allowed) = (None, false);
    for policy in policies::<AuthorizationPolicy>(hop.to, world) {
        let selects = policy.pods.matches(|key| hop.to.label(key, world));
        let matches = Answer::any(policy.rules.iter().map(|rule| {
            let is_from = Answer::any_or_empty(&rule.sources, |source| is_source(source, hop.from, world));
            let is_to = Answer::any_or_empty(&rule.operations, |operation| is_operation(operation, hop));
            is_from.min(is_to).min(if rule.is_conditional { Answer::Maybe } else { Answer::Yes })
        }));
        let applies = selects == Answer::Yes && is_aimed(policy, hop, world);
        match policy.allows {
            Some(false) if applies && matches == Answer::Yes => return Some(&policy.meta),
            Some(true) => {
                may_be_allowed |= selects.min(matches) > Answer::No;
                closer = closer.or(applies.then_some(&policy.meta));
            }
            _ => {}
        }
    }
    closer.filter(|_| !may_be_allowed && world.sees_in(AuthorizationPolicy::KIND, ISTIO_NAMESPACE))
}

/// Among files, a policy for the whole mesh says little: each namespace's own are often made elsewhere.
fn is_aimed<T: Resource>(policy: &Cached<T>, hop: Hop, world: Lister) -> bool {
    policy.meta.namespace == hop.to.namespace || world.coverage(T::KIND) == Coverage::All
}

fn is_source<'a>(source: &Patterns, caller: Peer<'a>, world: Lister<'a>) -> Answer {
    // Only mutual TLS tells who is calling.
    let has_identity = caller.is_in_mesh(world) > Answer::No;
    let account = match caller.role {
        Role::Component(ACTIVATOR) => Some(ACTIVATOR),
        Role::Component(_) => Some("controller"),
        _ => None,
    };
    let is_namespace = |pattern: &str| Answer::from(has_identity && is_like(caller.namespace, pattern));
    let is_principal = |pattern: &str| match pattern.split_once("/ns/").and_then(|(_, rest)| rest.split_once("/sa/")) {
        _ if !has_identity => Answer::No,
        Some((namespace, own)) => {
            let is_account = account.map_or(Answer::Maybe, |account| is_like(account, own).into());
            is_account.min((namespace == caller.namespace).into())
        }
        None => Answer::Maybe,
    };
    Answer::all(source.iter().map(|(field, patterns)| {
        let any = |is_it: &dyn Fn(&str) -> Answer| Answer::any(patterns.iter().map(|pattern| is_it(pattern)));
        match &**field {
            "namespaces" => any(&is_namespace),
            "notNamespaces" => !any(&is_namespace),
            "principals" => any(&is_principal),
            "notPrincipals" => !any(&is_principal),
            // Knative's probes and scrapes carry no token.
            "requestPrincipals" | "notRequestPrincipals" if account.is_some() => field.starts_with("not").into(),
            _ => Answer::Maybe,
        }
    }))
}

fn is_operation(operation: &Patterns, hop: Hop) -> Answer {
    Answer::all(operation.iter().map(|(field, values)| match (&**field, hop.port) {
        ("ports" | "notPorts", Some((port, _))) => {
            (values.iter().any(|it| it.parse() == Ok(port)) == (field == "ports")).into()
        }
        _ => Answer::Maybe,
    }))
}

/// A pattern may start or end with `*`.
fn is_like(text: &str, pattern: &str) -> bool {
    text == pattern
        || pattern.strip_suffix('*').is_some_and(|start| text.starts_with(start))
        || pattern.strip_prefix('*').is_some_and(|end| text.ends_with(end))
}

impl<'a> Peer<'a> {
    pub fn is_in_mesh(self, world: Lister<'a>) -> Answer {
        let namespace = |key| self.namespace_label(key, world);
        let (own, injection) = (self.wants_sidecar(world), namespace("istio-injection"));
        match own {
            _ if matches!(self.role, Role::Outside) => Answer::No,
            _ if matches!(self.role, Role::Gateway(plugin, _) if plugin != Plugin::Kourier) => Answer::Maybe,
            _ if namespace("istio.io/dataplane-mode") == Label::Is("ambient") => Answer::Maybe,
            _ if injection == Label::Is("disabled") => Answer::No,
            Some(wants_it) => wants_it.into(),
            None if injection == Label::Unknown => Answer::Maybe,
            None => (injection == Label::Is("enabled") || namespace("istio.io/rev") != Label::Absent).into(),
        }
    }

    /// By the Pod's own label or annotation.
    fn wants_sidecar(self, world: Lister<'a>) -> Option<bool> {
        let parse = |text: &str| text.parse().ok();
        if let Label::Is(label) = self.label(INJECT_SIDECAR, world) {
            return parse(label);
        }
        let name = match self.role {
            _ if matches!(self.label("istio.io/rev", world), Label::Is(_)) => return Some(true),
            Role::Revision(_, template) => return parse(template.annotations.get(INJECT_SIDECAR).text()),
            Role::Gateway(..) | Role::Outside => return None,
            Role::Component(name) => name,
        };
        if let Some(pod) = world.get::<Deployment>(self.namespace, name).found().and_then(|it| it.pod.as_ref()) {
            return parse(&pod.injection);
        }
        world.all::<KnativeServing>().find_map(|serving| {
            let document = serving.document();
            let own = Installation::of(document.root()).overrides().filter(|it| it.get("name").text() == name);
            own.flat_map(|it| ["labels", "annotations"].map(|map| it.get(map).get(INJECT_SIDECAR)))
                .find_map(|it| parse(it.text()))
        })
    }
}
