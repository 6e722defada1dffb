//! The certificate that the server presents, and where it comes from. For the Secret, see `cluster::cert_rotator`.

pub mod folder;
mod pair;

use std::sync::Arc;

use arc_swap::ArcSwap;
use prometheus_client::metrics::gauge::Gauge;
use rustls::crypto::CryptoProvider;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

pub use pair::{Issued, Pair, authorities};

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange; aws-lc has it, at the price of a C toolchain and size"
)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The pair that new connections get. Open ones keep theirs.
#[derive(Debug)]
pub struct Served {
    key: ArcSwap<CertifiedKey>,
    expiry: Gauge,
}

impl Served {
    pub fn new(pair: &Pair, expiry: Gauge) -> Self {
        expiry.set(pair.not_after.as_second());
        Self { key: ArcSwap::new(pair.key.clone()), expiry }
    }

    pub fn switch_to(&self, pair: &Pair) {
        self.key.store(pair.key.clone());
        self.expiry.set(pair.not_after.as_second());
        tracing::info!(expires = %pair.not_after, "serving a new certificate");
    }
}

impl ResolvesServerCert for Served {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.key.load_full())
    }
}
