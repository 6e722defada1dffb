//! The flags of `serve`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use tracing::level_filters::LevelFilter;

use crate::cli::flags::{ClusterPolicyFlags, ReleaseFlag, duration};
use crate::cluster::reconcile::Reconciler;
use crate::cluster::telemetry::logs::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The address to serve HTTPS on [default: 127.0.0.1:8443; in a Pod, every interface]
    #[arg(long, env = "KN_USHER_LISTEN", value_name = "ADDR")]
    pub listen: Option<String>,

    /// ConfigMap manifests, a file or a folder: the settings when there is no cluster. Repeatable
    #[arg(long, env = "KN_USHER_CONFIG", value_name = "PATH", value_delimiter = ',')]
    pub config: Vec<PathBuf>,

    #[command(flatten)]
    pub release: ReleaseFlag,

    /// After SIGTERM, leave once no review has come for this long
    #[arg(long, env = "KN_USHER_DRAIN", value_name = "DURATION", default_value = "5s", value_parser = duration)]
    pub drain: Duration,

    /// How log lines are written
    #[arg(long, env = "KN_USHER_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: Format,

    /// off, error, warn, info or debug
    #[arg(long, env = "KN_USHER_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: LevelFilter,

    /// Outside a Pod, no cluster is touched without this flag
    #[arg(long, env = "KN_USHER_KUBECONFIG", value_name = "FILE", help_heading = "Cluster")]
    pub kubeconfig: Option<PathBuf>,

    /// Where Knative's ConfigMaps and Leases are [default: $SYSTEM_NAMESPACE, else knative-serving]
    #[arg(long, env = "KN_USHER_KNATIVE_NAMESPACE", value_name = "NS", help_heading = "Cluster")]
    pub knative_namespace: Option<String>,

    /// Where our own Lease and Secret are [default: the Pod's, else the kubeconfig context's]
    #[arg(long, env = "KN_USHER_NAMESPACE", value_name = "NS", help_heading = "Cluster")]
    pub namespace: Option<String>,

    /// The suffix of the cluster's DNS [default: from a Pod's resolv.conf, else cluster.local]
    #[arg(long, env = "CLUSTER_DOMAIN", value_name = "DOMAIN", help_heading = "Cluster")]
    pub cluster_domain: Option<String>,

    /// What to run with a cluster [default: health; none as Knative's webhook]
    #[arg(
        long,
        env = "KN_USHER_RECONCILERS",
        value_name = "LIST",
        value_delimiter = ',',
        help_heading = "Reconcilers"
    )]
    pub reconcilers: Vec<Choice>,

    /// Seize the Leases of labeler and domain-mapping from Knative's controller
    #[arg(long, env = "KN_USHER_TAKE_OVER", value_parser = BoolishValueParser::new(), help_heading = "Reconcilers")]
    pub take_over: bool,

    /// How long a lack of Pods, or of an ingress plugin, lasts before health reports it
    #[arg(long, env = "KN_USHER_GRACE", value_name = "DURATION", default_value = "60s", value_parser = duration, help_heading = "Reconcilers")]
    pub grace: Duration,

    #[command(flatten)]
    pub certificate: CertificateFlags,

    #[command(flatten)]
    pub policy: ClusterPolicyFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Certificate")]
pub struct CertificateFlags {
    /// Serve tls.crt and tls.key from this folder: made if absent, reloaded on change [default outside a Pod: certs]
    #[arg(long, env = "KN_USHER_CERT_DIR", value_name = "DIR")]
    pub cert_dir: Option<PathBuf>,

    /// Without --cert-dir, keep a certificate in this Secret and publish its CA [default in a Pod: kn-usher-certs]
    #[arg(long, env = "KN_USHER_CERT_SECRET", value_name = "NAME")]
    pub cert_secret: Option<String>,

    /// How long a certificate in the Secret lasts. It is replaced after two thirds of that
    #[arg(long, env = "KN_USHER_CERT_LIFETIME", value_name = "DURATION", default_value = "2160h", value_parser = lifetime)]
    pub cert_lifetime: Duration,

    /// The Service that it is for
    #[arg(long, env = "KN_USHER_SERVICE", value_name = "NAME", default_value = "kn-usher")]
    pub service: String,

    /// The mutating and the validating webhook configuration that get its CA
    #[arg(long, env = "KN_USHER_WEBHOOK_CONFIGURATION", value_name = "NAME", default_value = "kn-usher")]
    pub webhook_configuration: String,

    /// A CRD whose conversion webhook gets its CA too. Repeatable
    #[arg(long, env = "KN_USHER_CONVERSION_CRDS", value_name = "NAME", value_delimiter = ',')]
    pub conversion_crd: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Choice {
    Health,
    Labeler,
    DomainMapping,
    None,
}

impl Choice {
    pub fn reconciler(self) -> Option<Reconciler> {
        match self {
            Self::Health => Some(Reconciler::Health),
            Self::Labeler => Some(Reconciler::Labeler),
            Self::DomainMapping => Some(Reconciler::DomainMapping),
            Self::None => None,
        }
    }
}

fn lifetime(text: &str) -> Result<Duration, String> {
    const SHORTEST: Duration = Duration::from_secs(30);
    Some(duration(text)?)
        .filter(|lifetime| *lifetime >= SHORTEST)
        .ok_or("a rotation needs a lifetime of 30s or more".into())
}
