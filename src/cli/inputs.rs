//! What `check` and `plan` read, and how they build it.

use std::path::PathBuf;

use anyhow::Result;

use super::flags::{PolicyFlags, ReleaseFlag};
use super::project::{Project, SearchFlags};
use super::verdict::tell;
use crate::check::Options;
use crate::sources;
use crate::sources::deployment::{Deployment, Loader};
use crate::world::World;

#[derive(clap::Args)]
pub struct InputFlags {
    /// Only this environment: one that kn-usher.toml declares, or the folder of a kustomization or a chart
    #[arg(long, value_name = "NAME")]
    pub environment: Option<String>,

    /// Run neither kustomize nor Helm, and judge the files as they are
    #[arg(long)]
    no_render: bool,

    /// Let kustomize and Helm fetch remote bases and charts. Only for a repository that you trust
    #[arg(long, conflicts_with = "no_render")]
    allow_remote: bool,

    #[command(flatten)]
    pub search: SearchFlags,

    /// The cluster's ConfigMaps or KnativeServing, as a file or folder. Wins over those among the inputs
    #[arg(long, value_name = "PATH")]
    config: Vec<PathBuf>,

    /// The namespace of objects that name none [default: default]
    #[arg(short, long, value_name = "NS")]
    namespace: Option<String>,

    /// Where Knative's ConfigMaps are
    #[arg(long, value_name = "NS", default_value = "knative-serving")]
    knative_namespace: String,

    #[command(flatten)]
    pub release: ReleaseFlag,
}

impl InputFlags {
    pub fn load(&self, project: &Project, paths: &[PathBuf]) -> Result<Deployment> {
        self.load_as(project, paths, false)
    }

    /// `may_be_absent` is for the files before a change, as the change may add an environment or a path of one.
    pub fn load_as(&self, project: &Project, paths: &[PathBuf], may_be_absent: bool) -> Result<Deployment> {
        let mut declared = project.environments()?;
        if may_be_absent {
            declared
                .iter_mut()
                .flat_map(|it| [&mut it.paths, &mut it.values])
                .for_each(|all| all.retain(|it| it.exists()));
        }
        // A flag wins over the file.
        declared.iter_mut().for_each(|it| it.release = self.release.knative_version.or(it.release));
        let loader = Loader {
            search: &self.search.search(project)?,
            project_folder: &project.folder,
            declared: &declared,
            only: self.environment.as_deref(),
            namespace: self.namespace.as_ref().or(project.namespace.as_ref()).map_or("default", String::as_str),
            may_be_absent,
            renders: !self.no_render,
            allows_remote: self.allow_remote,
        };
        loader.load(paths)
    }

    pub fn options(&self, project: &Project, policy: &PolicyFlags) -> Result<Options> {
        let paths = if self.config.is_empty() { &project.config } else { &self.config };
        let (config, foreign) = sources::load_config(paths, &self.knative_namespace)?;
        for name in foreign {
            tell(format_args!(
                "note: --config has a {name} that is not Knative Serving's. If it is, give --knative-namespace"
            ));
        }
        let release = self.release.knative_version.or(project.knative_version);
        sources::configure(&mut World::new(&self.knative_namespace, release), &config)?;
        Ok(Options {
            policy: project.policy(policy.policy()),
            knative_namespace: self.knative_namespace.clone(),
            stock_only: false,
            release,
            namespace: self.namespace.as_ref().or(project.namespace.as_ref()).cloned(),
            config,
            cluster: None,
            describes_fixes: false,
        })
    }
}
