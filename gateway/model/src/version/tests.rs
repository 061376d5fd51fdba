use std::{
    env, fs,
    hash::{BuildHasher, RandomState},
    path::Path,
};

use proptest::{prelude::*, test_runner::RngSeed};

use crate::{
    Ecosystem::{self, Cargo, Composer, Go, Maven, Npm, Nuget, Pypi, Rubygems},
    ReleaseType, Version, VersionRange,
};

fn version(ecosystem: Ecosystem, text: &str) -> Version {
    Version::parse(ecosystem, text).unwrap()
}

/// The links of a chain such as `1 = 1.0 < 2` that do not hold.
fn broken_links(ecosystem: Ecosystem, chain: &str) -> Vec<String> {
    let words: Vec<_> = chain.split_whitespace().collect();
    let holds = |link: &[&str]| {
        let (left, right) = (version(ecosystem, link[0]), version(ecosystem, link[2]));
        let same_canonical = left.canonical() == right.canonical();
        match link[1] {
            "<" => left < right && !same_canonical,
            "=" => left == right && same_canonical,
            other => panic!("unknown relation {other}"),
        }
    };
    let links = words.windows(3).step_by(2);
    links
        .filter(|link| !holds(link))
        .map(|link| format!("{ecosystem}: {}", link.join(" ")))
        .collect()
}

