//! What Kubernetes' Pod Security Standards refuse of the fields that a template can have. The sidecar meets them all.

use super::{Container, Template};
use crate::document::Field;
use crate::knative::config::table::features::SECURE_DEFAULTS;
use crate::world::Namespace;
use crate::world::labels::Label;

const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

#[derive(Clone, Copy)]
pub struct Profile<'a> {
    /// `baseline` or `restricted`.
    pub name: &'a str,
    /// The minor version of Kubernetes whose rules it has.
    minor: u32,
    is_filled_in: bool,
}

/// A field, and what the profile demands of it.
pub type Violation<'a> = (Field<'a>, &'static str);

impl<'a> Profile<'a> {
    pub fn enforced_in(namespace: &'a Namespace) -> Option<Self> {
        let Label::Is(name @ ("baseline" | "restricted")) = namespace.labels.get("pod-security.kubernetes.io/enforce")
        else {
            return None;
        };
        let minor = match namespace.labels.get("pod-security.kubernetes.io/enforce-version") {
            Label::Is(version) => version.strip_prefix("v1.").and_then(|minor| minor.parse().ok()),
            _ => None,
        };
        Some(Self { name, minor: minor.unwrap_or(u32::MAX), is_filled_in: namespace.is_openshifts })
    }

    pub fn violations(self, template: Template<'_>) -> Vec<Violation<'_>> {
        let (pod, shared) = (template.spec, template.spec.get("securityContext"));
        let contexts = || template.containers().filter_map(Container::field).map(|it| it.get("securityContext"));
        let mut found = Vec::new();
        let mut refuse = |is_wrong: bool, field, demand| found.extend(is_wrong.then_some((field, demand)));
        for field in ["hostNetwork", "hostPID", "hostIPC"].map(|key| pod.get(key)) {
            refuse(field.is_true(), field, "none of the host's namespaces");
        }
        for field in pod.get("volumes").items().map(|volume| volume.get("hostPath")) {
            refuse(field.exists(), field, "no hostPath volume");
        }
        let is_restricted = self.name == "restricted";
        for context in contexts().chain([shared]) {
            let [seccomp, privileged, user] =
                [context.get("seccompProfile").get("type"), context.get("privileged"), context.get("runAsUser")];
            let is_unconfined = self.minor >= 19 && seccomp.text() == "Unconfined";
            refuse(is_unconfined, seccomp, "a seccompProfile other than Unconfined");
            refuse(privileged.is_true(), privileged, "privileged: false");
            refuse(is_restricted && self.minor >= 23 && user.as_i64() == Some(0), user, "a runAsUser other than 0");
            let root = context.get("runAsNonRoot");
            refuse(is_restricted && root.as_bool() == Some(false), root, "runAsNonRoot: true");
            for added in context.get("capabilities").get("add").items() {
                if is_restricted && self.minor >= 22 {
                    refuse(added.text() != "NET_BIND_SERVICE", added, "no added capability but NET_BIND_SERVICE");
                } else {
                    let is_default = BASELINE_CAPABILITIES.contains(&added.text());
                    refuse(!is_default, added, "only a container's default capabilities");
                }
            }
        }
        // Knative fills in what is absent, by this flag. So does OpenShift.
        let flag = template.settings.get(SECURE_DEFAULTS).word();
        let fills_root = self.is_filled_in || flag == "enabled";
        let fills_others = fills_root || flag == "AllowRootBounded";
        for context in contexts().filter(|_| is_restricted) {
            let is_unset = |key| !context.get(key).exists() && !shared.get(key).exists();
            let (escalation, capabilities) = (context.get("allowPrivilegeEscalation"), context.get("capabilities"));
            let drops_all = capabilities.get("drop").items().any(|it| it.text() == "ALL");
            refuse(escalation.as_bool().unwrap_or(!fills_others), context, "allowPrivilegeEscalation: false");
            let is_filled = self.is_filled_in || fills_others && !capabilities.exists();
            refuse(self.minor >= 22 && !drops_all && !is_filled, context, "capabilities.drop: [ALL]");
            refuse(is_unset("runAsNonRoot") && !fills_root, context, "runAsNonRoot: true");
            let lacks_seccomp = self.minor >= 19 && is_unset("seccompProfile") && !fills_others;
            refuse(lacks_seccomp, context, "seccompProfile.type: RuntimeDefault");
        }
        found
    }
}
