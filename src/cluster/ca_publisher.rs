//! Copies the CA of a certificate that someone else issues into the CRDs that name us as their converter.
//!
//! cert-manager does this for our webhook configurations, on which we can put its annotation. The CRDs are Knative's.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::{Api, Client};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::watch::notify_of;
use super::{Cache, LastComplaint, Raw, api_of, cause, code, save};
use crate::cluster::certificate::{authorities, folder};
use crate::controllers::converter::Converter;
use crate::controllers::registration::Registration;
use crate::knative::Kind;

const KIND: Kind = Kind::CustomResourceDefinition;
/// Bounds a tug of war, as between replicas whose mounts the kubelet has not both updated yet.
const PAUSE: Duration = Duration::from_secs(1);
/// The watch brings every change to the CRD. Only the file needs a look.
const AT_REST: Duration = Duration::from_secs(20);

pub fn crds(client: &Client) -> Api<Raw> {
    api_of(client, KIND, "")
}

pub struct CaPublisher {
    pub client: Client,
    pub folder: PathBuf,
    pub service: String,
    pub namespace: String,
    pub crd: String,
}

impl CaPublisher {
    pub async fn run(self, cache: Arc<Cache>) {
        let changed = Notify::new();
        let publish = async {
            let mut last_complaint = LastComplaint::default();
            loop {
                let complaint = self.publish().await.err().map(|error| format!("{error:#}"));
                if let Some(cause) = last_complaint.news(complaint) {
                    tracing::warn!(crd = self.crd, cause, "cannot keep the caBundle. Retrying");
                }
                sleep(PAUSE).await;
                timeout(AT_REST, changed.notified()).await.unwrap_or_default();
            }
        };
        tokio::join!(publish, notify_of(&self.client, KIND, "", &self.crd, &cache, &changed));
    }

    async fn publish(&self) -> Result<()> {
        let (api, converter) = (crds(&self.client), Converter { service: &self.service, namespace: &self.namespace });
        let found = api.get_opt(&self.crd).await.map_err(|error| anyhow!(cause(&error)))?;
        let Some(crd) = found.map(|crd| crd.to_value()).filter(|crd| converter.is_named_by(crd)) else { return Ok(()) };
        let desired = Registration::conversion(&self.crd).desired(&crd, &self.bundle()?, None);
        if desired == crd {
            return Ok(());
        }
        match save(&api, &desired).await {
            Ok(_) => tracing::info!(kind = KIND.name(), name = self.crd, "brought a registration up to date"),
            // A conflict is no error: the competing write triggers the watch, which starts another attempt.
            Err(error) => ensure!(code(&error) == Some(409), cause(&error)),
        }
        Ok(())
    }

    fn bundle(&self) -> Result<String> {
        let file = self.folder.join(folder::AUTHORITY);
        let bundle = authorities(&std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?);
        ensure!(!bundle.is_empty(), "{} holds no certificate", file.display());
        Ok(BASE64_STANDARD.encode(bundle.concat()))
    }
}
