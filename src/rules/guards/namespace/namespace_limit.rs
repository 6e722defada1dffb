use std::collections::HashSet;

use crate::knative::keys::{CLUSTER_LOCAL, INITIAL_SCALE, MAX_SCALE, MIN_SCALE, VISIBILITY};
use crate::rules::guards::prelude::*;
use crate::rules::guards::routing::visibility_public::may_be_public;
use crate::rules::namespaces::Limits;
use crate::world::Target;

guard! {
    /// An object goes past a limit of its namespace
    ///
    /// The [policy](policy.md#limits) can keep a namespace private, cap its scale and name the domains that it may map.
    /// What counts is the value in effect, whether it comes from the object or from Knative's ConfigMaps. Only Knative's
    /// controller is exempt, and a waiver counts only where the policy names this rule. The example's namespace has
    /// the limit `max-scale = 20`.
    id: "namespace-limit",
    level: Deny,
    judges: &[Service, Route, Configuration, Revision, DomainMapping],
    needs: &[Policy],
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Configuration
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
-        autoscaling.knative.dev/max-scale: "50"
+        autoscaling.knative.dev/max-scale: "20"
     spec:
       containers: [{image: example.com/cart}]
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(policy) = subject.policy.local.as_deref().filter(|_| !is_knatives_copy(subject)) else { return };
    let (kind, limits) = (subject.kind, &policy.limits);
    if limits.public == Some(false) && matches!(kind, Kind::Service | Kind::Route) {
        check_visibility(subject, report);
    }
    match kind {
        Kind::DomainMapping => check_domain(subject, limits, report),
        Kind::Route => {}
        _ => check_scale(subject, limits, report),
    }
}

/// What Knative makes from an object that has been judged. A write is known by its user, as owners can be forged.
fn is_knatives_copy(subject: &Subject) -> bool {
    match subject.origin {
        Origin::Review => {
            let account = subject.user.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':'));
            account == Some((subject.world.knative_namespace(), "controller"))
        }
        Origin::Cluster => subject.kind == Kind::Revision || subject.object.controlled_by(Kind::Service).is_some(),
        Origin::File => false,
    }
}

fn check_visibility(subject: &Subject, report: &mut Report) {
    let exposure = Exposure::of(subject.kind, subject.namespace, subject.object, subject.world.settings());
    if !exposure.visibility().is_kept_private() && (may_be_public(subject) || exposure.is_public()) {
        let message = say!(
            ("nothing keeps this {} private, and its namespace allows nothing public", subject.kind),
            "Set the label {VISIBILITY}: {CLUSTER_LOCAL}"
        );
        report
            .flag(subject.labels.get(VISIBILITY), message)
            .about(if gains_a_target(subject) { "a new target" } else { "public" })
            .rests_on("config-domain");
    }
}

/// `domains` names the exceptions to `public = false`.
fn check_domain(mapping: &Subject, limits: &Limits, report: &mut Report) {
    let domain = mapping.name;
    let message = match limits.domains.as_deref() {
        None if limits.public != Some(false) => return,
        Some(domains) if domains.iter().any(|pattern| pattern.0.matches(domain.text())) => return,
        None | Some([]) => say!("this namespace may map no domain", "Ask whoever runs the cluster"),
        Some(domains) => {
            let domains = Vec::from_iter(domains.iter().map(|pattern| pattern.0.text()));
            say!("this namespace may not map {domain}", ("It may map {}", Listed(&domains)))
        }
    };
    report.flag(domain, message).about(gains_a_target(mapping));
}

/// A Route or a mapping that is older than the limit may stay, but may not publish anything more.
fn gains_a_target(subject: &Subject) -> bool {
    let targets = |object: Field| {
        let owner = |target: Field| {
            let target = Target::read(target);
            let by_name = target.revision.as_deref().and_then(|it| it.rsplit_once('-')).map(|(owner, _)| owner);
            target.configuration.as_deref().or(by_name).map(String::from)
        };
        let mapped = object.spec().get("ref").get("name").as_str().map(String::from);
        HashSet::<_>::from_iter(items(object.spec(), "traffic").filter_map(owner).chain(mapped))
    };
    subject.kind != Kind::Service && subject.old.exists() && !targets(subject.object).is_subset(&targets(subject.old))
}

fn check_scale(subject: &Subject, limits: &Limits, report: &mut Report) {
    let template = Template::of(subject.object, subject.world.settings());
    let most = limits.max_scale.map(u32::from);
    let least = limits.min_scale.into_iter().chain(most).min();
    // The autoscaler lets a lower bound win over max-scale, so the limit on that holds for all three.
    for (name, row, limit) in
        [("max-scale", MAX_SCALE, most), ("min-scale", MIN_SCALE, least), ("initial-scale", INITIAL_SCALE, most)]
    {
        let Some(limit) = limit else { continue };
        let scale = template.get(row);
        let is_known = scale.annotation().is_some() || !subject.world.lacks_settings();
        let fault = match scale.count().filter(|_| is_known) {
            Some(0) if row == MAX_SCALE => ", which means no bound",
            Some(count) if count > limit.into() => "",
            _ => continue,
        };
        let message = say!(
            "{name} is {scale}{fault}, but this namespace allows at most {limit}",
            ("Set {} to {limit} or less", row.name())
        );
        let field = scale.annotation().unwrap_or_else(|| template.annotations.get(row.name()));
        // An update that comes no further past the limit goes through.
        let size = |count: i64| if count == 0 && row == MAX_SCALE { i64::MAX } else { count };
        let before =
            subject.old.exists().then(|| Template::of(subject.old, template.settings).get(row).count()).flatten();
        let is_no_worse = before.map(size) >= scale.count().map(size);
        let details =
            report.flag(field, message).about(scale.text()).certainty(if is_no_worse { Advisory } else { Certain });
        if scale.annotation().is_none() {
            details.rests_on("config-autoscaler");
        }
    }
}
