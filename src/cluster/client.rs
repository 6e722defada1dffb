//! Finds the API server as kubectl does, and puts a deadline on every call to it.

use std::env;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use kube::client::AuthError;
use kube::{Client, Config};

use super::kubeconfig;

/// A call fails when its connection has been silent for this long. client-go gives up on a dead one after as long.
pub const SILENCE: Duration = Duration::from_secs(45);

/// Without a file, `$KUBECONFIG` or `~/.kube/config`, and only if there is neither, the Pod's account. Without a
/// context, the current one.
pub fn find(file: Option<&Path>, context: Option<&str>) -> Result<Client> {
    let files = file.map_or_else(kubeconfig::usual_files, |file| Ok(vec![file.into()]))?;
    if files.is_empty() {
        let config = Config::incluster().ok().filter(|_| context.is_none());
        return connect(config.context("found no cluster. Give --kubeconfig, or set KUBECONFIG")?);
    }
    connect(kubeconfig::load(&files, context)?)
}

pub fn from_service_account() -> Result<Client> {
    connect(Config::incluster().context("cannot use the Pod's service account. Mount its token")?)
}

fn connect(mut config: Config) -> Result<Client> {
    (config.read_timeout, config.write_timeout, config.reset_reader_on_write) = (Some(SILENCE), Some(SILENCE), true);
    // kube would repeat a call for five minutes without a word.
    config.default_retry = false;
    if config.proxy_url.is_none() {
        let proxy = proxy_for(&config.cluster_url, variable).map(|proxy| proxy.parse());
        config.proxy_url = proxy.transpose().context("the proxy's address is not a URL")?;
    }
    // kube's own words can quote a key, a password or a plugin's arguments.
    Client::try_from(config).map_err(|error| match error {
        kube::Error::Auth(error) => anyhow!(cause_of_no_credentials(&error)),
        kube::Error::RustlsTls(_) => anyhow!(
            "cannot set up TLS. Check the kubeconfig's certificate authority, client certificate, client key and \
             tls-server-name"
        ),
        kube::Error::ProxyProtocolUnsupported { .. } | kube::Error::ProxyProtocolDisabled { .. } => {
            anyhow!("the proxy's address must start with http://, https:// or socks5://")
        }
        other => other.into(),
    })
}

pub(super) fn cause_of_no_credentials(error: &AuthError) -> String {
    let cause = match error {
        AuthError::AuthExecRun { out, .. } => {
            format!("the kubeconfig's exec plugin failed ({}). {}", out.status, String::from_utf8_lossy(&out.stderr))
        }
        AuthError::AuthExecParse(_) => "the kubeconfig's exec plugin printed no ExecCredential".into(),
        AuthError::AuthExec(_) => "the kubeconfig's auth-provider gave no token. Use an exec plugin".into(),
        other => other.to_string(),
    };
    format!("cannot get credentials: {}", cause.trim_end())
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].into_iter().find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

/// The proxy that a Go program would take from the environment.
fn proxy_for(server: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let (name, usual_port) =
        if server.scheme_str() == Some("http") { ("HTTP_PROXY", 80) } else { ("HTTPS_PROXY", 443) };
    let (proxy, host) = (variable(name)?, server.host()?.trim_matches(['[', ']']));
    let (no_proxy, port) = (variable("NO_PROXY").unwrap_or_default(), server.port_u16().unwrap_or(usual_port));
    // The matcher knows neither ports nor stars.
    let exempt = no_proxy.split(',').map(|entry| entry.trim().trim_end_matches(&format!(":{port}")));
    let exempt = Vec::from_iter(exempt.map(|entry| if entry == "*" { host } else { entry.trim_start_matches('*') }));
    let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let is_exempt = Matcher::builder().all("proxy").no(exempt.join(",")).build().intercept(server).is_none();
    (!is_loopback && !is_exempt).then(|| if proxy.contains("://") { proxy } else { format!("http://{proxy}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variables_mean_what_they_mean_to_kubectl() {
        for (server, no_proxy, is_proxied) in [
            ("https://api.corp.test:6443", "", true),
            ("https://api.corp.test:6443", "corp.test", false),
            ("https://api.corp.test:6443", ",other, *.corp.test,", false),
            ("https://api.corp.test:6443", "api.corp.test:6443", false),
            ("https://api.corp.test:6443", "api.corp.test:443,orp.test", true),
            ("https://api.corp.test", "API.corp.test:443", false),
            ("https://10.0.0.1", "10.0.0.0/8", false),
            ("https://10.0.0.1", "other,*", false),
            ("https://[fd00::1]", "fd00::/8", false),
            ("https://localhost:6443", "", false),
            ("https://127.0.0.2:6443", "", false),
            ("https://[::1]:6443", "", false),
            ("http://api.corp.test", "", false),
        ] {
            let variable = |name: &str| match name {
                "HTTPS_PROXY" => Some("user:secret@proxy.test:3128".to_owned()),
                "NO_PROXY" => Some(no_proxy.to_owned()),
                _ => None,
            };
            let expected = is_proxied.then(|| "http://user:secret@proxy.test:3128".to_owned());
            assert_eq!(proxy_for(&server.parse().unwrap(), variable), expected, "{server} with {no_proxy}");
        }
    }
}
