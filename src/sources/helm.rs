//! Renders a chart with the real Helm, once it is clear that Helm would read nothing but the repository.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use walkdir::WalkDir;

use super::files::{self, Entry};
use super::program::{self, Obstacle};
use super::{Repository, documents_in, triage};
use crate::document::yaml;
use crate::knative::Kind;

pub const CHART_FILE: &str = "Chart.yaml";
const SCHEMA_FILE: &str = "values.schema.json";
/// Helm's validator has these built in, and fetches any other.
const SCHEMA_DRAFTS: [&str; 6] = ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];
/// Links between folders can make a small chart endless.
const MAX_FILES: usize = 20_000;

#[derive(Default)]
pub struct Chart {
    pub folder: PathBuf,
    /// Each file's path within the chart as Helm is to see it, and its real path.
    pub files: Vec<(PathBuf, PathBuf)>,
    /// Charts elsewhere in the repository that it depends on, and that are not yet in its `charts` folder.
    pub borrowed: Vec<PathBuf>,
    pub is_library: bool,
    pub obstacles: Vec<Obstacle>,
    lacks_remote_chart: bool,
}

/// For a path within a chart's folder. A chart at the top of a repository has other projects' folders beside its own.
pub fn is_part_of_a_chart(inner: &Path) -> bool {
    let is_values = inner.iter().count() == 1 && inner.to_string_lossy().starts_with("values");
    is_values || [CHART_FILE, "templates", "charts", "crds", "files"].iter().any(|part| inner.starts_with(part))
}

/// The folder of the outermost chart that each of those files is part of.
pub fn charts_of<'p>(files: impl Iterator<Item = &'p Path> + Clone, repository: &Repository) -> BTreeSet<&'p Path> {
    let mut charts = files::folders_above(files.clone());
    charts.retain(|folder| repository.holds(folder) && folder.join(CHART_FILE).is_file());
    let chart_of = |file: &'p Path| {
        let above = file.ancestors().skip(1).filter(|folder| charts.contains(folder));
        above.filter(|folder| file.strip_prefix(folder).is_ok_and(is_part_of_a_chart)).last()
    };
    if charts.is_empty() { BTreeSet::new() } else { files.filter_map(chart_of).collect() }
}

impl Chart {
    pub fn read(folder: &Path, repository: &Repository) -> Self {
        let mut chart = Self { folder: folder.into(), ..Self::default() };
        chart.add(folder, Path::new(""), repository);
        chart
    }

    fn add(&mut self, folder: &Path, inner: &Path, repository: &Repository) {
        let mut walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        while let Some(found) = walk.next() {
            let Some((real, found)) = found.ok().and_then(|it| Some((it.path().canonicalize().ok()?, it))) else {
                continue;
            };
            let is_outside = !repository.holds(&real);
            self.obstacles.extend(is_outside.then(|| Obstacle::Outside(repository.name_of(found.path()))));
            if found.file_type().is_dir() && (is_outside || found.file_name() == ".git") {
                walk.skip_current_dir();
            } else if self.files.len() == MAX_FILES {
                return self.obstacles.push(Obstacle::OverLimit(format!("it has more than {MAX_FILES} files")));
            } else if found.file_type().is_file() && !is_outside {
                if found.file_name() == SCHEMA_FILE {
                    self.add_schema(&real);
                }
                self.files.push((inner.join(found.path().strip_prefix(folder).unwrap_or(found.path())), real));
            }
        }
        let lists = [CHART_FILE, "requirements.yaml"].map(|name| folder.join(name).canonicalize().ok());
        for list in lists.iter().flatten().filter(|it| repository.holds(it)).filter_map(|it| documents_in(it)).flatten()
        {
            self.is_library |= folder == self.folder && list["type"] == "library";
            for dependency in list["dependencies"].as_array().into_iter().flatten() {
                self.add_dependency(dependency, folder, inner, repository);
            }
        }
    }

    fn add_dependency(&mut self, dependency: &Value, folder: &Path, inner: &Path, repository: &Repository) {
        let [name, address] = ["name", "repository"].map(|key| dependency[key].as_str().unwrap_or_default());
        let is_it = |it: &str| it == name || it.strip_prefix(name).is_some_and(is_an_archives_end);
        let mut present = fs::read_dir(folder.join("charts")).into_iter().flatten().flatten();
        if address.is_empty() || present.any(|it| is_it(&it.file_name().to_string_lossy())) {
            return;
        }
        match address.strip_prefix("file://").map(|path| folder.join(path).canonicalize()) {
            Some(Ok(other)) if !repository.holds(&other) => self.obstacles.push(Obstacle::Outside(address.into())),
            // The folder keeps its own name, as the dependency's is the repository's text.
            Some(Ok(other)) if !inner.iter().any(|part| Some(part) == other.file_name()) => {
                self.add(&other, &inner.join("charts").join(other.file_name().unwrap_or_default()), repository);
                self.borrowed.push(other);
            }
            Some(_) => {}
            None => {
                self.lacks_remote_chart = true;
                self.obstacles.push(Obstacle::Remote(format!("{}/{name}", address.trim_end_matches('/'))));
            }
        }
    }

