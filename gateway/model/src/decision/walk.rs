//! Trying policies in order until one decides.

use super::{
    Decision, Finding, Knowledge, Subject, Trial, Verdict,
    case::Case,
    compiled::{CompiledException, CompiledPolicy},
};
use crate::{Action, Guard, Mode, Monitored, OnUnknown};

pub(super) fn policies<'a>(
    policies: impl Iterator<Item = &'a CompiledPolicy>,
    exceptions: &[&CompiledException],
    subject: Subject<'_>,
    knowledge: Knowledge<'_>,
) -> Decision {
    let case = Case::new(subject, knowledge);
    let mut decision = Decision::default();
    let mut doubts = Doubts::default();
    for policy in policies {
        if let Some(exception) = exceptions.iter().find(|exception| exception.lifts(policy)) {
            decision.revisit_at(exception.expires_at);
            // Tried on the side, so that a lifted policy never makes us fetch a fact.
            let trial = policy.matcher.evaluate(&case, &mut Decision::default());
            if policy.mode == Mode::Enforce && trial != Trial::NoMatch {
                decision.exception_id.get_or_insert(exception.id);
            }
            continue;
        }
        match (policy.matcher.evaluate(&case, &mut decision), policy.mode) {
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
                    Action::Warn => decision.warnings.push(finding),
                    Action::Allow => return doubts.allow(decision, Some(finding)),
                    Action::Block => return doubts.block(decision, finding),
                }
            }
            (Trial::Unknown(gap), Mode::Enforce) => {
                if decision.needed.is_none() && !decision.wanted.is_empty() {
                    let mut alone = Decision::default();
                    policy.matcher.evaluate(&case, &mut alone);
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
    doubts.allow(decision, None)
}

/// Policies that could not be tried. They matter only if they might have decided the other way.
#[derive(Default)]
struct Doubts {
    might_allow: Vec<Finding>,
    /// Only the first is ever named.
    might_block: Option<Finding>,
}

impl Doubts {
    fn allow(self, mut decision: Decision, by: Option<Finding>) -> Decision {
        decision.skipped.extend(self.might_allow);
        decision.verdict = self
            .might_block
            .map_or(Verdict::Allowed(by), Verdict::Unknown);
        decision
    }

    fn block(self, mut decision: Decision, by: Finding) -> Decision {
        let doubt = self.might_allow.into_iter().next();
        decision.verdict = doubt.map_or(Verdict::Blocked(by), Verdict::Unknown);
        decision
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
