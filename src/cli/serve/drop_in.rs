//! The variables of Knative's `webhook` Deployment, where we stand in for its program.

use anyhow::{Context, Result, bail, ensure};

use super::environment::DEFAULT_PORT;
use crate::document::syntax::{Quoted, boolean};
use crate::webhook::TlsOptions;

const METRICS_PORT: u16 = 9090;

pub struct DropIn {
    pub service: String,
    pub port: u16,
    pub tls: TlsOptions,
    /// Whether the registrations get Knative's namespace as their owner, and so go with it.
    pub namespace_ownership: bool,
    pub metrics_host: Option<String>,
    /// `None` where metrics must not go out in plain text.
    pub metrics_port: Option<u16>,
}

impl DropIn {
    /// The others count only beside `WEBHOOK_NAME`: Kubernetes sets `WEBHOOK_PORT` to a URL wherever a Service is called
    /// `webhook`.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Option<Self>> {
        let Some(service) = variable("WEBHOOK_NAME") else { return Ok(None) };
        let port = |name, default| {
            variable(name).map_or(Ok(default), |port| port.parse()).context(format!("{name} is not a port number"))
        };
        let is_1_3 = |name| match variable(name).as_deref() {
            None | Some("1.3") => Ok(true),
            Some("1.2") => Ok(false),
            Some(other) => bail!("{name} is {}. Set it to 1.2 or 1.3", Quoted(other)),
        };
        let list = |name| variable(name).map(|list| list.split(',').map(|item| item.trim().to_owned()).collect());
        let tls = TlsOptions {
            without_1_2: is_1_3("WEBHOOK_TLS_MIN_VERSION")?,
            without_1_3: !is_1_3("WEBHOOK_TLS_MAX_VERSION")?,
            cipher_suites: list("WEBHOOK_TLS_CIPHER_SUITES"),
            curves: list("WEBHOOK_TLS_CURVE_PREFERENCES"),
        };
        ensure!(
            !(tls.without_1_2 && tls.without_1_3),
            "WEBHOOK_TLS_MAX_VERSION is below the minimum of 1.3. Set WEBHOOK_TLS_MIN_VERSION to 1.2 as well"
        );
        let disowns = variable("WEBHOOK_DISABLE_NAMESPACE_OWNERSHIP").map_or(Some(false), |text| boolean::parse(&text));
        let metrics_port = port("METRICS_PROMETHEUS_PORT", METRICS_PORT)?;
        Ok(Some(Self {
            service,
            port: port("WEBHOOK_PORT", DEFAULT_PORT)?,
            tls,
            namespace_ownership: !disowns.context("WEBHOOK_DISABLE_NAMESPACE_OWNERSHIP must be true or false")?,
            metrics_host: variable("METRICS_PROMETHEUS_HOST"),
            metrics_port: variable("METRICS_PROMETHEUS_TLS_CERT").is_none().then_some(metrics_port),
        }))
    }
}
