//! Keeps the certificate Secret so that no replica ever serves a pair that the API server distrusts.
//!
//! The Secret's bundle of CAs is the one that is published. A new pair adds its CA to it; each replica switches once
//! the bundle is published; and the old CAs leave well after that. Any replica may take any step, by compare-and-swap.

use jiff::{SignedDuration, Timestamp};

/// How long every replica has to switch to a new pair, unless pairs live less than three times that.
const OVERLAP: SignedDuration = SignedDuration::from_mins(10);

/// A pair in the Secret that clients of its bundle would accept.
pub struct ValidPair<'a> {
    pub authority: &'a str,
    pub issued: Timestamp,
    pub not_after: Timestamp,
}

pub struct Inputs<'a> {
    pub valid: Option<ValidPair<'a>>,
    /// The CAs in the Secret.
    pub bundle: &'a [String],
    /// The CAs in the registrations.
    pub published: &'a [String],
    /// The CA of the pair that this replica serves.
    pub serving: Option<&'a str>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// Store a new pair. Its CA goes in front of these.
    Issue(Vec<String>),
    /// Keep the pair, and store this bundle.
    Rebundle(Vec<String>),
    Keep,
}

pub fn plan(inputs: &Inputs, now: Timestamp) -> Step {
    let serving = inputs.serving.map(String::from);
    let Some(valid) = &inputs.valid else {
        // The Secret has lost track, so other replicas may be serving under any CA that is published.
        return Step::Issue(distinct(inputs.bundle.iter().chain(inputs.published).chain(&serving)));
    };
    let lifetime = valid.not_after.duration_since(valid.issued);
    let needed = if now.duration_since(valid.issued) < OVERLAP.min(lifetime / 3) {
        distinct(inputs.bundle.iter().chain(&serving))
    } else {
        distinct([valid.authority.to_owned()].iter().chain(&serving))
    };
    if valid.not_after.duration_since(now) < lifetime / 3 {
        Step::Issue(needed)
    } else if needed.len() == inputs.bundle.len() && needed.iter().all(|authority| inputs.bundle.contains(authority)) {
        Step::Keep
    } else {
        Step::Rebundle(needed)
    }
}

fn distinct<'a>(authorities: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut inputs = std::collections::HashSet::new();
    authorities.filter(|authority| inputs.insert(*authority)).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::at;

    fn names(list: &str) -> Vec<String> {
        list.split_whitespace().map(String::from).collect()
    }

    /// With a pair under the CA `new`, good from 0 to 90,000.
    fn step(bundle: &str, serving: &str, now: i64) -> Step {
        let valid = Some(ValidPair { authority: "new", issued: at(0), not_after: at(90_000) });
        plan(&Inputs { valid, bundle: &names(bundle), published: &[], serving: Some(serving) }, at(now))
    }

    #[test]
    fn a_pair_is_replaced_with_a_third_of_its_life_left() {
        assert_eq!((step("new", "new", 60_000), step("new", "new", 60_001)), (Step::Keep, Step::Issue(names("new"))));
    }

    #[test]
    fn the_old_authority_stays_for_the_overlap_and_while_it_is_served() {
        assert_eq!(step("new old", "new", 599), Step::Keep);
        assert_eq!(step("new old", "new", 600), Step::Rebundle(names("new")));
        assert_eq!(step("new old", "old", 600), Step::Keep);
        assert_eq!(step("new", "old", 1), Step::Rebundle(names("new old")));
    }

    #[test]
    fn a_lost_secret_keeps_all_that_anyone_could_be_serving() {
        let inputs = Inputs { valid: None, bundle: &[], published: &names("a b a"), serving: Some("c") };
        assert_eq!(plan(&inputs, at(0)), Step::Issue(names("a b c")));
    }
}
