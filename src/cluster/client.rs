//! Finds the API server as kubectl does, and puts a deadline on every call to it.

use std::env;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig};

/// A call fails when its connection has been silent for this long. client-go gives up on a dead one after as long.
pub const SILENCE: Duration = Duration::from_secs(45);

/// Without a file, `$KUBECONFIG` or `~/.kube/config`. Without a context, the current one.
pub async fn from_kubeconfig(file: Option<&Path>, context: Option<&str>) -> Result<Config> {
    let read = async {
        let kubeconfig = file.map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
        let proxy = proxy_url(&kubeconfig, context);
        let options = KubeConfigOptions { context: context.map(String::from), ..KubeConfigOptions::default() };
        let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
        #[cfg(unix)]
        if let Err(kube::config::KubeconfigError::ParseNoProxy(_)) = config {
            start_again_without_stray_commas()?;
        }
        complete(config?, proxy)
    };
    let name = file.map(|file| format!(" {}", file.display())).unwrap_or_default();
    read.await.with_context(|| format!("cannot use the kubeconfig{name}"))
}

pub fn from_service_account() -> Result<Config> {
    complete(Config::incluster().context("cannot use the Pod's service account. Mount its token")?, None)
}

fn complete(mut config: Config, proxy_url: Option<String>) -> Result<Config> {
    (config.read_timeout, config.write_timeout, config.reset_reader_on_write) = (Some(SILENCE), Some(SILENCE), true);
    // kube's own choice differs from kubectl's: it proxies loopback, and lets NO_PROXY overrule proxy-url.
    let proxy = proxy_url.or_else(|| proxy_for(&config.cluster_url, variable));
    config.proxy_url = proxy.map(|proxy| proxy.parse()).transpose().context("the proxy's address is not a URL")?;
    Ok(config)
}

fn proxy_url(kubeconfig: &Kubeconfig, context: Option<&str>) -> Option<String> {
    let name = context.or(kubeconfig.current_context.as_deref())?;
    let context = kubeconfig.contexts.iter().find(|context| context.name == name)?.context.as_ref()?;
    let cluster = kubeconfig.clusters.iter().find(|cluster| cluster.name == context.cluster)?.cluster.as_ref()?;
    cluster.proxy_url.clone().filter(|url| !url.is_empty())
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

/// `NO_PROXY=$NO_PROXY,host` often leaves an empty entry. Go skips it, but kube then refuses the whole kubeconfig, and
/// a process cannot safely change its own environment. Returns only if there is no such entry.
#[cfg(unix)]
fn start_again_without_stray_commas() -> Result<()> {
    use std::os::unix::process::CommandExt;
    let written = variable("NO_PROXY").unwrap_or_default();
    let tidy = Vec::from_iter(written.split(',').filter(|entry| !entry.trim().is_empty())).join(",");
    if tidy == written {
        return Ok(());
    }
    let mut again = std::process::Command::new(env::current_exe()?);
    Err(again.args(env::args_os().skip(1)).envs([("NO_PROXY", &tidy), ("no_proxy", &tidy)]).exec().into())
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
