//! What an upgrade of Knative would break. These run only in `audit --upgrade-to`.

mod upgrade_changes_setting;
mod upgrade_drops_key;
mod upgrade_refuses_object;
pub mod upgrade_skips_releases;

use super::Subject;
use crate::knative::release::Release;

/// The release whose rules are to apply.
fn target(subject: &Subject) -> Release {
    subject.policy.upgrade_to.map_or(subject.known_release(), Release::nearest_known)
}
