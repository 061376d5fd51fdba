//! Each line is tried as a version and as a range.

#![no_main]

use gateway_model::{Ecosystem, Version, VersionRange};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for ecosystem in Ecosystem::ALL {
        let lines = text.lines().take(4);
        let ranges: Vec<_> = lines
            .clone()
            .flat_map(|it| VersionRange::parse(ecosystem, it))
            .collect();
        let versions: Vec<_> = lines.flat_map(|it| Version::parse(ecosystem, it)).collect();
        for version in &versions {
            // The ledger and purges go by the canonical form, and policies by the order.
            for other in &versions {
                let is_same = version.canonical() == other.canonical();
                assert_eq!(is_same, version == other, "{version:?} and {other:?}");
            }
            for range in &ranges {
                assert!(range.contains(version).is_some() || !version.is_comparable());
            }
        }
    }
});
