//! What holds for any set of policies.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::{Ecosystem::Npm, Fact};

#[derive(Debug, Clone)]
struct Draft {
    decision: &'static str,
    conditions: Value,
    priority: u8,
    on_unknown: &'static str,
}

fn draft() -> impl Strategy<Value = Draft> {
    let rules = vec![
        named("a"),
        named("*"),
        json!({"packages": [{"name": "b", "versions": "<2"}, {"name": "a", "versions": "2.0.0"}]}),
        json!({"cvssMin": 7}),
        json!({"knownExploited": true}),
        json!({"youngerThan": "3d"}),
        json!({"allOf": [named("b"), {"youngerThan": "3d"}]}),
    ];
    let decisions = select(vec!["BLOCK", "ALLOW", "WARN"]);
    (
        decisions,
        select(rules),
        0..4_u8,
        select(vec!["block", "allow"]),
    )
        .prop_map(|(decision, conditions, priority, on_unknown)| Draft {
            decision,
            conditions,
            priority,
            on_unknown,
        })
}

fn with(mut case: Case, drafts: &[Draft], mode: &str) -> Case {
    for (number, draft) in drafts.iter().enumerate() {
        let fields =
            json!({"priority": draft.priority, "onUnknown": draft.on_unknown, "mode": mode});
        case = case.policy(
            &format!("{mode} {number}"),
            draft.decision,
            &draft.conditions,
            &fields,
        );
    }
    case
}

fn case(drafts: &[Draft]) -> Case {
    with(
        Case::new(Npm).osv([flaw("X-1", "a", "2.0.0").scored(8.0)]),
        drafts,
        "enforce",
    )
}

impl std::fmt::Debug for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.configuration.fmt(f)
    }
}

const TEAMS: [Uuid; 3] = [
    Uuid::from_u128(11),
    Uuid::from_u128(12),
    Uuid::from_u128(13),
];

fn some_teams(least: usize) -> impl Strategy<Value = Vec<Uuid>> {
    prop::sample::subsequence(TEAMS.to_vec(), least..=2)
}

/// Company policies, policies of every kind that follows teams, and perhaps a team's exception.
fn case_with_teams() -> impl Strategy<Value = Case> {
    let followed = (
        draft(),
        some_teams(1),
        0..3,
        select(vec!["enforce", "enforce", "monitor"]),
    );
    let parts = (
        prop::collection::vec(draft(), 0..4),
        prop::collection::vec(followed, 1..5),
        prop::option::of(some_teams(1)),
    );
    parts.prop_map(|(company, followed, excepted)| {
        let mut case = case(&company);
        for (number, (draft, teams, kind, mode)) in followed.into_iter().enumerate() {
            let mut fields = match kind {
                0 => json!({"teamIds": teams}),
                1 => json!({"alsoTeamIds": teams, "repositoryIds": [REMOTE]}),
                _ => json!({"alsoTeamIds": teams, "repositoryIds": [Uuid::max()]}),
            };
            fields["priority"] = draft.priority.into();
            fields["onUnknown"] = draft.on_unknown.into();
            fields["mode"] = mode.into();
            let decision = draft.decision.replace("ALLOW", "BLOCK");
            case = case.policy(
                &format!("team {number}"),
                &decision,
                &draft.conditions,
                &fields,
            );
        }
        match excepted {
            Some(teams) => case.exception("b", "1.0.0", &json!({"teamIds": teams})),
            None => case,
        }
    })
}

const RELEASES: [(&str, &str); 4] = [
    ("a", "1.0.0"),
    ("a", "2.0.0"),
    ("b", "1.0.0"),
    ("b", "2.0.0"),
];

fn is_served(case: &Case, name: &str, version: &str) -> bool {
    matches!(case.decide(name, version).verdict, Verdict::Allowed(_))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn monitor_policies_change_no_outcome(
        enforced in prop::collection::vec(draft(), 0..5),
        monitored in prop::collection::vec(draft(), 1..4),
    ) {
        let plain = case(&enforced);
        let watched = with(plain.clone(), &monitored, "monitor");
        for (name, version) in RELEASES {
            let (plain, watched) = (plain.decide(name, version), watched.decide(name, version));
            prop_assert_eq!(plain.reasons(), watched.reasons());
            prop_assert_eq!(plain.verdict, watched.verdict);
        }
    }

    #[test]
    fn joining_a_team_loosens_only_by_its_exceptions(mut case in case_with_teams(), teams in some_teams(0)) {
        case.configuration.exceptions = crate::Exceptions::default();
        for (name, version) in RELEASES {
            let in_all = is_served(&case.by(&TEAMS), name, version);
            let in_some = is_served(&case.by(&teams), name, version);
            prop_assert!(!in_all || in_some);
            prop_assert!(!in_some || is_served(&case, name, version));
        }
    }

    #[test]
    fn teams_without_an_effect_get_the_decision_of_no_team(case in case_with_teams(), teams in some_teams(1)) {
        for (name, version) in RELEASES {
            let has_effect = case.ask(name, version, |rulebook, subject, knowledge| {
                let effect = |&team| rulebook.effect_of(team, subject, knowledge);
                teams.iter().map(effect).any(|it| it == TeamEffect::Possible)
            });
            let timeless = |case: &Case| Decision { valid_until: None, ..case.decide(name, version) };
            prop_assert!(has_effect || timeless(&case.by(&teams)) == timeless(&case));
        }
    }

    #[test]
    fn one_audience_gets_one_decision(case in case_with_teams(), a in some_teams(0), b in some_teams(0)) {
        let (a, b) = (case.by(&a), case.by(&b));
        for (name, version) in RELEASES {
            let audience = |case: &Case| {
                case.ask(name, version, |rulebook, it, _| rulebook.audience_for(it.caller, it.name))
            };
            prop_assert!(audience(&a) != audience(&b) || a.decide(name, version) == b.decide(name, version));
        }
    }

    #[test]
    fn the_order_of_storage_does_not_matter(drafts in prop::collection::vec(draft(), 0..6)) {
        let forward = case(&drafts);
        let mut backward = forward.clone();
        backward.configuration.policies.reverse();
        for (name, version) in RELEASES {
            prop_assert_eq!(forward.decide(name, version), backward.decide(name, version));
        }
    }

    #[test]
    fn an_exception_frees_its_version_and_touches_no_other(drafts in prop::collection::vec(draft(), 0..6)) {
        let plain = case(&drafts);
        let excepted = plain.clone().exception("a", "1.0.0", &json!({}));
        prop_assert!(is_served(&excepted, "a", "1.0.0"));
        for (name, version) in &RELEASES[1..] {
            prop_assert_eq!(plain.decide(name, version), excepted.decide(name, version));
        }
    }

    #[test]
    fn a_verdict_reached_without_a_fact_stands_whatever_the_fact(
        mut drafts in prop::collection::vec(draft(), 0..6),
        age in 0..6_i64,
    ) {
        for draft in &mut drafts {
            draft.on_unknown = "block";
        }
        let blind = case(&drafts);
        let mut informed = blind.clone();
        informed.evidence.itself.published_at = Fact::Known(start() - TimeDelta::days(age));
        for (name, version) in RELEASES {
            if !matches!(blind.decide(name, version).verdict, Verdict::Unknown(_)) {
                prop_assert_eq!(is_served(&blind, name, version), is_served(&informed, name, version));
            }
        }
    }
}
