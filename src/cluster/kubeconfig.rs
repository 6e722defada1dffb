//! Reads kubeconfigs as kubectl does. They hold credentials, so no error quotes their text.
//!
//! kube's own loader stops at a missing file in `$KUBECONFIG`, takes an empty value for a setting, and refuses a
//! `NO_PROXY` with a stray comma.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::Uri;
use kube::Config;
use kube::config::{AuthInfo, Cluster, Kubeconfig, KubeconfigError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The settings that name a file, relative to their kubeconfig.
const PATHS: [&str; 4] = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/// The files of `$KUBECONFIG` that exist, or else `~/.kube/config` if it does.
pub fn usual_files() -> Result<Vec<PathBuf>> {
    let is_there = |file: &PathBuf| file.try_exists().unwrap_or(true);
    let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) else {
        return Ok(env::home_dir().map(|home| home.join(".kube/config")).into_iter().filter(is_there).collect());
    };
    let files = Vec::from_iter(env::split_paths(&list).filter(is_there));
    ensure!(!files.is_empty(), "KUBECONFIG names no file that exists: {}", list.display());
    Ok(files)
}

/// The first file to set a name or the current context wins.
pub fn load(files: &[PathBuf], context: Option<&str>) -> Result<Config> {
    let mut merged = Kubeconfig::default();
    for file in files {
        merged = merged.merge(read(file).with_context(|| cannot_use(std::slice::from_ref(file)))?)?;
    }
    select(merged, context).with_context(|| cannot_use(files))
}

fn cannot_use(files: &[PathBuf]) -> String {
    format!("cannot use the kubeconfig {}", Vec::from_iter(files.iter().map(|file| file.to_string_lossy())).join(", "))
}

fn read(file: &Path) -> Result<Kubeconfig> {
    let bytes = fs::read(file)?;
    let mut kubeconfig = Kubeconfig::from_yaml(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
        let place = if let KubeconfigError::Parse(error) = &error { error.location() } else { None };
        let place = place.map(|place| format!(" at line {}, column {}", place.line(), place.column()));
        anyhow!("its YAML is broken, or is not a kubeconfig's{}", place.unwrap_or_default())
    })?;
    let folder = file.parent().unwrap_or(file);
    for cluster in kubeconfig.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        *cluster = tidied(cluster, folder)?;
    }
    for user in kubeconfig.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        *user = tidied(user, folder)?;
        let command = user.exec.as_mut().and_then(|exec| exec.command.as_mut());
        // A bare name is looked up in PATH.
        if let Some(command) = command.filter(|command| command.contains(MAIN_SEPARATOR)) {
            *command = folder.join(&command).to_string_lossy().into();
        }
    }
    kubeconfig.current_context.take_if(|name| name.is_empty());
    Ok(Kubeconfig { kind: None, api_version: None, ..kubeconfig })
}

/// Without its empty settings, and with its paths resolved.
fn tidied<T: Serialize + DeserializeOwned>(section: &T, folder: &Path) -> Result<T> {
    let mut section = serde_json::to_value(section)?;
    if let Value::Object(settings) = &mut section {
        settings.retain(|_, value| value != "");
        for key in PATHS {
            if let Some(Value::String(path)) = settings.get_mut(key) {
                *path = folder.join(&path).to_string_lossy().into();
            }
        }
    }
    serde_json::from_value(section).ok().context("a cluster or a user has a setting of the wrong type")
}

fn select(kubeconfig: Kubeconfig, context: Option<&str>) -> Result<Config> {
    let Kubeconfig { contexts, clusters, auth_infos, current_context, .. } = kubeconfig;
    let name = context.or(current_context.as_deref()).context("it has no current context. Give --context")?;
    let context = contexts.into_iter().find(|it| it.name == name).and_then(|it| it.context);
    let context = context.with_context(|| format!("it has no context {name:?}"))?;
    let cluster = clusters.into_iter().find(|it| it.name == context.cluster).and_then(|it| it.cluster);
    let cluster = cluster.with_context(|| format!("it lacks the cluster of the context {name:?}"))?;
    let user = auth_infos.into_iter().find(|it| Some(&it.name) == context.user.as_ref()).and_then(|it| it.auth_info);
    let mut user = user.unwrap_or_default();
    // kube panics on a token that does not fit into a header.
    let token = serde_json::to_value(&user)?["token"].take();
    let has_control = token.as_str().is_some_and(|token| token.contains(char::is_control));
    ensure!(!has_control, "the user's token holds a line break or another control character");
    if let Some(exec) = user.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
        exec.cluster = Some((&cluster).try_into().ok().context("the cluster's certificate authority cannot be read")?);
    }

    let mut config = Config::new(server(&cluster, &mut user)?);
    config.default_namespace = context.namespace.filter(|name| !name.is_empty()).unwrap_or(config.default_namespace);
    config.root_cert = authorities(&cluster)?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.disable_compression = cluster.disable_compression == Some(true);
    config.proxy_url = cluster.proxy_url.map(|url| url.parse()).transpose().context("proxy-url is not a URL")?;
    (config.tls_server_name, config.auth_info) = (cluster.tls_server_name, user);
    Ok(config)
}

/// Without a scheme, kubectl takes HTTPS if anything of TLS is set. Else it takes HTTP, and sends no credentials.
fn server(cluster: &Cluster, user: &mut AuthInfo) -> Result<Uri> {
    let server = cluster.server.as_deref().context("the cluster has no server")?;
    let (authority, certificate) = (
        [&cluster.certificate_authority, &cluster.certificate_authority_data],
        [&user.client_certificate, &user.client_certificate_data],
    );
    let has_tls =
        authority.into_iter().chain(certificate).any(Option::is_some) || cluster.insecure_skip_tls_verify == Some(true);
    let url = if server.contains("://") {
        server.to_owned()
    } else if has_tls {
        format!("https://{server}")
    } else {
        let AuthInfo { impersonate, impersonate_groups, .. } = std::mem::take(user);
        *user = AuthInfo { impersonate, impersonate_groups, ..AuthInfo::default() };
        format!("http://{server}")
    };
    let url = url.parse().ok().filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")));
    url.context("the cluster's server is neither a URL such as https://HOST:PORT nor HOST:PORT")
}

fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>> {
    let bundle = match (&cluster.certificate_authority_data, &cluster.certificate_authority) {
        (Some(data), _) => {
            let data = data.replace(['\r', '\n'], "");
            BASE64_STANDARD.decode(data).ok().context("certificate-authority-data is not base64")?
        }
        (None, Some(file)) => fs::read(file).context("cannot read the file that certificate-authority names")?,
        (None, None) => return Ok(None),
    };
    let blocks = pem::parse_many(bundle).unwrap_or_default().into_iter().filter(|block| block.tag() == "CERTIFICATE");
    let certificates = Vec::from_iter(blocks.map(pem::Pem::into_contents));
    ensure!(!certificates.is_empty(), "the cluster's certificate authority holds no certificate in PEM");
    Ok(Some(certificates))
}
