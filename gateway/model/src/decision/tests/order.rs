//! Which check wins.

use super::*;
use crate::Ecosystem::{Go, Npm, Pypi};

#[test]
fn the_first_enforcing_block_or_allow_decides() {
    let case = Case::new(Npm)
        .policy("watch", "BLOCK", &named("*"), &json!({"mode": "monitor"}))
        .policy("off", "BLOCK", &named("*"), &json!({"enabled": false}))
        .policy(
            "python",
            "BLOCK",
            &named("*"),
            &json!({"ecosystems": ["pypi"]}),
        )
        .policy(
            "elsewhere",
            "BLOCK",
            &named("*"),
            &json!({"repositoryIds": [Uuid::new_v4()]}),
        )
        .policy(
            "trusted",
            "ALLOW",
            &named("a"),
            &json!({"repositoryIds": [REMOTE]}),
        )
        .policy("rest", "BLOCK", &named("*"), &json!({}));
    assert_eq!(case.outcome("a", "1.0.0"), "allowed by trusted");
    assert_eq!(case.outcome("b", "1.0.0"), "blocked by rest");
    assert_eq!(
        &*case.decide("a", "1.0.0").monitored[0].policy_name,
        "watch"
    );
}

#[test]
fn equal_priorities_go_by_name() {
    let case = Case::new(Npm)
        .policy("second", "ALLOW", &named("a"), &json!({"priority": 5}))
        .policy("first", "BLOCK", &named("*"), &json!({"priority": 5}));
    assert_eq!(case.outcome("a", "1.0.0"), "blocked by first");
}

#[test]
fn a_warning_serves_and_lets_later_policies_speak() {
    let case = Case::new(Npm)
        .policy("careful", "WARN", &named("*"), &json!({}))
        .policy("no b", "BLOCK", &named("b"), &json!({}));
    let warned = case.decide("a", "1.0.0");
    assert_eq!(warned.action(), Action::Warn);
    assert_eq!(&*warned.cause().unwrap().policy_name, "careful");
    assert_eq!(case.outcome("b", "1.0.0"), "blocked by no b");
}

#[test]
fn nothing_lifts_a_reserved_name_or_malware() {
    let malware = OsvEntry::new("MAL-1", OsvKind::Malware, "evil", Affected::only("1.0.0"));
    let mut case = Case::new(Npm)
        .reserving("@acme/*")
        .osv([malware])
        .policy("anything", "ALLOW", &named("*"), &json!({}))
        .exception("@acme/ui", "*", &json!({}))
        .exception("evil", "*", &json!({}));
    case.role = FileRole::GraphDescriptor;
    assert_eq!(
        case.outcome("@acme/ui", "1.0.0"),
        "blocked by Namespace protection"
    );
    assert_eq!(case.outcome("evil", "1.0.0"), "blocked by Malware list");
    assert_eq!(case.outcome("evil", "1.0.1"), "allowed");
    case.visibility = Visibility::Internal;
    assert_eq!(case.outcome("@acme/ui", "1.0.0"), "allowed");
}

#[test]
fn policies_leave_graph_descriptors_readable() {
    let mut case = Case::blocking(Go, &named("example.com/a"));
    assert_eq!(case.outcome("example.com/a", "v1.0.0"), "blocked by p");
    case.role = FileRole::GraphDescriptor;
    assert_eq!(case.outcome("example.com/a", "v1.0.0"), "allowed");
}

#[test]
fn an_exception_covers_one_version_and_expires_on_the_second() {
    let case = Case::blocking(Pypi, &named("*")).exception("Acme_Lib", "1.0", &json!({}));
    let lifted = case.decide("acme.lib", "1.0.0");
    assert_eq!(
        lifted.exception_id,
        case.configuration.exceptions.iter().next().map(|it| it.id)
    );
    assert_eq!(lifted.valid_until, Some(start() + TimeDelta::hours(1)));
    assert_eq!(case.outcome("acme-lib", "1.0.1"), "blocked by p");
    assert_eq!(case.outcome("acmelib", "1.0.0"), "blocked by p");
    let case = case.later(TimeDelta::seconds(3599));
    assert_eq!(case.outcome("acme-lib", "1.0"), "allowed");
    assert_eq!(
        case.later(TimeDelta::seconds(1)).outcome("acme-lib", "1.0"),
        "blocked by p"
    );
}

#[test]
fn an_exception_lifts_only_the_policies_and_repositories_that_it_names() {
    let case = Case::blocking(Npm, &named("*")).policy("q", "BLOCK", &named("*"), &json!({}));
    let first = case.configuration.policies[0].id;
    let case = case
        .exception("a", "*", &json!({"policyIds": [first]}))
        .exception("b", "*", &json!({"repositoryIds": [Uuid::new_v4()]}));
    assert_eq!(case.outcome("a", "1.0.0"), "blocked by q");
    assert_eq!(case.outcome("b", "1.0.0"), "blocked by p");
}

#[test]
fn missing_data_is_not_clean_data() {
    let critical = json!({"cvssMin": 9});
    let never_loaded = Case::blocking(Npm, &critical);
    assert_eq!(never_loaded.outcome("a", "1.0.0"), "unknown to p");

    let stale = never_loaded
        .osv([flaw("X-1", "a", "2.0.0").scored(9.8)])
        .later(TimeDelta::days(1));
    assert_eq!(stale.outcome("a", "2.0.0"), "unknown to p");
    assert_eq!(stale.outcome("a", "1.0.0"), "blocked by p");

    let lenient = Case::new(Npm).policy("p", "BLOCK", &critical, &json!({"onUnknown": "allow"}));
    assert_eq!(lenient.outcome("a", "1.0.0"), "allowed");
    assert!(lenient.decide("a", "1.0.0").reasons()[0].contains("has never loaded"));
}

#[test]
fn missing_data_matters_only_where_it_could_change_the_outcome() {
    let (critical, none) = (json!({"cvssMin": 9}), json!({}));
    let then_b = |decision| {
        Case::new(Npm)
            .policy("p", decision, &critical, &none)
            .policy("q", "BLOCK", &named("b"), &none)
    };
    assert_eq!(then_b("BLOCK").outcome("b", "1.0.0"), "blocked by q");
    assert_eq!(then_b("WARN").outcome("a", "1.0.0"), "allowed");
    assert_eq!(then_b("ALLOW").outcome("a", "1.0.0"), "allowed");
    assert_eq!(then_b("ALLOW").outcome("b", "1.0.0"), "unknown to p");
}
