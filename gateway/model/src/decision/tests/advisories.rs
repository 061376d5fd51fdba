//! An advisory's fix and age, and vulnerabilities that several records describe.

use super::*;
use crate::{AffectedRange, Ecosystem::Npm};

const BLOCKED: &str = "blocked by p";

fn aged(entry: OsvEntry, age: TimeDelta) -> OsvEntry {
    OsvEntry {
        published_at: start() - age,
        ..entry
    }
}

fn covering(affected: Value) -> OsvEntry {
    let affected = serde_json::from_value(affected).unwrap();
    OsvEntry::new("GHSA-1", OsvKind::Vulnerability, "a", affected)
}

#[test]
fn a_fix_is_a_later_version_that_the_advisory_does_not_cover() {
    let case = Case::blocking(Npm, &json!({"fixAvailable": true})).osv([covering(json!({
        "ranges": [
            {"introduced": "1.0.0", "fixed": "1.2.0"},
            {"introduced": "1.1.0", "fixed": "1.3.0"},
            {"introduced": "2.0.0", "lastAffected": "2.4.0"},
            {"introduced": "3.0.0", "fixed": "3.1.0"},
            {"introduced": "4.0.0"},
        ],
        "versions": ["0.9.0"],
    }))]);
    for (version, fix) in [
        ("0.9.0", "1.3.0"),
        ("1.0.0", "1.3.0"),
        ("2.4.0", "3.1.0"),
        ("3.0.0", "3.1.0"),
    ] {
        let reasons = case.decide("a", version).reasons();
        assert_eq!(reasons, [format!("GHSA-1 is fixed in {fix}")], "{version}");
    }
    assert_eq!(case.outcome("a", "1.3.0"), "allowed");
    assert_eq!(case.outcome("a", "4.0.0"), "allowed");

    let unfixed = covering(json!({"ranges": [{"lastAffected": "2.4.0"}]}));
    assert_eq!(case.osv([unfixed]).outcome("a", "1.0.0"), "allowed");
}

#[test]
fn critical_fixable_and_old_must_be_one_advisory() {
    let rule = json!({"allOf": [
        {"cvssMin": 9}, {"fixAvailable": true}, {"advisoryOlderThan": "14d"},
    ]});
    let (old, hour) = (TimeDelta::days(14), TimeDelta::hours(1));
    let unfixed = covering(json!({"ranges": [AffectedRange::default()]}));
    let case = Case::blocking(Npm, &rule).osv([
        aged(unfixed.scored(9.8), old),
        aged(flaw("GHSA-2", "a", "2.0.0").scored(5.0), old),
        aged(flaw("GHSA-3", "a", "2.0.0").scored(9.1), old - hour),
    ]);
    let early = case.decide("a", "1.0.0");
    assert_eq!(early.verdict, Verdict::Allowed(None));
    assert_eq!(early.valid_until, Some(start() + hour));
    assert_eq!(
        case.later(hour).decide("a", "1.0.0").reasons(),
        ["GHSA-3 has CVSS 9.1 and has been known since 2029-12-18 and is fixed in 2.0.0"]
    );
}

#[test]
fn neither_rule_takes_a_missing_feed_for_a_clean_record() {
    for rule in [
        json!({"fixAvailable": true}),
        json!({"advisoryOlderThan": "1d"}),
    ] {
        let outcome = Case::blocking(Npm, &rule).outcome("a", "1.0.0");
        assert_eq!(outcome, "unknown to p");
    }
}

#[test]
fn two_records_of_one_cve_are_one_vulnerability_with_the_earlier_date() {
    let cve = "CVE-2029-0001";
    let case = Case::blocking(Npm, &json!({"advisoryOlderThan": "14d"})).osv([
        aged(flaw("GHSA-1", "a", "2.0.0").aliased(cve), TimeDelta::zero()),
        aged(
            flaw("OTHER-1", "a", "2.0.1").aliased(cve),
            TimeDelta::days(20),
        ),
        aged(flaw("GHSA-2", "a", "3.0.0"), TimeDelta::zero()),
    ]);
    assert_eq!(case.outcome("a", "1.0.0"), BLOCKED);
    assert_eq!(
        case.decide("a", "1.0.0").reasons(),
        ["GHSA-1 (CVE-2029-0001) has been known since 2029-12-12"]
    );
    let listed = case.ask("a", "1.0.0", |_, subject, knowledge| {
        json!((knowledge.threats).vulnerabilities(subject.name, subject.version))
    });
    assert_eq!(listed.as_array().unwrap().len(), 2);
    assert_eq!(listed[0]["aliases"], json!([cve, "OTHER-1"]));
    assert_eq!(listed[0]["fixedIn"], "2.0.1");
}
