//! Image references, by the lenient rules of go-containerregistry, which Knative uses.

use super::url;

const MAX_REPOSITORY: usize = 255;

/// What is wrong with a reference, if anything.
pub fn fault(reference: &str) -> Option<&'static str> {
    let (name, digest) = reference.split_once('@').map_or((reference, None), |(name, digest)| (name, Some(digest)));
    let (name, tag) = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((name, ""));
    let (registry, repository) =
        name.split_once('/').filter(|(first, _)| first.contains(['.', ':'])).unwrap_or(("", name));
    let is_official = matches!(registry, "" | "docker.io" | "index.docker.io") && !repository.contains('/');
    if digest.is_some_and(|digest| !is_digest(digest)) {
        Some("a digest is sha256: and 64 lower-case hex digits")
    } else if tag.len() > 128 || !tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)) {
        Some("a tag has up to 128 letters, digits, '_', '-' and '.'")
    } else if registry.contains('%') || !url::is_host(registry) {
        Some("a registry is a host name, with or without a port")
    } else if !is_repository(repository) {
        Some("a repository has 2 to 255 lower-case letters, digits, '_', '-', '.' and '/'")
    } else if digest.is_some() && is_official && repository.len() + "library/".len() > MAX_REPOSITORY {
        Some("a repository has up to 255 characters, with the library/ that Docker Hub puts before it")
    } else {
        None
    }
}

fn is_digest(text: &str) -> bool {
    let is_hex = |hex: &str| hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    text.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && is_hex(hex))
}

fn is_repository(text: &str) -> bool {
    (2..=MAX_REPOSITORY).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.' | b'/'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_the_part_at_fault() {
        for (reference, part) in [
            ("x", "repository"),
            ("example.com/Shop", "repository"),
            ("<image>", "repository"),
            ("shop:v1+2", "tag"),
            ("shop@sha256:abc", "digest"),
            ("example.com:http/shop", "registry"),
            ("{host}.com/shop", "registry"),
        ] {
            assert!(fault(reference).unwrap().starts_with(&format!("a {part}")), "{reference}");
        }
    }

    #[test]
    fn docker_hubs_prefix_counts_only_beside_a_digest() {
        let digest = &*format!("@sha256:{}", "a".repeat(64));
        for (registry, length, end, passes) in [
            ("", 255, "", true),
            ("", 247, digest, true),
            ("", 248, digest, false),
            ("docker.io/", 248, digest, false),
            ("example.com/", 255, digest, true),
        ] {
            assert_eq!(fault(&[registry, &"x".repeat(length), end].concat()).is_none(), passes, "{registry} {length}");
        }
    }

    #[test]
    fn is_as_lenient_as_knative() {
        for reference in ["shop:", "ko://example.com/shop", "EXAMPLE.com/shop", "[::1]:5000/shop", "--", "a//b"] {
            assert_eq!(fault(reference), None, "{reference}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn well_formed_references_pass_until_a_space_gets_in(
            reference in "([a-z]{1,5}\\.io(:[0-9]{2,4})?/)?[a-z0-9]{2,8}(/[a-z_-]{1,5}){0,2}(:[A-Za-z0-9._]{1,9})?(@sha256:[0-9a-f]{64})?",
            at: prop::sample::Index,
        ) {
            prop_assert_eq!(fault(&reference), None);
            let mut spoilt = reference.clone();
            spoilt.insert(at.index(reference.len()), ' ');
            prop_assert!(fault(&spoilt).is_some());
        }
    }
}
