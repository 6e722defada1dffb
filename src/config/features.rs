//! `config-features`. It cannot be invalid: a value that is no flag leaves the default.

use super::data::Data;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flag {
    Disabled,
    Allowed,
    Enabled,
}

macro_rules! features {
    ($($name:ident $key:literal $default:ident needs $least:ident,)*) => {
        /// The flags that defaulting or validation reads.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($name),* }

        impl Feature {
            const ALL: &[Feature] = &[$(Self::$name),*];

            pub fn key(self) -> &'static str { match self { $(Self::$name => $key),* } }
            fn default(self) -> Flag { match self { $(Self::$name => Flag::$default),* } }
            /// The lowest flag that turns it on.
            fn least(self) -> Flag { match self { $(Self::$name => Flag::$least),* } }
        }
    };
}

features! {
    AddCapabilities "kubernetes.containerspec-addcapabilities" Disabled needs Enabled,
    Affinity "kubernetes.podspec-affinity" Disabled needs Allowed,
    Csi "kubernetes.podspec-volumes-csi" Disabled needs Enabled,
    DnsConfig "kubernetes.podspec-dnsconfig" Disabled needs Allowed,
    DnsPolicy "kubernetes.podspec-dnspolicy" Disabled needs Allowed,
    EmptyDir "kubernetes.podspec-volumes-emptydir" Enabled needs Enabled,
    Ephemeral "kubernetes.podspec-volumes-ephemeral" Disabled needs Enabled,
    FieldRef "kubernetes.podspec-fieldref" Disabled needs Allowed,
    HostAliases "kubernetes.podspec-hostaliases" Disabled needs Allowed,
    HostIpc "kubernetes.podspec-hostipc" Disabled needs Allowed,
    HostNetwork "kubernetes.podspec-hostnetwork" Disabled needs Allowed,
    HostPath "kubernetes.podspec-volumes-hostpath" Disabled needs Enabled,
    HostPid "kubernetes.podspec-hostpid" Disabled needs Allowed,
    ImageVolume "kubernetes.podspec-volumes-image" Disabled needs Enabled,
    InitContainers "kubernetes.podspec-init-containers" Disabled needs Enabled,
    MountPropagation "kubernetes.podspec-volumes-mount-propagation" Disabled needs Enabled,
    MultiContainer "multi-container" Enabled needs Enabled,
    NodeSelector "kubernetes.podspec-nodeselector" Disabled needs Allowed,
    PriorityClass "kubernetes.podspec-priorityclassname" Disabled needs Allowed,
    RuntimeClass "kubernetes.podspec-runtimeclassname" Disabled needs Allowed,
    Scheduler "kubernetes.podspec-schedulername" Disabled needs Allowed,
    SecurityContext "kubernetes.podspec-securitycontext" Disabled needs Allowed,
    ShareProcesses "kubernetes.podspec-shareprocessnamespace" Disabled needs Allowed,
    SidecarProbes "multi-container-probing" Disabled needs Enabled,
    Tolerations "kubernetes.podspec-tolerations" Disabled needs Allowed,
    TopologySpread "kubernetes.podspec-topologyspreadconstraints" Disabled needs Allowed,
    VolumeClaim "kubernetes.podspec-persistent-volume-claim" Disabled needs Enabled,
    VolumeClaimWrite "kubernetes.podspec-persistent-volume-write" Disabled needs Enabled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecureDefaults {
    Off,
    /// All but `runAsNonRoot`.
    AllowRoot,
    On,
}

pub struct Features {
    /// In the order of [`Feature::ALL`].
    flags: Vec<Flag>,
    pub secure_defaults: SecureDefaults,
}

impl Features {
    pub(super) fn parse(data: &mut Data) -> Self {
        let word = |key| data.field(&[key]).text().to_lowercase();
        let flags = Feature::ALL.iter().map(|feature| match &*word(feature.key()) {
            "enabled" => Flag::Enabled,
            "allowed" => Flag::Allowed,
            "disabled" => Flag::Disabled,
            _ => feature.default(),
        });
        let secure_defaults = match &*word("secure-pod-defaults") {
            "enabled" => SecureDefaults::On,
            "allowrootbounded" => SecureDefaults::AllowRoot,
            _ => SecureDefaults::Off,
        };
        Self { flags: flags.collect(), secure_defaults }
    }

    pub fn is_on(&self, feature: Feature) -> bool {
        self.flags[feature as usize] >= feature.least()
    }

    /// Stronger than being off: `allowed` is too little for some features.
    pub fn is_disabled(&self, feature: Feature) -> bool {
        self.flags[feature as usize] == Flag::Disabled
    }

    pub fn has_secure_defaults(&self) -> bool {
        self.secure_defaults != SecureDefaults::Off
    }
}
