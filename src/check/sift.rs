//! Finds the few fixes that cannot be made among many that can, by halving.

use std::ops::Range;

/// Each attempt reads a whole object or document, so a fixed number of them keeps time linear. It is enough to find
/// two bad fixes among a thousand.
const MAX_ATTEMPTS: usize = 48;

pub const TOO_MANY: &str = "there are too many fixes to try at once. Run this again, or edit it by hand";

/// For each position in the groups, which follow each other from 0, why it is left out.
///
/// `attempt` is given the positions kept so far, followed by some new ones, and how many are new.
pub fn sift(
    groups: impl IntoIterator<Item = Range<usize>>,
    mut attempt: impl FnMut(&[usize], usize) -> Result<(), &'static str>,
) -> Vec<Option<&'static str>> {
    let mut open = Vec::from_iter(groups.into_iter().filter(|group| !group.is_empty()));
    let (mut objections, mut kept) = (vec![Some(TOO_MANY); open.last().map_or(0, |last| last.end)], Vec::new());
    open.reverse();
    for _ in 0..MAX_ATTEMPTS {
        let Some(group) = open.pop() else { break };
        kept.extend(group.clone());
        let Err(cause) = attempt(&kept, group.len()) else {
            objections[group].fill(None);
            continue;
        };
        kept.truncate(kept.len() - group.len());
        match group.start + group.len() / 2 {
            middle if middle == group.start => objections[middle] = Some(cause),
            middle => open.extend([middle..group.end, group.start..middle]),
        }
    }
    objections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_bad_among_a_thousand_are_found_and_attempts_are_bounded() {
        let objections =
            sift(Some(0..1000), |kept, _| if kept.contains(&0) || kept.contains(&777) { Err("bad") } else { Ok(()) });
        assert_eq!(Vec::from_iter((0..1000).filter(|at| objections[*at].is_some())), [0, 777]);

        let mut attempts = 0;
        let objections = sift(Some(0..1000), |_, _| {
            attempts += 1;
            Err("bad")
        });
        assert_eq!((attempts, objections[0], objections[999]), (MAX_ATTEMPTS, Some("bad"), Some(TOO_MANY)));
    }
}
