//! What the process can tell about where it runs, from which the flags take their defaults.

use std::{env, fs};

use anyhow::Result;

use super::drop_in::DropIn;

pub struct Environment {
    pub in_pod: bool,
    pub host: String,
    pub system_namespace: Option<String>,
    /// Set in stock's `webhook` Deployment, where we stand in for Knative's own.
    pub drop_in: Option<DropIn>,
}

pub const DEFAULT_PORT: u16 = 8443;

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl Environment {
    pub fn read() -> Result<Self> {
        Ok(Self {
            in_pod: variable("KUBERNETES_SERVICE_HOST").is_some(),
            host: variable("POD_NAME").or_else(|| variable("HOSTNAME")).unwrap_or_else(|| "kn-usher".into()),
            system_namespace: variable("SYSTEM_NAMESPACE"),
            drop_in: DropIn::read(variable)?,
        })
    }

    pub fn cluster_domain(&self) -> Option<String> {
        domain_in(&fs::read_to_string("/etc/resolv.conf").ok().filter(|_| self.in_pod)?)
    }
}

fn domain_in(resolv_conf: &str) -> Option<String> {
    let mut searched =
        resolv_conf.lines().filter_map(|line| line.strip_prefix("search")).flat_map(str::split_whitespace);
    searched.find_map(|domain| domain.strip_prefix("svc.")).map(|domain| domain.trim_end_matches('.').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cluster_domain_is_in_the_search_path() {
        assert_eq!(
            domain_in("nameserver 10.0.0.10\nsearch shop.svc.corp.test svc.corp.test. corp.test\n").unwrap(),
            "corp.test"
        );
        assert_eq!(domain_in("# search svc.old.test\nsearch example.com\n"), None);
    }
}
