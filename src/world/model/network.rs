//! What NetworkPolicies make of a connection. They add up: one that may allow it outweighs all that do not.

use super::path::{Hop, Peer, Role};
use crate::world::labels::Answer;
use crate::world::policies::{NetworkPeer, NetworkPolicy, NetworkPort, NetworkRule};
use crate::world::{Cached, Lister};

/// A policy that closes the connection, if none in sight may open it.
pub fn blocker<'a>(hop: Hop<'a>, world: Lister<'a>) -> Option<&'a Cached<NetworkPolicy>> {
    let at = |own: Peer<'a>, other: Peer<'a>, rules: fn(&NetworkPolicy) -> Option<&[NetworkRule]>| {
        let mut closer = None;
        for policy in world.within::<NetworkPolicy>(own.namespace) {
            let Some(rules) = rules(policy) else { continue };
            let selects = policy.pods.matches(|key| own.label(key, world));
            if selects > Answer::No && rules.iter().any(|rule| opens(rule, own, other, hop, world) > Answer::No) {
                return None;
            }
            closer = closer.or((selects == Answer::Yes).then_some(policy));
        }
        closer
    };
    // A request from outside may come through the Pod's own node, which no policy keeps out.
    if matches!(hop.from.role, Role::Outside) {
        return None;
    }
    at(hop.to, hop.from, |it| it.ingress.as_deref()).or_else(|| at(hop.from, hop.to, |it| it.egress.as_deref()))
}

fn opens<'a>(rule: &NetworkRule, own: Peer, other: Peer<'a>, hop: Hop, world: Lister<'a>) -> Answer {
    let has_port = Answer::any_or_empty(&rule.ports, |port| match (port, hop.port) {
        (NetworkPort::NotTcp, _) => Answer::No,
        (NetworkPort::Range(first, last), Some((number, _))) => (*first..=*last).contains(&number).into(),
        (NetworkPort::Named(own), Some((_, name))) => (own == name).into(),
        (_, None) => Answer::Maybe,
    });
    has_port.min(Answer::any_or_empty(&rule.peers, |peer| match peer {
        NetworkPeer::Addresses => Answer::Maybe,
        NetworkPeer::Pods(namespaces, pods) => {
            let is_in_namespace = match namespaces {
                Some(selector) => selector.matches(|key| other.namespace_label(key, world)),
                None => (own.namespace == other.namespace).into(),
            };
            match is_in_namespace {
                Answer::No => Answer::No,
                _ => is_in_namespace.min(pods.matches(|key| other.label(key, world))),
            }
        }
    }))
}
