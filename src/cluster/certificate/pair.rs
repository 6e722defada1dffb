//! Makes and reads certificates.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::CertifiedKey;

use super::provider;

/// For API servers whose clocks run behind ours.
const BACKDATED: Duration = Duration::from_secs(300);

/// A new certificate under a CA of its own, in PEM. The CA's key is thrown away, so it can sign nothing else.
pub struct Issued {
    pub certificate: String,
    pub key: String,
    pub authority: String,
}

impl Issued {
    pub fn new(names: &[String], lifetime: Duration) -> Result<Self> {
        let now = SystemTime::now();
        let params = |names: &[String], subject: String| -> Result<_> {
            let mut params = CertificateParams::new(names)?;
            params.distinguished_name.push(DnType::CommonName, subject);
            (params.not_before, params.not_after) = ((now - BACKDATED).into(), (now + lifetime).into());
            Ok(params)
        };
        // Clients look a CA up by its subject, and a bundle holds several.
        let mut authority = params(&[], format!("kn-usher CA {:016x}", fastrand::u64(..)))?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let (mut leaf, key) = (params(names, "kn-usher".into())?, KeyPair::generate()?);
        leaf.use_authority_key_identifier_extension = true;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        Ok(Self {
            certificate: leaf.signed_by(&key, &authority)?.pem(),
            key: key.serialize_pem(),
            authority: authority.pem(),
        })
    }

    pub fn pair(&self) -> Result<Pair> {
        Pair::read(self.certificate.as_bytes(), self.key.as_bytes())
    }
}

/// A certificate, with the key that belongs to it.
pub struct Pair {
    pub(super) key: Arc<CertifiedKey>,
    pub issued: Timestamp,
    pub not_after: Timestamp,
}

impl Pair {
    pub fn read(certificate: &[u8], key: &[u8]) -> Result<Self> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(certificate)
            .collect::<Result<_, _>>()
            .context("the certificate is not PEM")?;
        let (_, leaf) = x509_parser::parse_x509_certificate(chain.first().context("there is no certificate in PEM")?)
            .context("the certificate is not X.509")?;
        let not_after = Timestamp::from_second(leaf.validity.not_after.timestamp()).unwrap_or(Timestamp::MAX);
        let issued = Timestamp::from_second(leaf.validity.not_before.timestamp())? + BACKDATED;
        let key = PrivateKeyDer::from_pem_slice(key).context("there is no private key in PEM")?;
        let key = CertifiedKey::from_der(chain, key, &provider()).context("the key does not fit the certificate")?;
        Ok(Self { key: Arc::new(key), issued, not_after })
    }

    /// Why clients would refuse it at that time, if they would.
    pub fn out_of_date(&self, now: Timestamp) -> Option<String> {
        let not_before = self.issued - BACKDATED;
        let expired = (self.not_after < now).then(|| format!("expired at {}", self.not_after));
        expired.or_else(|| (now < not_before).then(|| format!("is not valid before {not_before}")))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.key.cert == other.key.cert
    }

    /// Whether a client that trusts only this CA would accept the pair for that name, now.
    pub fn is_vouched_for_by(&self, authority: &str, name: &str) -> bool {
        let verify = || -> Result<_> {
            let mut roots = RootCertStore::empty();
            roots.add(CertificateDer::from_pem_slice(authority.as_bytes())?)?;
            let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build()?;
            let (leaf, intermediates) = self.key.cert.split_first().context("no certificate")?;
            Ok(verifier.verify_server_cert(leaf, intermediates, &ServerName::try_from(name)?, &[], UnixTime::now())?)
        };
        verify().is_ok()
    }
}

/// The certificates of a PEM bundle, each on its own. Anything else in it is left out.
pub fn authorities(bundle: &[u8]) -> Vec<String> {
    let blocks = pem::parse_many(bundle).unwrap_or_default();
    let style = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    let is_certificate = |block: &&pem::Pem| x509_parser::parse_x509_certificate(block.contents()).is_ok();
    blocks.iter().filter(is_certificate).map(|block| pem::encode_config(block, style)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issue() -> Issued {
        Issued::new(&["a.example".into()], Duration::from_secs(600)).unwrap()
    }

    #[test]
    fn only_its_own_authority_vouches_for_a_pair_and_only_for_its_name() {
        let (one, other) = (issue(), issue());
        let pair = one.pair().unwrap();
        assert_eq!(pair.not_after.duration_since(pair.issued).as_secs(), 600);
        assert!(pair.is_vouched_for_by(&one.authority, "a.example"));
        assert!(!pair.is_vouched_for_by(&one.authority, "b.example"));
        assert!(!pair.is_vouched_for_by(&other.authority, "a.example"));
    }

    #[test]
    fn a_foreign_key_is_refused() {
        let error = Pair::read(issue().certificate.as_bytes(), issue().key.as_bytes()).err().unwrap();
        assert_eq!(error.to_string(), "the key does not fit the certificate");
    }

    #[test]
    fn a_bundle_never_passes_on_a_key() {
        let (one, other) = (issue(), issue());
        let bundle = [&*one.authority, &one.key, "junk\n", &other.authority].concat();
        assert_eq!(authorities(bundle.as_bytes()), [one.authority, other.authority]);
    }
}
