//! How a neighbour refers to a Knative Service: by an address in its containers, or as the backend of a route.

use compact_str::CompactString;

use super::{Cached, Link, Summary};
use crate::document::Field;
use crate::document::syntax::names::is_dns_label;
use crate::knative::{Kind, Object};

/// A host that may be a Service's in the cluster: `NAME`, `NAME.NAMESPACE`, or `NAME.NAMESPACE.svc` and any domain.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub name: CompactString,
    /// Empty for a bare name.
    pub namespace: CompactString,
    pub port: Option<u16>,
}

impl Address {
    /// Those in a container's variables and arguments that no gateway would serve, each with its field.
    pub fn suspects<'a>(container: Field<'a>) -> impl Iterator<Item = (Field<'a>, Self)> {
        let list = move |name| container.find(name).into_iter().flat_map(Field::items);
        // `cart:2048` is also an image with its tag.
        let is_an_image = |name: Field| ["IMAGE", "TAG", "VERSION"].iter().any(|word| name.text().contains(word));
        let suspect = |field, text| Some((field, Self::parse(text).filter(Self::is_suspect)?));
        let variables = list("env").filter_map(move |it| {
            let value = it.find("value")?;
            suspect(value, value.text()).filter(|_| !it.find("name").is_some_and(is_an_image))
        });
        let value_of = |argument: &'a str| argument.split_once('=').map_or(argument, |(_, value)| value);
        variables.chain(list("args").filter_map(move |it| suspect(it, value_of(it.text()))))
    }

    fn parse(text: &str) -> Option<Self> {
        // It has a scheme or a port. Most values stop here.
        memchr::memchr(b':', text.as_bytes())?;
        let rest = ["http://", "ws://", "grpc://"].iter().find_map(|scheme| text.strip_prefix(scheme));
        let authority = rest.unwrap_or(text).split(['/', '?']).next()?;
        let (host, port) = match authority.split_once(':') {
            Some((host, port)) => (host, Some(port.parse().ok().filter(|port| *port >= 80)?)),
            // A word alone could be anything.
            None => rest.and(Some((authority, None)))?,
        };
        Self::of_host(host, port)
    }

    pub fn of_host(host: &str, port: Option<u16>) -> Option<Self> {
        let mut labels = host.split('.');
        let (name, namespace) = (labels.next()?, labels.next().unwrap_or_default());
        let is_local = labels.next().is_none_or(|label| label == "svc") && name != "localhost" && is_dns_label(name);
        is_local.then(|| Self { name: name.into(), namespace: namespace.into(), port })
    }

    fn is_suspect(&self) -> bool {
        self.namespace.is_empty() || self.has_closed_port()
    }

    pub fn has_closed_port(&self) -> bool {
        self.port.is_some_and(|port| ![80, 443].contains(&port))
    }
}

/// Kubernetes' own Ingress.
#[derive(Clone, Debug, PartialEq)]
pub struct CoreIngress {
    pub backends: Box<[Backend]>,
    /// Whether an annotation may have its controller send another Host header.
    pub may_rewrite_host: bool,
    /// Whether it is a cloud's load balancer, which sends to a Service's Pods or node ports and not to its name.
    pub needs_endpoints: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Backend {
    /// Empty for any.
    pub host: CompactString,
    pub service: CompactString,
    pub port: Option<i64>,
}

/// Each controller has annotations of its own for that, so this goes by words in their keys.
pub fn may_rewrite_host(annotations: Field) -> bool {
    const WORDS: [&str; 7] = ["vhost", "-host", "header", "snippet", "middleware", "plugin", "transform"];
    annotations.members().any(|(key, _)| WORDS.iter().any(|word| key.contains(word)))
}

impl Summary for CoreIngress {
    fn read(object: Field) -> Self {
        let rules = object.spec().get("rules").items();
        let paths = rules.flat_map(|rule| {
            rule.get("http").get("paths").items().map(move |path| (rule.get("host").text(), path.get("backend")))
        });
        let backends = paths.chain([("", object.spec().get("defaultBackend"))]).filter_map(|(host, backend)| {
            let (service, port) = (backend.get("service").get("name").as_str()?, backend.get("service").get("port"));
            Some(Backend { host: host.into(), service: service.into(), port: port.get("number").as_i64() })
        });
        let class = object.spec().get("ingressClassName").present();
        let class = class.unwrap_or(object.annotations().get("kubernetes.io/ingress.class"));
        Self {
            backends: backends.collect(),
            may_rewrite_host: may_rewrite_host(object.annotations()),
            needs_endpoints: matches!(class.text(), "alb" | "gce" | "gce-internal"),
        }
    }

    fn links(ingress: &Cached<Self>) -> Vec<Link> {
        ingress.backends.iter().map(|backend| (Kind::Route, (*backend.service).into())).collect()
    }
}

/// An Istio VirtualService that is bound to a gateway and that no controller owns.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualService {
    pub hosts: Box<[CompactString]>,
    pub forwards: Box<[Forward]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Forward {
    pub destination: Address,
    /// The Host header that it sends. Empty for the caller's.
    pub host: CompactString,
}

impl Summary for VirtualService {
    fn read(object: Field) -> Self {
        let is_for_gateway = object.spec().get("gateways").items().any(|it| it.text() != "mesh");
        let routes = object.spec().get("http").items().filter(|_| is_for_gateway && object.controller().is_none());
        let targets = routes.flat_map(|route| route.get("route").items().map(move |target| (route, target)));
        let forwards = targets.filter_map(|(route, target)| {
            let headers =
                [route, target].into_iter().flat_map(|it| it.get("headers").get("request").get("set").members());
            let set =
                headers.filter(|(name, _)| ["host", ":authority"].contains(&&*name.to_lowercase())).map(|(_, it)| it);
            let host = set.chain([route.get("rewrite").get("authority")]).map(Field::text).find(|it| !it.is_empty());
            let port = target.get("destination").get("port").get("number").as_i64().and_then(|it| it.try_into().ok());
            let destination = Address::of_host(target.get("destination").get("host").text(), port)?;
            Some(Forward { destination, host: host.unwrap_or_default().into() })
        });
        Self {
            hosts: object.spec().get("hosts").items().map(|it| it.text().into()).collect(),
            forwards: forwards.collect(),
        }
    }

    fn is_wanted(service: &Cached<Self>) -> bool {
        !service.forwards.is_empty()
    }

    fn links(service: &Cached<Self>) -> Vec<Link> {
        let names =
            |it: &Forward| [&*it.destination.name, it.host.split('.').next().unwrap_or_default()].map(Box::from);
        service.forwards.iter().flat_map(names).map(|name| (Kind::Route, name)).collect()
    }
}
