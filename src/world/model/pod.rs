//! The Pod that Knative makes of a template: its containers with the sidecar, their resources, and its port.

use std::borrow::Cow;
use std::fmt;

use super::{Effective, Template};
use crate::document::Field;
use crate::document::syntax::number;
use crate::document::syntax::quantity::{self, Quantity};
use crate::knative::config::defaults::RESOURCES;
use crate::knative::config::table::features;
use crate::knative::keys;
use crate::knative::schema::quantity_text;

/// The container that Knative adds to every Pod.
pub const SIDECAR: &str = "queue-proxy";
pub const DEFAULT_PORT: i64 = 8080;

/// For the sidecar's request and limit: the least and the most that a percentage gives, and the amount under
/// `queueproxy.resource-defaults`.
const SIDECAR_SIZES: [(&str, [[&str; 3]; 2]); 2] = [
    ("cpu", [["25m", "100m", "25m"], ["40m", "500m", "1"]]),
    ("memory", [["50Mi", "200Mi", "400Mi"], ["200Mi", "500Mi", "800Mi"]]),
];

#[derive(Clone, Copy)]
pub enum Container<'a> {
    Own(Field<'a>),
    Init(Field<'a>),
    Sidecar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Request,
    Limit,
}

/// A request or a limit. It prints with its source, unless the container itself has it.
#[derive(Clone)]
pub struct Amount<'a> {
    pub milli: i128,
    text: Cow<'a, str>,
    /// Where the object has it.
    pub field: Option<Field<'a>>,
    source: Effective<'a>,
}

impl Bound {
    pub const BOTH: [Self; 2] = [Self::Request, Self::Limit];

    /// Its key under `resources`.
    pub fn section(self) -> &'static str {
        ["requests", "limits"][self as usize]
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.section().trim_end_matches('s'))
    }
}

impl fmt::Display for Container<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.field().map(|it| it.get("name").present()) {
            Some(Some(name)) => write!(f, "the container {name}"),
            Some(None) => f.write_str("the container"),
            None => f.write_str("Knative's sidecar"),
        }
    }
}

impl<'a> Container<'a> {
    pub fn field(self) -> Option<Field<'a>> {
        if let Self::Own(field) | Self::Init(field) = self { Some(field) } else { None }
    }
}

impl<'a> Amount<'a> {
    pub fn parse(text: impl Into<Cow<'a, str>>, source: Effective<'a>) -> Option<Self> {
        let text = text.into();
        Some(Self { milli: Quantity::parse(&text)?.milli(), text, field: source.annotation(), source })
    }

    pub fn of(field: Field<'a>) -> Option<Self> {
        Some(Self { field: Some(field), ..Self::parse(quantity_text(field), Effective::Unset)? })
    }
}

impl<'a> Template<'a> {
    pub fn containers(self) -> impl Iterator<Item = Container<'a>> + Clone {
        let list = |name| self.spec.find(name).into_iter().flat_map(Field::items);
        let (own, init) = (list("containers").map(Container::Own), list("initContainers").map(Container::Init));
        own.chain([Container::Sidecar]).chain(init)
    }

    /// The one that takes the requests.
    pub fn serving_container(self) -> Option<Field<'a>> {
        let mut containers = self.spec.get("containers").items();
        containers.clone().find(|it| it.find("ports").is_some_and(|it| !it.is_empty())).or_else(|| containers.next())
    }

    /// The entry of `ports` that the serving container declares.
    pub fn declared_port(self) -> Option<Field<'a>> {
        self.serving_container()?.find("ports")?.items().next()
    }

    /// The port of the serving container, to which the sidecar sends requests.
    pub fn port(self) -> i64 {
        let declared = self.declared_port().and_then(|it| it.get("containerPort").as_i64());
        declared.filter(|it| *it != 0).unwrap_or(DEFAULT_PORT)
    }

    /// Knative speaks HTTP/2 to the container only if its port has this name.
    pub fn is_h2c(self) -> bool {
        self.declared_port().is_some_and(|port| port.get("name").text() == "h2c")
    }

    /// Where the sidecar takes requests without TLS.
    pub fn sidecars_port(self) -> i64 {
        if self.is_h2c() { 8013 } else { 8012 }
    }

    /// As Knative writes it into the Deployment, before Kubernetes fills in defaults of its own.
    pub fn amount(self, container: Container<'a>, bound: Bound, resource: &str) -> Option<Amount<'a>> {
        let Some(field) = container.field() else { return self.sidecars_amount(bound, resource) };
        let written = field.find("resources").and_then(|it| it.find(bound.section())?.find(resource)).map(Amount::of);
        let has_defaults = matches!(container, Container::Own(_)) && !self.settings.defaults.resources.is_empty();
        let key = RESOURCES.iter().find(|it| has_defaults && (it.0, it.1) == (bound.section(), resource));
        let default =
            key.map(|it| Effective::Setting(self.settings.get(it.2))).and_then(|it| Amount::parse(it.text(), it));
        match (written, default) {
            // By now Knative may have filled it in, so a value that equals the default counts as the default.
            (Some(Some(written)), Some(default)) if written.milli == default.milli => {
                Some(Amount { field: written.field, ..default })
            }
            (written, default) => written.unwrap_or(default),
        }
    }

    fn sidecars_amount(self, bound: Bound, resource: &str) -> Option<Amount<'a>> {
        let row = keys::SIDECAR_RESOURCES.iter().find(|(name, _)| *name == resource)?.1[bound as usize];
        let sizes = SIDECAR_SIZES.iter().find(|(name, _)| *name == resource).map(|it| it.1[bound as usize]);
        let parsed = |source: Effective<'a>| Amount::parse(source.text(), source);
        let by_percentage = || {
            let percentage = self.get(keys::SIDECAR_PERCENTAGE);
            let (share, [least, most, _]) = (number::float(percentage.text())? / 100.0, sizes?);
            let own = self.amount(Container::Own(self.serving_container()?), bound, resource)?.milli;
            let [least, most] = [least, most].map(|it| Quantity::parse(it).map_or(0, Quantity::milli));
            let milli = ((own as f64 * share) as i128).clamp(least, most);
            Amount::parse(quantity::of_milli(milli), percentage).filter(|_| own != 0)
        };
        let by_flag = || {
            let flag = Some(self.settings.get(features::SIDECAR_RESOURCE_DEFAULTS)).filter(|flag| flag.is_on())?;
            Amount::parse(sizes?[2], Effective::Setting(flag))
        };
        let annotated = self.annotations.first_of(row).map(Effective::Annotation).and_then(parsed);
        annotated.or_else(by_percentage).or_else(|| parsed(Effective::default_of(row, self.settings))).or_else(by_flag)
    }
}

impl fmt::Display for Amount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Quantity::parse(&self.text).map_or(Ok(()), |quantity| quantity.fmt(f))?;
        if matches!(self.source, Effective::Unset) { Ok(()) } else { write!(f, " ({})", self.source.source()) }
    }
}