#[test]
fn each_ecosystem_has_its_own_order() {
    let broken: Vec<_> = [
        (Npm, "0 < 1.0.0-2 < 1.0.0-10 < 1.0.0-B < 1.0.0-a < 1.0.0-a.1 < 1.0.0beta = 1.0.0-beta < 1 = v1.0.0+build = =1.0.0 < 1.0.0.1 < 1.10.0"),
        (Cargo, "0.9.0 < 0.10.0-rc.1 < 0.10.0 = 0.10.0+zstd.1.5"),
        (Go, "0 < v0.1.0 = 0.1.0 < v0.1.1-0.20240101120000-abcdef123456 < v0.1.1 < v2.0.0+incompatible = 2.0.0"),
        (Nuget, "1.0.0-Beta = 1.0.0-beta < 1.0 = 1.0.0.0 = 01.0.0+sha < 1.0.0.1-a < 1.0.0.1"),
        (Pypi, "nightly < 9.0-final < 0.1 < 1.0.dev1 < 1.0a1.dev1 < 1.0a1 = 1.0.ALPHA1 < 1.0rc1 < 1 = v1.0.0 < 1+a < 1+1 < 1.post1.dev1 < 1.0-1 = 1.post1 < 1.0.1 < 1!0"),
        (Maven, "1-a1 = 1.0.Alpha-1 < 1-b1 < 1-M1 < 1-CR1 = 1-rc-1 < 1-SNAPSHOT < 1 = 1.0.0.Final < 1-ga.1 < 1-sp < 1-jre < 1-1 < 1.0.1 < 1.1"),
        (Composer, "dev-feature/a < dev-main < 1.0-dev < 1.0a1 < 1.0-beta2-dev < 1.0-b2 = 1.0.0.0-BETA.2 < 1.0-RC < v1 = 1.0.0+1 < 1.0-p1 < 1.9 < 1.x-dev = 1.9999999.9999999.9999999-dev < 2 < 2024-01-31 = 2024.1.31"),
        (Rubygems, "1.A < 1.a.b < 1.a.0.b < 1.a = 1.0.a.0 < 1.a.0.1 < 1.a1 < 1-1 = 1.pre.1 < 1 = 1.0 < 1.0.1.a < 1.0.1"),
    ]
    .into_iter()
    .flat_map(|(ecosystem, chain)| broken_links(ecosystem, chain))
    .collect();
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn published_comparisons_hold() {
    let folder = Path::new(&env::var("PUBLIC_DATA").unwrap()).join("versions");
    let files = Ecosystem::ALL.map(|ecosystem| (ecosystem, ecosystem.as_str()));
    let mut broken = Vec::new();
    for (ecosystem, file) in files.into_iter().chain([(Pypi, "pypi-legacy")]) {
        let lines = fs::read_to_string(folder.join(format!("{file}.txt"))).unwrap();
        assert!(lines.lines().count() > 50, "{file} is nearly empty");
        broken.extend(lines.lines().flat_map(|line| broken_links(ecosystem, line)));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn release_types_follow_each_ecosystem() {
    use ReleaseType::{Dev, Prerelease, Pseudo, Snapshot, Stable};
    for (ecosystem, text, expected) in [
        (Npm, "1.0.0+build-1", Stable),
        (Npm, "1.0.0-20240101120000-abcdef123456", Prerelease),
        (Go, "v0.0.0-20240101120000-abcdef123456", Pseudo),
        (
            Go,
            "v2.0.1-rc.1.0.20240101120000-abcdef123456+incompatible",
            Pseudo,
        ),
        (Go, "v1.0.0-rc.1", Prerelease),
        (Go, "v0.0.1-go1.25.3.linux-amd64", Stable),
        (Go, "v0.0.1-go1.20.windows-386", Stable),
        (Go, "v0.0.1-go1.26rc1.linux-amd64", Prerelease),
        (Go, "v0.0.1-go1.9.2rc2.linux-amd64", Prerelease),
        (Go, "v0.0.1-go1.19beta1.darwin-arm64", Prerelease),
        (Go, "v0.0.1-go1.25", Prerelease),
        (Go, "v1.0.0-go1.25.3.linux-amd64", Prerelease),
        (Npm, "0.0.1-go1.25.3.linux-amd64", Prerelease),
        (Pypi, "1.0.post1", Stable),
        (Pypi, "1.0rc1", Prerelease),
        (Pypi, "1.0rc1.dev2", Dev),
        (Maven, "33.0.0-jre", Stable),
        (Maven, "5.0.0.M1", Prerelease),
        (Maven, "21-ea+3", Prerelease),
        (Maven, "1.0-rc1-SNAPSHOT", Snapshot),
        (Maven, "1.2.4-snapshot.1", Prerelease),
        (Maven, "1.0-20240101.120000-3", Snapshot),
        (Composer, "2.4.3-p1", Stable),
        (Composer, "v2.0.0-RC1", Prerelease),
        (Composer, "3.x-dev", Dev),
        (Composer, "dev-main", Dev),
        (Rubygems, "7.1.0.beta1", Prerelease),
    ] {
        assert_eq!(version(ecosystem, text).release_type(), expected, "{text}");
    }
}

#[test]
fn path_syntax_and_oversized_text_are_refused() {
    let long = "1".repeat(257);
    for ecosystem in Ecosystem::ALL {
        for text in [
            "",
            ".",
            "..",
            "1/2",
            "1\\2",
            "1%2f",
            "1;a",
            "1?a",
            "1#a",
            " 1",
            "1\n",
            "1+a/b",
            "dev-a/../b",
            "dev-a//b",
            "١",
            &long,
        ] {
            assert!(
                Version::parse(ecosystem, text).is_err(),
                "{ecosystem} {text:?}"
            );
        }
        assert!(version(ecosystem, &long[1..]) > version(ecosystem, &long[2..]));
    }
}

#[test]
fn ranges_read_what_people_write() {
    for (ecosystem, range, inside, outside) in [
        (Npm, ">=1.2, <2", "1.2.0", "2.0.0"),
        (Npm, " >= v1.2  < 2 ", "2.0.0-rc.1", "1.2.0-rc.1"),
        (Npm, "1.2.5", "1.2.5+build", "1.2.6"),
        (Cargo, "=1.2.5", "1.2.5", "1.2.4"),
        (Pypi, "==1.0", "1.0.0", "1.0.post1"),
        (Pypi, ">1,!=1.5,<=2", "2.0", "1.5.0"),
        (Go, "<0.3.8", "v0.3.7", "v0.3.8"),
        (Maven, ">=2.0-beta9, <2.15.0", "2.0", "2.15"),
        (Composer, "1.x-dev", "1.x-dev", "dev-main"),
        (Rubygems, ">=1, <=1", "1.0", "1.0.1"),
    ] {
        let parsed = VersionRange::parse(ecosystem, range).unwrap();
        assert_eq!(
            parsed.contains(&version(ecosystem, inside)),
            Some(true),
            "{range}"
        );
        assert_eq!(
            parsed.contains(&version(ecosystem, outside)),
            Some(false),
            "{range}"
        );
        assert_eq!(
            VersionRange::parse(ecosystem, &parsed.to_string()).unwrap(),
            parsed
        );
    }
}

#[test]
fn no_range_clears_a_version_that_cannot_be_compared() {
    for (ecosystem, text) in [
        (Pypi, "0.3m1"),
        (Pypi, "unknown"),
        (Npm, "1.2.3.4"),
        (Npm, "1.2.3-a..b_c"),
        (Composer, "dev-main"),
        (Composer, "3.x-dev"),
    ] {
        let odd = version(ecosystem, text);
        let contains = |range| {
            VersionRange::parse(ecosystem, range)
                .unwrap()
                .contains(&odd)
        };
        assert_eq!(contains(">=1, <2"), None);
        assert_eq!(contains("*"), Some(true));
        assert_eq!(contains(text), Some(true));
        assert!(VersionRange::parse(ecosystem, &format!("<{text}")).is_err());
    }
}

#[test]
fn an_unknown_version_may_be_any() {
    for range in ["1.0", "!=1.0"] {
        let range = VersionRange::parse(Pypi, range).unwrap();
        assert_eq!(range.contains(&Version::unknown()), None);
    }
}

#[test]
fn ranges_refuse_what_they_would_misread() {
    for ecosystem in Ecosystem::ALL {
        for (range, advice) in [
            ("^1.2", "write comparisons"),
            ("~> 1.2", "write comparisons"),
            ("~=1.2", "write comparisons"),
            ("1.x", "wildcards"),
            ("==1.*", "wildcards"),
            ("1.+", "wildcards"),
            ("[1,2)", "brackets"),
            ("1.0 - 2.0", "hyphen"),
            ("latest", "tags"),
            ("<1 || >2", "its own entry"),
            ("1.0, 1.1", "its own entry"),
            (">=2, <2", "no version meets"),
            (">=", "must follow"),
            ("=>1", "is not a valid"),
            (" ", "empty"),
            (&"!=1,".repeat(65), "more than 64"),
        ] {
            let message = VersionRange::parse(ecosystem, range)
                .unwrap_err()
                .to_string();
            assert!(message.contains(advice), "{message}");
        }
    }
}

/// Few distinct parts, so that equivalent and nearly equivalent versions meet often.
const VERSION_LIKE: &str =
    r"v?[01](\.(0|1|01)){0,3}([-.+]?(0|1|10|a|A|b|rc|ga|sp|p|x|dev|post)){0,3}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn order_equality_hash_and_canonical_form_agree(texts in prop::collection::vec(VERSION_LIKE, 20)) {
        let hasher = RandomState::new();
        for ecosystem in Ecosystem::ALL {
            let mut versions: Vec<_> = texts.iter().flat_map(|text| Version::parse(ecosystem, text)).collect();
            versions.sort();
            let canonical: Vec<_> = versions.iter().map(Version::canonical).collect();
            for (index, lower) in versions.iter().enumerate() {
                prop_assert_eq!(&version(ecosystem, &canonical[index]), lower);
                for (higher, higher_canonical) in versions.iter().zip(&canonical).skip(index) {
                    prop_assert!(lower <= higher);
                    prop_assert_eq!(lower == higher, canonical[index] == *higher_canonical);
                    prop_assert_eq!(lower == higher, hasher.hash_one(lower) == hasher.hash_one(higher));
                }
            }
        }
    }

    #[test]
    fn python_order_is_that_of_pep_440(texts in prop::collection::vec(VERSION_LIKE, 20)) {
        let pairs: Vec<(pep440_rs::Version, _)> = texts
            .iter()
            .filter_map(|text| Some((text.parse().ok()?, version(Pypi, text))))
            .collect();
        for (reference, ours) in &pairs {
            for (other_reference, other) in &pairs {
                prop_assert_eq!(ours.cmp(other), reference.cmp(other_reference), "{} {}", ours, other);
            }
        }
    }

    #[test]
    fn any_text_is_read_or_refused(text in r"[-0-9.a-dvx+!_/<>=, é]{0,12}") {
        for ecosystem in Ecosystem::ALL {
            if let Ok(parsed) = Version::parse(ecosystem, &text) {
                prop_assert_eq!(parsed.as_str(), &text);
                prop_assert_eq!(version(ecosystem, &parsed.canonical()), parsed);
            }
            if let Ok(range) = VersionRange::parse(ecosystem, &text) {
                prop_assert_eq!(VersionRange::parse(ecosystem, &range.to_string()), Ok(range));
            }
        }
    }
}
