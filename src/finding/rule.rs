//! The catalogue of guards. `kn-usher rules` and `docs/rules.md` are printed from it.

use std::fmt;
use std::str::FromStr;

use crate::syntax::{Quoted, resemblance};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    Warn,
    Deny,
}

macro_rules! catalogue {
    ($($name:ident $id:literal $level:ident { kinds: $kinds:literal, summary: $summary:literal, $text:literal })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Rule { $($name),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Self::$name),*];

            /// Promised to users: never renamed, never reused.
            pub fn id(self) -> &'static str { match self { $(Self::$name => $id),* } }
            pub fn default_level(self) -> Level { match self { $(Self::$name => Level::$level),* } }
            pub fn kinds(self) -> &'static str { match self { $(Self::$name => $kinds),* } }
            pub fn summary(self) -> &'static str { match self { $(Self::$name => $summary),* } }
            pub fn explanation(self) -> &'static str { match self { $(Self::$name => $text),* } }
        }
    };
}

catalogue! {
    IngressClassDefault "ingress-class-default" Warn {
        kinds: "KnativeServing",
        summary: "Sets the ingress class to match the enabled plugin",
        "The operator installs the plugin that spec.ingress enables but never sets its class, so Routes wait for
Istio for ever. On create, a lone plugin gets its class and a lone built-in class gets its plugin; with neither,
--default-ingress-class decides. On update, the class is set or follows only when the plugins or the class
have just changed, and a dropped spec.ingress is kept while the class still needs it. Each change is reported
in a warning. At level off, nothing is changed."
    }
    CreatorRestore "creator-restore" Warn {
        kinds: "Service, Route, Configuration, DomainMapping",
        summary: "Puts back the creator and lastModifier annotations that an update omits",
        "Knative refuses an update without serving.knative.dev/creator and lastModifier, which breaks tools that
replace whole objects. The stored values are put back, with a warning. A changed value is left for Knative
to judge. At level off, nothing is changed."
    }
    IngressClassTypo "ingress-class-typo" Deny {
        kinds: "KnativeServing, config-network, Service, Route, DomainMapping",
        summary: "The ingress class is a near miss of a built-in one, or empty",
        "Plugins match the class exactly, so with a near miss no plugin picks up the Ingress and the Route stays
in IngressNotConfigured. A class is a near miss when its first dot-separated part is the name of a plugin
(istio, kourier, contour, gateway-api) in any letter case, or when it is within one edit of such a name or two
of a built-in class. Other classes belong to third parties, and pass."
    }
    IngressClassUnserved "ingress-class-unserved" Deny {
        kinds: "KnativeServing, Service, Route, DomainMapping",
        summary: "The class names a built-in plugin that is not enabled",
        "No controller would serve the Ingresses. A KnativeServing is denied when it enables another plugin, and
warned when it enables none, as the plugin may be installed by hand. A Service, Route or DomainMapping is warned
when its annotation names a plugin that the cluster's KnativeServing leaves off."
    }
    IngressPluginOff "ingress-plugin-off" Warn {
        kinds: "KnativeServing",
        summary: "A plugin has settings but no enabled key",
        "The operator installs a plugin only with enabled: true, so its settings have no effect."
    }
    SpellingConflict "spelling-conflict" Deny {
        kinds: "KnativeServing, config-network, Service, Route, DomainMapping",
        summary: "Two spellings of one key have different values",
        "Knative reads several keys under an old and a new name, and silently takes one. Which one differs between
ConfigMaps (ingress-class over ingress.class) and annotations (the reverse). The finding names the winner."
    }
    ConfigShadowed "config-shadowed" Deny {
        kinds: "KnativeServing",
        summary: "spec.config has both X and config-X",
        "The operator takes the section config-X, even an empty one, and drops the section X whole. The finding lists
the keys that would be lost."
    }
    ConfigInvalid "config-invalid" Deny {
        kinds: "KnativeServing",
        summary: "A section of spec.config would make its ConfigMap invalid",
        "The operator accepts any text, then fails to write the ConfigMap or installs one on which Knative cannot
start. Each section is laid over the shipped ConfigMap and read by the parsers of /config-validation."
    }
    ConfigUnknown "config-unknown" Warn {
        kinds: "KnativeServing",
        summary: "A section of spec.config is a near miss of a known one",
        "The operator ignores a section that matches no ConfigMap. Names within two edits of a known one are
reported; others may belong to a plugin, and pass."
    }
    VisibilityPublic "visibility-public" Deny {
        kinds: "Service, Route",
        summary: "cluster-local is asked for in a way that Knative ignores",
        "Only the label networking.knative.dev/visibility: cluster-local, in the object's own metadata, keeps it
private. The retired label serving.knative.dev/visibility, an annotation, a label on the template, and a
misspelt key or value all leave it Ready and public. Silent when the right label is there too."
    }
    AnnotationValue "annotation-value" Deny {
        kinds: "Service, Route, DomainMapping",
        summary: "A routing annotation has a value that Knative cannot use",
        "networking.knative.dev/http-protocol takes enabled or redirected, in any letter case; with anything else no
Ingress is made. networking.knative.dev/disable-external-domain-tls takes a Go boolean (true, false, 1, 0, t,
f); anything else counts as false. Older spellings of both keys are checked too."
    }
    AnnotationUnknown "annotation-unknown" Warn {
        kinds: "Service, Route, DomainMapping",
        summary: "A key resembles a routing or autoscaling annotation",
        "Knative does not read a key with the wrong prefix, the wrong letter case or a typo. The finding suggests the
right key. Keys that resemble none, and keys under other projects' domains, pass."
    }
    AnnotationMisplaced "annotation-misplaced" Warn {
        kinds: "Service, Route, DomainMapping",
        summary: "A routing annotation is on the template or among the labels",
        "Knative reads routing annotations from the object's own metadata.annotations alone. Silent when the
annotation is there too."
    }
    HostTooLong "host-too-long" Deny {
        kinds: "Service, Route",
        summary: "The host would have a DNS label over 63 characters, or exceed 253",
        "The host comes from domain-template and tag-template in config-network, and the domain from config-domain.
Knative builds it only while reconciling, and leaves the Route unready when it is too long."
    }
    RoutingMarks "routing-marks" Deny {
        kinds: "Revision, Configuration",
        summary: "The marks that steer garbage collection are malformed",
        "The annotation serving.knative.dev/routes is a comma-separated list of distinct Route names, without spaces.
The label serving.knative.dev/routingState is active, reserve or pending. With anything else, a Revision may
never be collected."
    }
    RevisionInUse "revision-in-use" Deny {
        kinds: "Revision, on delete",
        summary: "A live Route sends the Revision traffic",
        "Deleting it would drop that traffic. The finding names the Route and the percent. Garbage collection, the
deletion of the Revision's owner and the deletion of its namespace all pass. To delete it anyway, put the
waiver annotation on the Revision first."
    }
    ConfigurationInUse "configuration-in-use" Off {
        kinds: "Route",
        summary: "The Configuration already belongs to another Route",
        "For teams that want one Route to a Configuration. A Service's Configuration belongs to that Service's Route;
any other belongs to the Route in its label serving.knative.dev/route, which the labeler keeps while this
rule is on."
    }
    DomainClaim "domain-claim" Deny {
        kinds: "DomainMapping",
        summary: "The domain is claimed by another namespace, or by none",
        "A mapping works only in the namespace that the domain's ClusterDomainClaim names. Another namespace's claim is
a denial. No claim, while autocreate-cluster-domain-claims is off, is a warning that gives the claim to create."
    }
    ReferenceMissing "reference-missing" Warn {
        kinds: "DomainMapping",
        summary: "The target Service has no port 80, or the TLS Secret is absent",
        "Knative checks neither, and reports the mapping Ready. Secrets are looked for only where RBAC lets kn-usher
list them, which the default install does not."
    }
}

impl Rule {
    /// Whether the rule changes objects, rather than judging them.
    pub fn is_default(self) -> bool {
        matches!(self, Self::IngressClassDefault | Self::CreatorRestore)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id).ok_or_else(|| {
            match resemblance::nearest(id, Self::ALL.iter().map(|rule| rule.id())) {
                Some(meant) => format!("there is no rule {}. Did you mean {meant}?", Quoted(id)),
                None => format!("there is no rule {}. `kn-usher rules` lists them", Quoted(id)),
            }
        })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Deny => "deny",
        })
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "off" => Ok(Self::Off),
            "warn" => Ok(Self::Warn),
            "deny" => Ok(Self::Deny),
            _ => Err(format!("{} is not a level. Use off, warn or deny", Quoted(text))),
        }
    }
}
