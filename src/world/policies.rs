//! Summaries of the policies that decide which Pod may call which.

use compact_str::CompactString;

use super::Summary;
use super::labels::LabelSelector;
use crate::document::Field;
use crate::knative::Object;

#[derive(Clone, Debug, PartialEq)]
pub struct NetworkPolicy {
    pub pods: LabelSelector,
    /// `None` if it does not restrict that direction.
    pub ingress: Option<Box<[NetworkRule]>>,
    pub egress: Option<Box<[NetworkRule]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NetworkRule {
    pub peers: Box<[NetworkPeer]>,
    pub ports: Box<[NetworkPort]>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NetworkPeer {
    Addresses,
    /// With no selector of namespaces, in the policy's own.
    Pods(Option<LabelSelector>, LabelSelector),
}

#[derive(Clone, Debug, PartialEq)]
pub enum NetworkPort {
    Range(i64, i64),
    Named(CompactString),
    NotTcp,
}

impl Summary for NetworkPolicy {
    const IS_LISTED_BY_NAMESPACE: bool = true;

    fn read(object: Field) -> Self {
        let (spec, types) = (object.spec(), object.spec().get("policyTypes"));
        let rules = |direction: &str, list, peers, is_implied: bool| {
            let applies = types.items().any(|it| it.text() == direction) || (types.is_empty() && is_implied);
            applies.then(|| spec.get(list).items().map(|rule| NetworkRule::read(rule, peers)).collect())
        };
        Self {
            pods: LabelSelector::read(spec.get("podSelector")),
            ingress: rules("Ingress", "ingress", "from", true),
            egress: rules("Egress", "egress", "to", !spec.get("egress").is_empty()),
        }
    }
}

impl NetworkRule {
    fn read(rule: Field, peers: &'static str) -> Self {
        let peer = |it: Field| match it.get("ipBlock").exists() {
            true => NetworkPeer::Addresses,
            false => NetworkPeer::Pods(
                it.get("namespaceSelector").present().map(LabelSelector::read),
                LabelSelector::read(it.get("podSelector")),
            ),
        };
        let port = |it: Field| match (it.get("protocol").text(), it.get("port")) {
            ("UDP" | "SCTP", _) => NetworkPort::NotTcp,
            (_, port) if let Some(first) = port.as_i64() => {
                NetworkPort::Range(first, it.get("endPort").as_i64().unwrap_or(first))
            }
            (_, port) if port.exists() => NetworkPort::Named(port.text().into()),
            _ => NetworkPort::Range(0, i64::MAX),
        };
        Self {
            peers: rule.get(peers).items().map(peer).collect(),
            ports: rule.get("ports").items().map(port).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct AuthorizationPolicy {
    pub pods: LabelSelector,
    /// `None` for a policy that decides nothing for a sidecar by itself.
    pub allows: Option<bool>,
    pub rules: Box<[AuthorizationRule]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AuthorizationRule {
    pub sources: Box<[Patterns]>,
    pub operations: Box<[Patterns]>,
    /// Whether it has a `when`.
    pub is_conditional: bool,
}

/// The fields of a `source` or an `operation`, each with its patterns.
pub type Patterns = Box<[(CompactString, Box<[CompactString]>)]>;

impl Summary for AuthorizationPolicy {
    const IS_LISTED_BY_NAMESPACE: bool = true;

    fn read(object: Field) -> Self {
        let spec = object.spec();
        let is_for_sidecars = spec.first_of(&["targetRef", "targetRefs"]).is_none()
            && object.annotations().get("istio.io/dry-run").text() != "true";
        let fields = |it: Field| {
            let lists = it.members().filter(|(_, patterns)| !patterns.is_empty());
            lists.map(|(key, patterns)| (key.into(), patterns.items().map(|it| it.text().into()).collect())).collect()
        };
        let rule = |it: Field| AuthorizationRule {
            sources: it.get("from").items().map(|it| fields(it.get("source"))).collect(),
            operations: it.get("to").items().map(|it| fields(it.get("operation"))).collect(),
            is_conditional: !it.get("when").is_empty(),
        };
        Self {
            pods: LabelSelector::read(spec.get("selector")),
            allows: match spec.get("action").text() {
                "" | "ALLOW" if is_for_sidecars => Some(true),
                "DENY" if is_for_sidecars => Some(false),
                _ => None,
            },
            rules: spec.get("rules").items().map(rule).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PeerAuthentication {
    pub pods: LabelSelector,
    /// `None` if it leaves the mode to a wider policy.
    is_strict: Option<bool>,
    by_port: Box<[(i64, bool)]>,
}

impl PeerAuthentication {
    pub fn is_strict_on(&self, port: Option<i64>) -> Option<bool> {
        self.by_port.iter().find(|(own, _)| Some(*own) == port).map(|(_, is_strict)| *is_strict).or(self.is_strict)
    }
}

impl Summary for PeerAuthentication {
    const IS_LISTED_BY_NAMESPACE: bool = true;

    fn read(object: Field) -> Self {
        let is_strict = |it: Field| it.get("mode").as_str().filter(|mode| *mode != "UNSET").map(|it| it == "STRICT");
        let by_port = object.spec().get("portLevelMtls").members();
        Self {
            pods: LabelSelector::read(object.spec().get("selector")),
            is_strict: is_strict(object.spec().get("mtls")),
            by_port: by_port.filter_map(|(port, mode)| port.parse().ok().zip(is_strict(mode))).collect(),
        }
    }
}
