//! Exceptions for projects, service accounts and people.

use std::collections::BTreeMap;

use super::*;
use crate::{Caller, Ecosystem::Npm};

const BUILDER: Uuid = Uuid::from_u128(21);
const STRANGER: Uuid = Uuid::from_u128(22);
const RED: Uuid = Uuid::from_u128(23);

fn build(account: Uuid, project: Option<&str>) -> Caller {
    let metadata = |it: &str| BTreeMap::from([(Caller::PROJECT_KEY.into(), it.into())]).into();
    Caller {
        service_account_id: Some(account),
        metadata: project.map(metadata),
        teams: vec![RED].into(),
        ..Caller::default()
    }
}

#[test]
fn a_caller_must_meet_every_limit_of_an_exception() {
    let member = Caller {
        teams: vec![RED].into(),
        ..Caller::default()
    };
    let callers = [
        ("shop", build(BUILDER, Some("acme/shop"))),
        ("new", build(BUILDER, Some("acme/shop2"))),
        ("nameless", build(BUILDER, None)),
        ("impostor", build(STRANGER, Some("acme/shop"))),
        ("member", member),
        ("outsider", Caller::default()),
    ];
    let projects = ["acme/web", "acme/shop", "acme/shop"];
    for (limits, expected) in [
        (json!({"projects": projects}), "shop impostor"),
        (json!({"serviceAccountIds": [BUILDER]}), "shop new nameless"),
        (
            json!({"projects": projects, "serviceAccountIds": [BUILDER]}),
            "shop",
        ),
        (json!({"projects": projects, "teamIds": [STRANGER]}), ""),
        (json!({"teamIds": [RED], "peopleOnly": true}), "member"),
        (json!({"peopleOnly": true}), "member outsider"),
    ] {
        for version in ["1.0.0", "*"] {
            let mut case = Case::blocking(Npm, &named("*")).exception("a", version, &limits);
            assert_eq!(case.configuration.exceptions.iter().count(), 1);
            let (mut served, mut audiences) = (Vec::new(), [Vec::new(), Vec::new()]);
            for (name, caller) in &callers {
                case.caller = caller.clone();
                assert_eq!(case.outcome("b", "1.0.0"), "blocked by p");
                let is_served = case.outcome("a", "1.0.0") == "allowed";
                served.extend(is_served.then_some(*name));
                audiences[usize::from(is_served)].push(case.ask("a", "1.0.0", |rules, it, _| {
                    rules.audience_for(it.caller, it.name)
                }));
            }
            assert_eq!(served.join(" "), expected, "{limits}");
            assert!(audiences[0].iter().all(|it| !audiences[1].contains(it)));
        }
    }
}

#[test]
fn an_edit_changes_only_its_own_copy() {
    let mut case = Case::blocking(Npm, &named("*"))
        .exception("a", "1.0.0", &json!({"teamIds": [RED]}))
        .exception(
            "a",
            "2.0.0",
            &json!({"projects": ["acme/shop", "acme/web"]}),
        );
    case.caller = build(BUILDER, Some("acme/web"));
    let before = case.clone();
    let dropped = case.decide("a", "2.0.0").exception_id;
    let exceptions = &mut case.configuration.exceptions;
    *exceptions = exceptions.edit(|id| Some(id) == dropped).finish();

    assert!(!exceptions.has_caller_exceptions());
    assert_eq!(case.outcome("a", "1.0.0"), "allowed");
    assert_eq!(case.outcome("a", "2.0.0"), "blocked by p");
    assert_eq!(before.outcome("a", "2.0.0"), "allowed");
}
