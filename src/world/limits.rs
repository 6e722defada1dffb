//! Summaries of what bounds a Pod's resources, and of what it mounts.

use compact_str::CompactString;

use super::Summary;
use crate::document::Field;
use crate::document::syntax::quantity::Quantity;
use crate::knative::Object;
use crate::knative::schema::quantity_text;

/// In thousandths.
fn milli(field: Field) -> Option<i128> {
    Some(Quantity::parse(&quantity_text(field.present()?))?.milli())
}

#[derive(Clone, Debug, PartialEq)]
pub struct LimitRange(pub Box<[Limit]>);

/// For one resource. Amounts are in thousandths.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub resource: &'static str,
    /// Whether the limit applies to the whole Pod. If not, it applies to each container.
    pub is_for_pod: bool,
    pub min: Option<i128>,
    pub max: Option<i128>,
    pub max_ratio: Option<i128>,
    /// The request, and the limit.
    pub defaults: [Option<i128>; 2],
}

pub const RESOURCES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

impl Limit {
    fn read(item: Field, resource: &'static str) -> Option<Self> {
        let amount = |key| milli(item.get(key).get(resource));
        let [min, max, max_ratio, request, limit] =
            ["min", "max", "maxLimitRequestRatio", "defaultRequest", "default"].map(amount);
        let is_for_pod = item.get("type").text() == "Pod";
        // The API server fills these in when it stores the LimitRange.
        let defaults = if is_for_pod { [None; 2] } else { [request.or(limit).or(max).or(min), limit.or(max)] };
        min.or(max).or(max_ratio).or(defaults[0]).map(|_| Self { resource, is_for_pod, min, max, max_ratio, defaults })
    }
}

impl Summary for LimitRange {
    const IS_LISTED_BY_NAMESPACE: bool = true;

    fn read(object: Field) -> Self {
        let items =
            object.spec().get("limits").items().filter(|it| matches!(it.get("type").text(), "Pod" | "Container"));
        let limits = items.flat_map(|item| RESOURCES.into_iter().filter_map(move |it| Limit::read(item, it)));
        Self(limits.collect())
    }
}

/// Its `spec.hard` in thousandths, or nothing if its scopes may leave out a Revision's Pods. What is in use changes all
/// the time, and is not kept.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceQuota(pub Box<[(CompactString, i128)]>);

impl Summary for ResourceQuota {
    const IS_LISTED_BY_NAMESPACE: bool = true;

    fn read(object: Field) -> Self {
        let spec = object.spec();
        let applies = spec.get("scopeSelector").is_empty()
            && spec.get("scopes").items().all(|scope| matches!(scope.text(), "NotTerminating" | "NotBestEffort"));
        let hard = spec.get("hard").members().filter(|_| applies);
        Self(hard.filter_map(|(key, amount)| Some((key.into(), milli(amount)?))).collect())
    }
}

/// A PersistentVolumeClaim.
#[derive(Clone, Debug, PartialEq)]
pub struct VolumeClaim {
    /// Its only access mode, if that is for one node or one Pod.
    pub exclusive_mode: Option<&'static str>,
}

impl Summary for VolumeClaim {
    fn read(object: Field) -> Self {
        let modes = object.spec().get("accessModes");
        let is_only = |mode: &&str| !modes.is_empty() && modes.items().all(|it| it.text() == *mode);
        Self { exclusive_mode: ["ReadWriteOnce", "ReadWriteOncePod"].into_iter().find(is_only) }
    }
}

/// The sorted keys of a ConfigMap or a Secret, where a manifest shows them. Of a cluster's, only the names are read.
#[derive(Clone, Debug, PartialEq)]
pub struct DataKeys<const IS_SECRET: bool>(pub Option<Box<[CompactString]>>);

pub type SecretKeys = DataKeys<true>;
pub type ConfigMapKeys = DataKeys<false>;

impl<const IS_SECRET: bool> Summary for DataKeys<IS_SECRET> {
    fn read(object: Field) -> Self {
        let keys = ["data", "binaryData", "stringData"].into_iter().flat_map(|part| object.get(part).members());
        let mut keys: Box<[CompactString]> = keys.map(|(key, _)| key.into()).collect();
        keys.sort_unstable();
        // A controller fills one that has no data yet, or a Secret of any other type.
        let is_whole = !keys.is_empty() && matches!(object.get("type").text(), "" | "Opaque");
        Self((is_whole && matches!(object.get("kind").text(), "Secret" | "ConfigMap")).then_some(keys))
    }
}
