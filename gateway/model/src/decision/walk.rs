//! Trying policies in order until one decides.

use std::mem;

use super::{Decision, Finding, Trial, Verdict, case::Case, compiled::CompiledPolicy};
use crate::{Action, ExceptionEntry, Guard, Mode, Monitored, OnUnknown};

/// Tries a team's `policies` after the company's, whose verdict is in `decision`. They can only
/// tighten it.
pub(super) fn tighten<'a>(
    policies: impl Iterator<Item = &'a CompiledPolicy>,
    exceptions: &[&ExceptionEntry],
    case: &Case<'_>,
    decision: &mut Decision,
) {
    let company = mem::take(&mut decision.verdict);
    self::policies(policies, exceptions, case, decision);
    match (&decision.verdict, &company) {
        (Verdict::Blocked(_), _) => {
            // No policy that was passed over could have lifted this block.
            decision.skipped.clear();
            decision.is_teams_own = true;
        }
        (Verdict::Unknown(_), Verdict::Allowed(_)) => {}
        _ => decision.verdict = company,
    }
}

/// Puts the verdict in `decision`. Returns the position of the policy that decided, if one did.
pub(super) fn policies<'a>(
    policies: impl Iterator<Item = &'a CompiledPolicy>,
    exceptions: &[&ExceptionEntry],
    case: &Case<'_>,
    decision: &mut Decision,
) -> Option<usize> {
    let mut doubts = Doubts::default();
    for policy in policies {
        if let Some(exception) = exceptions.iter().find(|it| policy.is_lifted_by(it)) {
            decision.revisit_at(exception.expires_at);
            // Tried on the side, so that a lifted policy never makes us fetch a fact.
            let trial = policy.matcher.evaluate(case, &mut Decision::default());
            if policy.mode == Mode::Enforce && trial != Trial::NoMatch {
                decision.exception_id.get_or_insert(exception.id);
                decision.is_teams_own |= !exception.scope.is_for_everyone();
            }
            continue;
        }
        match (policy.matcher.evaluate(case, decision), policy.mode) {
            (Trial::NoMatch, _) | (Trial::Unknown(_), Mode::Monitor) => {}
            (Trial::Match(reasons), Mode::Monitor) => decision.monitored.push(Monitored {
                policy_id: policy.id,
                policy_name: policy.name.clone(),
                decision: policy.action,
                reasons,
            }),
            (Trial::Match(reasons), Mode::Enforce) => {
                let finding = finding(policy, reasons);
                match policy.action {
                    Action::Warn => {
                        decision.warnings.push(finding);
                        continue;
                    }
                    Action::Allow => doubts.allow(decision, Some(finding)),
                    Action::Block => doubts.block(decision, finding),
                }
                return Some(policy.position);
            }
            (Trial::Unknown(gap), Mode::Enforce) => {
                if decision.needed.is_none() && !decision.wanted.is_empty() {
                    let mut alone = Decision::default();
                    policy.matcher.evaluate(case, &mut alone);
                    decision.needed = alone.wanted.first().copied();
                }
                let finding = || finding(policy, vec![gap.to_string()]);
                match (policy.action, policy.on_unknown) {
                    (Action::Warn, _) | (_, OnUnknown::Allow) => decision.skipped.push(finding()),
                    (Action::Allow, OnUnknown::Block) => doubts.might_allow.push(finding()),
                    (Action::Block, OnUnknown::Block) => {
                        doubts.might_block.get_or_insert_with(finding);
                    }
                }
            }
        }
    }
    doubts.allow(decision, None);
    None
}

/// Policies that could not be tried. They matter only if they might have decided the other way.
#[derive(Default)]
struct Doubts {
    might_allow: Vec<Finding>,
    /// Only the first is ever named.
    might_block: Option<Finding>,
}

impl Doubts {
    fn allow(self, decision: &mut Decision, by: Option<Finding>) {
        decision.skipped.extend(self.might_allow);
        decision.verdict = self
            .might_block
            .map_or(Verdict::Allowed(by), Verdict::Unknown);
    }

    fn block(self, decision: &mut Decision, by: Finding) {
        let doubt = self.might_allow.into_iter().next();
        decision.verdict = doubt.map_or(Verdict::Blocked(by), Verdict::Unknown);
    }
}

fn finding(policy: &CompiledPolicy, reasons: Vec<String>) -> Finding {
    Finding {
        guard: Guard::Policy,
        policy_id: Some(policy.id),
        policy_name: policy.name.clone(),
        reasons,
    }
}
