//! Volumes and their mounts.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::document::Field;
use crate::document::syntax::Listed;
use crate::document::syntax::names::Format;
use crate::finding::Report;
use crate::knative::config::features::Features;
use crate::knative::config::table::features as flags;
use crate::knative::release::Release;
use crate::knative::schema::pod::{MOUNT, PROJECTION, VOLUME};
use crate::rules::stock::expect::{self, Gate};

const SOURCES: &[&str] =
    &["secret", "configMap", "projected", "emptyDir", "persistentVolumeClaim", "hostPath", "csi", "ephemeral", "image"];
const SOURCE_GATES: &[Gate] = &[
    ("emptyDir", flags::EMPTY_DIR),
    ("persistentVolumeClaim", flags::VOLUME_CLAIM),
    ("hostPath", flags::HOST_PATH),
    ("csi", flags::CSI),
    ("ephemeral", flags::EPHEMERAL),
    ("image", flags::IMAGE_VOLUME),
];
const WRITABLE_SOURCES: &[&str] = &["emptyDir", "persistentVolumeClaim", "ephemeral"];
const RESERVED_PATHS: &[&str] = &["/", "/dev", "/dev/log"];

/// Whether a volume of this type may have a mount that is not read-only.
pub fn can_be_written(volume: Field, release: Release) -> bool {
    let is_known = |source| source != "ephemeral" || flags::EPHEMERAL.releases.contains(release);
    WRITABLE_SOURCES.iter().any(|source| volume.find(source).is_some_and(Field::exists) && is_known(*source))
}

#[derive(Clone, Copy)]
enum Access {
    Write,
    ReadByType,
    ReadByClaim,
}

/// A Pod's volumes, by name.
pub struct Volumes<'a>(HashMap<&'a str, Access>);

impl<'a> Volumes<'a> {
    pub fn check(
        list: Field<'a>,
        containers: impl Iterator<Item = Field<'a>>,
        features: &Features,
        report: &mut Report,
    ) -> Self {
        let mounts = containers.flat_map(|container| container.get("volumeMounts").items());
        let mounted: HashSet<_> = mounts.map(|mount| mount.get("name").text()).collect();
        let mut volumes = HashMap::new();
        for volume in list.items() {
            let name = volume.get("name");
            expect::name(name, Format::Label, report);
            let access = match can_be_written(volume, features.release) {
                false => Access::ReadByType,
                true if volume.get("persistentVolumeClaim").get("readOnly").is_true() => Access::ReadByClaim,
                true => Access::Write,
            };
            if volumes.insert(name.text(), access).is_some() {
                report.error(name, say!("another volume is also named {name}", "Give each its own name"));
            } else if !mounted.contains(name.text()) {
                report.error(name, say!("no container mounts {name}", "Add it to volumeMounts, or remove the volume"));
            }
            source(volume, features, report);
        }
        Self(volumes)
    }

    pub fn check_mounts(&self, mounts: Field, features: &Features, report: &mut Report) {
        let mut paths = HashSet::new();
        for mount in mounts.items() {
            expect::supported_with(mount, MOUNT, &[("mountPropagation", flags::MOUNT_PROPAGATION)], features, report);
            if let Some(propagation) = mount.get("mountPropagation").present() {
                expect::word(propagation, &["None", "HostToContainer"], report);
            }
            let (name, read_only) = (mount.get("name"), mount.get("readOnly"));
            let (may_write, writable) = (!read_only.is_true(), Listed(WRITABLE_SOURCES));
            match self.0.get(name.text()) {
                None => {
                    let mut message = say!("there is no volume named {name}", "Add it to volumes, or remove the mount");
                    if may_write {
                        message.add_advice(&format!("Without readOnly: true, it must be one of {writable}"));
                    }
                    report.error(name, message);
                }
                Some(Access::ReadByType) if may_write => {
                    let message = say!("readOnly must be true", "Only these volumes can be written: {writable}");
                    report.error(read_only, message);
                }
                Some(Access::ReadByClaim) if may_write => {
                    report.error(read_only, "readOnly must be true, since the volume's claim is readOnly")
                }
                _ => {}
            }
            mount_path(mount.get("mountPath"), &mut paths, report);
        }
    }
}

fn mount_path<'a>(field: Field<'a>, taken: &mut HashSet<Cow<'a, str>>, report: &mut Report) {
    let Some(written) = expect::text(field, report) else { return };
    let path = cleaned(written);
    if !written.starts_with('/') {
        report.error(field, say!("{field} is not an absolute path", "Start it with /"));
    } else if RESERVED_PATHS.contains(&&*path) {
        report.error(field, say!("{field} is reserved", ("Use a path other than {}", Listed(RESERVED_PATHS))));
    } else if !taken.insert(path) {
        report.error(field, say!("{field} is the path of an earlier mount too", "Give each its own"));
    }
}

/// An absolute path without `.`, `..` or spare slashes.
fn cleaned(path: &str) -> Cow<'_, str> {
    if !path.split('/').skip(1).any(|part| matches!(part, "" | "." | "..")) {
        return path.into();
    }
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/")).into()
}

fn source(volume: Field, features: &Features, report: &mut Report) {
    expect::supported_with(volume, VOLUME, SOURCE_GATES, features, report);
    expect::exactly_one(volume, SOURCES, report);
    for (key, source) in volume.members().filter(|(_, source)| source.exists()) {
        match key {
            "secret" | "configMap" => key_files(source, report),
            "projected" => source.get("sources").items().for_each(|item| projection(item, report)),
            "emptyDir" => {
                expect::word_if_any(source.get("medium"), &["Memory"], report);
                expect::not_negative(source.get("sizeLimit"), report);
            }
            "persistentVolumeClaim" if !source.get("readOnly").is_true() => {
                expect::feature(source, "a claim without readOnly: true", flags::VOLUME_CLAIM_WRITE, features, report);
            }
            "image" => {
                expect::text(source.get("reference"), report);
                expect::pull_policy(source.get("pullPolicy"), report);
            }
            _ => {}
        }
    }
}

fn projection(projection: Field, report: &mut Report) {
    expect::supported(projection, PROJECTION, report);
    expect::exactly_one(projection, &["secret", "configMap", "serviceAccountToken", "downwardAPI"], report);
    for (key, source) in projection.members().filter(|(_, source)| source.exists()) {
        match key {
            "secret" | "configMap" => {
                expect::text(source.get("name"), report);
                key_files(source, report);
            }
            "serviceAccountToken" => drop(expect::text(source.get("path"), report)),
            // Knative's defaulting drops the empty list, and its validation counts on that.
            "downwardAPI" if source.get("items").is_list() && source.get("items").is_empty() => {
                report.error(source.get("items"), say!("items is empty", "Add a file, or remove it"));
            }
            "downwardAPI" => source.get("items").items().for_each(|file| {
                expect::exactly_one(file, &["fieldRef", "resourceFieldRef"], report);
                expect::text(file.get("path"), report);
            }),
            _ => {}
        }
    }
}

fn key_files(source: Field, report: &mut Report) {
    for file in source.get("items").items() {
        expect::text(file.get("key"), report);
        expect::text(file.get("path"), report);
    }
}