    fn add_schema(&mut self, file: &Path) {
        let schema = Entry::named(file).read().ok().and_then(|it| serde_json::from_str(&it.text).ok());
        let mut open = Vec::from_iter(&schema);
        if schema.is_none() && file.metadata().is_ok_and(|it| it.len() > 0) {
            self.obstacles.push(Obstacle::Refused(format!("its {SCHEMA_FILE} is not valid JSON")));
        }
        while let Some(value) = open.pop() {
            open.extend(Value::as_array(value).into_iter().flatten());
            for (key, member) in value.as_object().into_iter().flatten() {
                open.push(member);
                let is_a_reference = ["$ref", "$dynamicRef", "$recursiveRef", "$schema"].contains(&key.as_str());
                let address = member.as_str().filter(|it| is_a_reference && !it.starts_with('#') && !is_a_draft(it));
                self.obstacles.extend(address.map(|it| match it.starts_with("http") {
                    true => Obstacle::Remote(it.into()),
                    false => Obstacle::Outside(it.into()),
                }));
            }
        }
    }

    fn has_archives(&self) -> bool {
        self.files.iter().any(|(inner, _)| inner.extension().is_some_and(|it| it == "tgz"))
    }

    pub fn can_hold_knative(&self, values: &[PathBuf]) -> bool {
        let is_text = |file: &&PathBuf| {
            file.extension().is_some_and(|it| ["yaml", "yml", "json", "tpl"].iter().any(|known| it == *known))
        };
        let is_knatives = |text: &str| {
            triage::can_hold_knative(text)
                || ["serving.knative.dev/v", "operator.knative.dev/v"].iter().any(|it| text.contains(it))
        };
        let mut texts = self.files.iter().map(|(_, real)| real).chain(values).filter(is_text);
        self.has_archives() || texts.any(|file| Entry::named(file).read().is_ok_and(|it| is_knatives(&it.text)))
    }

    /// Each document, with the template that made it, or else the chart's own file.
    pub fn render(
        &self,
        values: &[PathBuf],
        namespace: &str,
        allows_remote: bool,
    ) -> Result<Vec<(PathBuf, String)>, Obstacle> {
        let scratch = self.copy().map_err(|cause| Obstacle::Failed(format!("it cannot be copied: {cause}")))?;
        let mut helm = Command::new("helm");
        helm.args(["template", "chart", "--include-crds"]).arg(format!("--namespace={namespace}"));
        helm.current_dir(&scratch).env("HELM_PLUGINS", scratch.path().join("none"));
        helm.env("KUBECONFIG", scratch.path().join("none"));
        // A chart may ask whether the cluster has Knative.
        for kind in Kind::knatives() {
            helm.arg(format!("--api-versions={0},{0}/{kind}", kind.api_version()));
        }
        // Helm splits the flag's value at commas, and would fetch a part that is a URL.
        for (position, file) in values.iter().enumerate() {
            let name = format!("values-{position}.yaml");
            fs::copy(file, scratch.path().join(&name)).map_err(|it| Obstacle::Failed(format!("its values: {it}")))?;
            helm.args(["--values", &name]);
        }
        // We cannot see what the schema in an archive refers to.
        helm.args((self.has_archives() || self.lacks_remote_chart).then_some("--skip-schema-validation"));
        helm.args((allows_remote && self.lacks_remote_chart).then_some("--dependency-update"));
        let output = program::run("helm", &mut helm, allows_remote)?;
        let (text, mut template) = (String::from_utf8_lossy(&output), self.folder.join(CHART_FILE));
        let documents = yaml::split(&text).into_iter().flatten().map(|span| &text[span]);
        let documents = documents.skip_while(|it| !it.starts_with("# Source: ")).map(|document| {
            if let Some(name) = document.lines().next().and_then(|line| line.strip_prefix("# Source: ")) {
                let inner = Path::new(name.split_once('/').unwrap_or_default().1);
                let file = self.files.iter().find(|(own, _)| own == inner);
                template = file.map_or_else(|| self.folder.join(CHART_FILE), |(_, real)| real.clone());
            }
            (template.clone(), document.to_owned())
        });
        Ok(documents.collect())
    }

    /// Helm gets a copy of the files that we have looked at. So it follows no link, and writes nothing in the repository.
    fn copy(&self) -> std::io::Result<tempfile::TempDir> {
        let scratch = tempfile::tempdir()?;
        for (inner, real) in &self.files {
            let copy = scratch.path().join("chart").join(inner);
            copy.parent().map(fs::create_dir_all).transpose()?;
            fs::copy(real, copy)?;
        }
        Ok(scratch)
    }
}

/// Such as `-1.2.0.tgz`.
fn is_an_archives_end(text: &str) -> bool {
    let version = text.strip_prefix('-').and_then(|it| it.strip_suffix(".tgz")).unwrap_or_default();
    version.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
}

fn is_a_draft(address: &str) -> bool {
    let path = ["http://json-schema.org/", "https://json-schema.org/"].iter().find_map(|it| address.strip_prefix(it));
    path.and_then(|it| it.trim_end_matches('#').strip_suffix("schema")).is_some_and(|it| SCHEMA_DRAFTS.contains(&it))
}
