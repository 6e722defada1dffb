//! What a namespace's LimitRanges and ResourceQuotas make of the Pod, sidecar included.

use super::{Bound, Container, Template};
use crate::world::limits::{Limit, LimitRange, RESOURCES, ResourceQuota};
use crate::world::{Cached, Meta};

/// Why Kubernetes refuses the Pod. Amounts are in thousandths.
pub struct Refusal<'a> {
    pub by: &'a Meta,
    /// `None` for the whole Pod.
    pub container: Option<Container<'a>>,
    pub resource: &'a str,
    pub bound: Bound,
    pub fault: Fault,
}

#[derive(Clone, Copy)]
pub enum Fault {
    Missing,
    Below {
        own: i128,
        min: i128,
    },
    Above {
        own: i128,
        max: i128,
    },
    /// The limit is a default, and under the request.
    DefaultTooLow {
        request: i128,
        limit: i128,
    },
    Ratio {
        max: i128,
    },
}

/// The request and the limit of each container for one resource, as the API server has them after all defaults.
type Sizes<'a> = Vec<(Container<'a>, [Option<i128>; 2])>;

pub struct Pod<'a> {
    template: Template<'a>,
    ranges: Vec<&'a Cached<LimitRange>>,
}

impl<'a> Pod<'a> {
    pub fn of(template: Template<'a>, ranges: impl Iterator<Item = &'a Cached<LimitRange>>) -> Self {
        Self { template, ranges: ranges.collect() }
    }

    /// `None` if two LimitRanges give different defaults, as either may win.
    fn sizes(&self, resource: &str) -> Option<Sizes<'a>> {
        let given = || limits(&self.ranges, resource).map(|(_, limit)| limit.defaults);
        let defaults = [0, 1].map(|bound| given().find_map(|it| it[bound]));
        let agree = given().all(|own| [0, 1].iter().all(|at| own[*at].is_none() || own[*at] == defaults[*at]));
        let size = |container| {
            let [request, limit] =
                Bound::BOTH.map(|it| self.template.amount(container, it, resource).map(|it| it.milli));
            // Kubernetes takes a container's own limit as its request before any LimitRange is asked.
            (container, [request.or(limit).or(defaults[0]), limit.or(defaults[1])])
        };
        agree.then(|| self.template.containers().map(size).collect())
    }

    pub fn refusal_by_ranges(&self) -> Option<Refusal<'a>> {
        let mut bounded = RESOURCES.into_iter().filter(|resource| limits(&self.ranges, resource).next().is_some());
        bounded.find_map(|resource| {
            let sizes = self.sizes(resource)?;
            limits(&self.ranges, resource).find_map(|(by, limit)| {
                let refusal = |container, own| {
                    fault(limit, own).map(|(bound, fault)| Refusal { by, container, resource, bound, fault })
                };
                match limit.is_for_pod {
                    true => refusal(None, Bound::BOTH.map(|bound| total(&sizes, bound))),
                    false => sizes.iter().find_map(|(container, own)| refusal(Some(*container), *own)),
                }
            })
        })
    }

    /// For that many Pods, in a namespace that has no others.
    pub fn refusal_by_quota(&self, quota: &'a Cached<ResourceQuota>, pods: i64) -> Option<Refusal<'a>> {
        quota.0.iter().find_map(|(key, max)| {
            let (bound, resource) = match key.strip_prefix("limits.") {
                Some(resource) => (Bound::Limit, resource),
                None => (Bound::Request, key.strip_prefix("requests.").unwrap_or(key)),
            };
            let is_extended = resource.contains('/') && key.starts_with("requests.");
            let sizes = (is_extended || RESOURCES.contains(&resource)).then(|| self.sizes(resource))??;
            let refusal = |container, fault| Refusal { by: &quota.meta, container, resource, bound, fault };
            let lacking = sizes.iter().find(|(_, own)| own[bound as usize].is_none());
            let own = total(&sizes, bound).unwrap_or(0).saturating_mul(pods.into());
            // Only a quota on CPU or memory makes Kubernetes refuse a container that states no amount.
            match lacking.filter(|_| matches!(resource, "cpu" | "memory")) {
                Some((container, _)) => Some(refusal(Some(*container), Fault::Missing)),
                None => (own > *max).then(|| refusal(None, Fault::Above { own, max: *max })),
            }
        })
    }
}

/// Init containers run one by one, before the others.
fn total(sizes: &Sizes, bound: Bound) -> Option<i128> {
    let amounts = |is_init| {
        let own = sizes.iter().filter(move |(it, _)| matches!(it, Container::Init(_)) == is_init);
        own.filter_map(move |(_, own)| own[bound as usize])
    };
    amounts(false).reduce(i128::saturating_add).max(amounts(true).max())
}

fn limits<'a>(ranges: &[&'a Cached<LimitRange>], resource: &str) -> impl Iterator<Item = (&'a Meta, &'a Limit)> {
    let all = ranges.iter().flat_map(|range| range.summary.0.iter().map(|limit| (&range.meta, limit)));
    all.filter(move |(_, limit)| limit.resource == resource)
}

fn fault(range: &Limit, amounts @ [request, limit]: [Option<i128>; 2]) -> Option<(Bound, Fault)> {
    let own = || Bound::BOTH.into_iter().zip(amounts).filter_map(|(bound, own)| Some((bound, own?)));
    let inverted = request.zip(limit).filter(|(request, limit)| request > limit && range.defaults[1] == Some(*limit));
    let too_low = |min| match request {
        None => Some((Bound::Request, Fault::Missing)),
        _ => own().find(|(_, own)| *own < min).map(|(bound, own)| (bound, Fault::Below { own, min })),
    };
    let too_high = |max| match limit {
        None => Some((Bound::Limit, Fault::Missing)),
        _ => own().rfind(|(_, own)| *own > max).map(|(bound, own)| (bound, Fault::Above { own, max })),
    };
    let too_far_apart = |max: i128| match (request, limit) {
        (None | Some(0), _) => Some((Bound::Request, Fault::Missing)),
        (_, None | Some(0)) => Some((Bound::Limit, Fault::Missing)),
        (Some(request), Some(limit)) => {
            (limit.saturating_mul(1000) > request.saturating_mul(max)).then_some((Bound::Request, Fault::Ratio { max }))
        }
    };
    (inverted.map(|(request, limit)| (Bound::Limit, Fault::DefaultTooLow { request, limit })))
        .or_else(|| range.min.and_then(too_low))
        .or_else(|| range.max.and_then(too_high))
        .or_else(|| range.max_ratio.and_then(too_far_apart))
}
