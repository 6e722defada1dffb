//! Which versions and algorithms of TLS are on offer.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::version::{TLS12, TLS13};
use rustls::{NamedGroup, ServerConfig};

use crate::cluster::certificate::{Served, provider};

/// The default offers all that we have. Names are Go's, and those that we lack are passed over.
#[derive(Default)]
pub struct TlsOptions {
    pub without_1_2: bool,
    pub without_1_3: bool,
    /// For TLS 1.2 only, as in Go.
    pub cipher_suites: Option<Vec<String>>,
    pub curves: Option<Vec<String>>,
}

impl TlsOptions {
    pub fn config(&self, certificate: Arc<Served>) -> Result<ServerConfig> {
        let mut provider = Arc::unwrap_or_clone(provider());
        if let Some(names) = &self.cipher_suites {
            let is_named = |name: &str| names.iter().any(|wanted| wanted == name);
            provider.cipher_suites.retain(|it| it.tls13().is_some() || it.suite().as_str().is_some_and(is_named));
        }
        if let Some(names) = &self.curves {
            provider.kx_groups.retain(|group| names.iter().any(|name| curve(name) == Some(group.name())));
            ensure!(!provider.kx_groups.is_empty(), "WEBHOOK_TLS_CURVE_PREFERENCES needs X25519, P-256 or P-384");
        }
        let versions = [(!self.without_1_2).then_some(&TLS12), (!self.without_1_3).then_some(&TLS13)];
        let builder = ServerConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&Vec::from_iter(versions.into_iter().flatten()))
            .context("WEBHOOK_TLS_CIPHER_SUITES needs an ECDHE suite with AES-GCM or ChaCha20")?;
        let mut config = builder.with_no_client_auth().with_cert_resolver(certificate);
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(config)
    }
}

fn curve(name: &str) -> Option<NamedGroup> {
    match name {
        "X25519" => Some(NamedGroup::X25519),
        "P-256" | "CurveP256" => Some(NamedGroup::secp256r1),
        "P-384" | "CurveP384" => Some(NamedGroup::secp384r1),
        _ => None,
    }
}
