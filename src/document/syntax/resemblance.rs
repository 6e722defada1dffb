//! Tells a slip of the hand from a different word.

use super::effort::{self, MICROSECOND};

/// Two edits catch a swapped or doubled letter, and leave unrelated names alone.
const MAX_EDITS: usize = 2;

/// The candidate that `text` is at most two edits away from; the nearest, if there are several.
pub fn nearest<'c>(text: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let distances = candidates.into_iter().filter_map(|candidate| Some((edits(text, candidate)?, candidate)));
    distances.min_by_key(|(edits, _)| *edits).map(|(_, candidate)| candidate)
}

pub fn is_near(text: &str, candidate: &str) -> bool {
    edits(text, candidate).is_some()
}

/// As [`nearest`], and bolder: also the same letters in another case or order of words, and a name that was cut short.
pub fn likeliest<'c>(text: &str, candidates: impl Iterator<Item = &'c str> + Clone) -> Option<&'c str> {
    const MAX_BYTES: usize = 128;
    const MIN_SIMILARITY: f64 = 0.7;
    let squashed = squash(text.get(..MAX_BYTES).unwrap_or(text));
    let respelt = candidates.clone().find(|candidate| squash(candidate) == squashed);
    respelt.or_else(|| nearest(text, candidates.clone())).or_else(|| {
        let candidates = candidates.take_while(|_| effort::spend(2 * MICROSECOND));
        let scored = candidates.map(|candidate| (strsim::sorensen_dice(&squashed, &squash(candidate)), candidate));
        Some(scored.filter(|(score, _)| *score >= MIN_SIMILARITY).max_by(|a, b| a.0.total_cmp(&b.0))?.1)
    })
}

fn edits(text: &str, candidate: &str) -> Option<usize> {
    // The lengths settle most pairs, and keep the quadratic comparison away from long input.
    if !effort::spend(20) || text.chars().count().abs_diff(candidate.chars().count()) > MAX_EDITS {
        return None;
    }
    // Keys of one family share a long start, which changes no distance.
    let shared = text.bytes().zip(candidate.bytes()).take_while(|(a, b)| a == b && a.is_ascii()).count();
    let (rest, other) = (&text[shared..], &candidate[shared..]);
    let distance = effort::spend(100 + 3 * rest.len() * other.len()).then(|| strsim::osa_distance(rest, other));
    // Something of the candidate must be left: "ui" is no slip for "gc".
    distance.filter(|edits| *edits <= MAX_EDITS && *edits < candidate.len())
}

/// Letters and digits in lower case, so that `ingressClass` and `ingress_class` compare equal.
pub fn squash(text: &str) -> String {
    effort::spend(50 + 2 * text.len());
    text.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_candidate_within_two_edits_wins() {
        assert_eq!(nearest("max-scal", ["min-scale", "max-scale"]), Some("max-scale"));
        assert_eq!(nearest("netwrok", ["network"]), Some("network"));
        assert_eq!(nearest("kourier", ["contour"]), None);
    }
}
