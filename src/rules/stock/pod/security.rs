//! The security contexts of the Pod and its containers.

use crate::document::Field;
use crate::document::syntax::Listed;
use crate::finding::{Report, Severity};
use crate::knative::config::features::{Features, SecureDefaults};
use crate::knative::config::table::features as flags;
use crate::knative::schema::pod::{CONTAINER_SECURITY, POD_SECURITY};
use crate::knative::schema::{Empty, Mark};
use crate::rules::guards::files::insecure_defaults;
use crate::rules::stock::expect;

pub fn of_pod(context: Field, features: &Features, report: &mut Report) {
    if !context.exists() {
        return;
    }
    expect::supported(context, POD_SECURITY, report);
    let ids = ["runAsUser", "runAsGroup", "fsGroup"].map(|name| context.get(name));
    ids.into_iter().chain(context.get("supplementalGroups").items()).for_each(|id| expect::at_least(id, 0, report));

    // Secure defaults allow the context without its flag, for a Pod to choose or decline the runtime's profile.
    let is_exempt =
        |key, value| features.has_secure_defaults() && key == "seccompProfile" && is_built_in_profile(value);
    let is_gated = |key, value| {
        POD_SECURITY.member(key).is_some_and(|member| !member.is(Mark::Unlisted) && member.is_set(value, Empty::Set))
    };
    let mut gated =
        context.members().filter(|(key, value)| is_gated(*key, *value) && !is_exempt(*key, *value)).peekable();
    if gated.peek().is_none() && features.secure_defaults == SecureDefaults::Off {
        expect::feature(context, "this field", flags::SECURITY_CONTEXT, features, report);
    }
    gated.for_each(|(_, value)| expect::feature(value, "this field", flags::SECURITY_CONTEXT, features, report));
}

fn is_built_in_profile(profile: Field) -> bool {
    matches!(profile.get("type").text(), "RuntimeDefault" | "Unconfined") && !profile.get("localhostProfile").exists()
}

pub fn of_container(context: Field, features: &Features, report: &mut Report) {
    if !context.exists() {
        return;
    }
    expect::supported(context, CONTAINER_SECURITY, report);
    expect::at_least(context.get("runAsUser"), 0, report);
    expect::at_least(context.get("runAsGroup"), 0, report);
    if let Some(privileged) = context.find("privileged").filter(|it| it.is_true()) {
        report.error(privileged, say!("privileged can only be false", "Knative runs no privileged containers"));
    }
    // Secure defaults add this one themselves, for a port below 1024.
    let added = context.get("capabilities").get("add");
    if added.exists() && !(features.has_secure_defaults() && added.items().map(Field::text).eq(["NET_BIND_SERVICE"])) {
        expect::feature(added, "adding capabilities", flags::ADD_CAPABILITIES, features, report);
    }
}

/// One warning for each container that leaves a choice to Kubernetes, whose own is the insecure one.
pub fn warn_of_lax_defaults<'a>(pod: Field, containers: impl Iterator<Item = Field<'a>>, report: &mut Report) {
    let chooses_user = |context: Field| context.get("runAsNonRoot").exists();
    let chooses_profile = |context: Field| !context.get("seccompProfile").get("type").text().is_empty();
    let (pod_chooses_user, pod_chooses_profile) = (chooses_user(pod), chooses_profile(pod));
    for context in containers.map(|container| container.get("securityContext")) {
        let dropped = context.get("capabilities").get("drop");
        let choices = [
            ("allowPrivilegeEscalation", context.get("allowPrivilegeEscalation").exists()),
            ("capabilities.drop", dropped.exists()),
            ("runAsNonRoot", pod_chooses_user || chooses_user(context)),
            ("seccompProfile.type", pod_chooses_profile || chooses_profile(context)),
        ];
        let unset: Vec<_> = choices.iter().filter(|(_, is_made)| !is_made).map(|(name, _)| name).collect();
        if !unset.is_empty() {
            report
                .add(Severity::Warning, context, say!("Kubernetes' defaults are insecure", ("Set {}", Listed(&unset))))
                .under(insecure_defaults::GUARD.rule());
        }
        if let Some(first) = dropped.items().next().filter(|first| first.text() == "all") {
            report.warning(first, say!("\"all\" does not count as dropping every capability", "Write ALL"));
        }
    }
}
