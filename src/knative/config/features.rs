//! `config-features`. It cannot be invalid: a value that is no flag leaves the default.

use super::table::features as key;
use super::{Key, Values};
use crate::knative::release::Release;

macro_rules! features {
    ($($name:ident $key:ident,)*) => {
        /// The flags that defaulting or validation reads.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($name),* }

        const KEYS: &[&Key] = &[$(key::$key),*];
    };
}

features! {
    AddCapabilities ADD_CAPABILITIES,
    Affinity AFFINITY,
    Csi CSI,
    DnsConfig DNS_CONFIG,
    DnsPolicy DNS_POLICY,
    EmptyDir EMPTY_DIR,
    Ephemeral EPHEMERAL,
    FieldRef FIELD_REF,
    HostAliases HOST_ALIASES,
    HostIpc HOST_IPC,
    HostNetwork HOST_NETWORK,
    HostPath HOST_PATH,
    HostPid HOST_PID,
    ImageVolume IMAGE_VOLUME,
    InitContainers INIT_CONTAINERS,
    MountPropagation MOUNT_PROPAGATION,
    MultiContainer MULTI_CONTAINER,
    NodeSelector NODE_SELECTOR,
    PriorityClass PRIORITY_CLASS,
    RuntimeClass RUNTIME_CLASS,
    Scheduler SCHEDULER,
    SecurityContext SECURITY_CONTEXT,
    ShareProcesses SHARE_PROCESSES,
    SidecarProbes SIDECAR_PROBES,
    Tolerations TOLERATIONS,
    TopologySpread TOPOLOGY_SPREAD,
    VolumeClaim VOLUME_CLAIM,
    VolumeClaimWrite VOLUME_CLAIM_WRITE,
}

impl Feature {
    pub fn key(self) -> &'static Key {
        KEYS[self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Disabled,
    /// `allowed`, where that is too little.
    Insufficient,
    On,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecureDefaults {
    Off,
    /// Until 1.19: no defaults, but a Pod may have an empty security context.
    Allowed,
    /// All but `runAsNonRoot`.
    AllowRoot,
    On,
}

/// What a Pod spec may use: that which the release has, and `config-features` turns on.
pub struct Features {
    pub release: Release,
    /// In the order of [`Feature`].
    states: Vec<State>,
    pub secure_defaults: SecureDefaults,
}

impl Features {
    pub(super) fn new(values: Values) -> Self {
        let states = KEYS.iter().map(|key| match values.get(key) {
            flag if flag.is_on() => State::On,
            flag if flag.word() == "allowed" => State::Insufficient,
            _ => State::Disabled,
        });
        let secure_defaults = match values.get(key::SECURE_DEFAULTS).word() {
            "enabled" => SecureDefaults::On,
            "AllowRootBounded" => SecureDefaults::AllowRoot,
            "allowed" => SecureDefaults::Allowed,
            _ => SecureDefaults::Off,
        };
        Self { release: values.release, states: states.collect(), secure_defaults }
    }

    pub fn is_on(&self, feature: Feature) -> bool {
        self.states[feature as usize] == State::On
    }

    /// Stronger than being off: `allowed` is too little for some features.
    pub fn is_disabled(&self, feature: Feature) -> bool {
        self.states[feature as usize] == State::Disabled
    }

    pub fn has_secure_defaults(&self) -> bool {
        matches!(self.secure_defaults, SecureDefaults::On | SecureDefaults::AllowRoot)
    }
}
