//! Releases of Knative. Whatever holds in only some of them says so where it is declared, with [`Releases`].

use std::fmt;

use crate::document::syntax::number::leading_digits;

/// A minor release, such as 1.21, which stands for its last patch. It need not be one that we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

pub const V1_18: Release = Release::new(1, 18);
pub const V1_19: Release = Release::new(1, 19);
pub const V1_20: Release = Release::new(1, 20);
pub const V1_21: Release = Release::new(1, 21);
pub const V1_22: Release = Release::new(1, 22);
pub const V1_23: Release = Release::new(1, 23);

impl Release {
    /// Those whose rules we have, oldest first.
    pub const KNOWN: &[Self] = &[V1_18, V1_19, V1_20, V1_21, V1_22, V1_23];
    pub const OLDEST: Self = Self::KNOWN[0];
    pub const NEWEST: Self = Self::KNOWN[Self::KNOWN.len() - 1];

    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// `1.21`, `1.21.3`, `v1.21.3` or `1.21.3-rc.1`. Not `devel` or `latest`.
    pub fn parse(version: &str) -> Option<Self> {
        let (major, rest) = leading_digits(version.strip_prefix('v').unwrap_or(version));
        let (minor, rest) = leading_digits(rest.strip_prefix('.')?);
        let is_patch = |(patch, suffix): (&str, &str)| {
            !patch.is_empty() && (suffix.is_empty() || suffix.starts_with(['-', '+', '_']))
        };
        let is_version = rest.is_empty() || rest.strip_prefix('.').map(leading_digits).is_some_and(is_patch);
        is_version.then_some(Self::new(major.parse().ok()?, minor.parse().ok()?))
    }

    pub fn is_known(self) -> bool {
        Self::KNOWN.contains(&self)
    }

    pub fn nearest_known(self) -> Self {
        self.clamp(Self::OLDEST, Self::NEWEST)
    }

    pub fn next(self) -> Self {
        // Knative went from 0.26 to 1.0.
        if self == Self::new(0, 26) { Self::new(1, 0) } else { Self::new(self.major, self.minor.saturating_add(1)) }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The releases from one until another, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    pub first: Release,
    pub last: Release,
}

impl Releases {
    pub const ALL: Self = Self { first: Release::new(0, 0), last: Release::new(u32::MAX, u32::MAX) };

    pub const fn since(self, first: Release) -> Self {
        Self { first, ..self }
    }

    pub const fn until(self, last: Release) -> Self {
        Self { last, ..self }
    }

    pub fn contains(self, release: Release) -> bool {
        (self.first..=self.last).contains(&release)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_names_its_minor_release() {
        for version in ["1.21", "v1.21", "1.21.3", "v1.21.3", "1.21.0-rc.1", "1.21.3+vendor.2"] {
            assert_eq!(Release::parse(version), Some(V1_21), "{version}");
        }
        for text in ["", "1", "1.", "devel", "latest", "1.21.x", "1.21.", "1.21x", "1.21.3.4", "20260101-abc", "1.-2"] {
            assert_eq!(Release::parse(text), None, "{text}");
        }
    }

    #[test]
    fn releases_are_ordered_by_number() {
        let nearest = |version| Release::parse(version).unwrap().nearest_known();
        assert_eq!(["1.9", "0.26", "1.20"].map(nearest), [V1_18, V1_18, V1_20]);
        assert_eq!(["1.100", "2.0"].map(nearest), [Release::NEWEST; 2]);
        assert!(Release::KNOWN.windows(2).all(|pair| pair[0].next() == pair[1]));
        assert!(Releases::ALL.until(V1_19).contains(V1_19) && !Releases::ALL.since(V1_20).contains(V1_19));
    }
}
