//! A version that is blocked for a vulnerability, while its fix is still in a cooldown.
//!
//! This only explains, and changes no decision: whoever hijacks a package can publish an advisory
//! against its earlier versions too.

use gateway_model::{Decision, Evidence, HeldFix, Mode, PackageName, Rule, Verdict};
use tokio::time::timeout;

use crate::{
    candidate::Candidate,
    context::Context,
    fallback::LISTING_WAIT,
    forecast,
    judge::Judge,
    resolve::{self, Search},
};

/// How many versions are judged from the listing, and how many of them may cost a request.
const MOST_JUDGED: usize = 1000;
const MOST_LOOKUPS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Obstacle {
    Vulnerability,
    Cooldown,
    Other,
}

/// For a refused download. The refusal goes without this rather than wait long for a registry.
pub(crate) async fn of_download(
    context: &Context,
    blocked: Candidate<'_>,
    decision: &Decision,
) -> Option<HeldFix> {
    if !may_have_one(context, blocked.name, decision) {
        return None;
    }
    let finding = async {
        let Ok(Search::Found(holders)) = resolve::search(context, blocked.name).await else {
            return None;
        };
        find(
            context,
            blocked,
            decision,
            &holders.candidates(blocked.name),
        )
        .await
    };
    timeout(LISTING_WAIT, finding).await.ok()?
}

/// `blocked` may be either of the two versions, since a range lands on the newer one.
pub(crate) async fn find(
    context: &Context,
    blocked: Candidate<'_>,
    decision: &Decision,
    listed: &[Candidate<'_>],
) -> Option<HeldFix> {
    if !may_have_one(context, blocked.name, decision) {
        return None;
    }
    let is_vulnerable = obstacle(context, decision) == Some(Obstacle::Vulnerability);
    let mut others = listed.to_vec();
    others.retain(|it| {
        it.can_replace(blocked.version) && (it.version > blocked.version) == is_vulnerable
    });
    others.sort_by_key(|it| it.version);
    if !is_vulnerable {
        others.reverse();
    }
    others.truncate(MOST_JUDGED);

    let (judge, mut lookups) = (Judge::new(context), MOST_LOOKUPS);
    for other in others {
        tokio::task::coop::consume_budget().await;
        let (other, _) = judge.by_build(other);
        let mut theirs = judge.as_listed(other);
        if theirs.needed.is_some() && !matches!(theirs.verdict, Verdict::Blocked(_)) {
            lookups = lookups.checked_sub(1)?;
            theirs = judge.enforce(other, &mut Evidence::default()).await;
        }
        // A version that is allowed is a way out, so there is nothing to explain.
        match (obstacle(context, &theirs)?, is_vulnerable) {
            (Obstacle::Cooldown, true) => {
                lookups = lookups.checked_sub(1)?;
                if let Some(found) = confirm(context, blocked, other, theirs).await {
                    return Some(found);
                }
            }
            (Obstacle::Vulnerability, false) => {
                return confirm(context, other, blocked, decision.clone()).await;
            }
            _ => {}
        }
    }
    None
}

/// Rules out most blocks without a look at the package's other versions.
fn may_have_one(context: &Context, name: &PackageName, decision: &Decision) -> bool {
    let counterpart = match obstacle(context, decision) {
        Some(Obstacle::Vulnerability) => Rule::is_cooldown,
        Some(Obstacle::Cooldown) => Rule::reads_advisories,
        Some(Obstacle::Other) | None => return false,
    };
    let policies = context.table.rulebook.configuration().policies.iter();
    context.table.threats.has_advisories(name)
        && (policies.map(|it| &it.spec))
            .any(|it| it.enabled && it.mode == Mode::Enforce && counterpart(&it.conditions))
}

/// `None` for a version that is allowed.
fn obstacle(context: &Context, decision: &Decision) -> Option<Obstacle> {
    let policy_id = match &decision.verdict {
        Verdict::Allowed(_) => return None,
        Verdict::Unknown(_) => None,
        Verdict::Blocked(finding) => finding.policy_id,
    };
    let mut policies = context.table.rulebook.configuration().policies.iter();
    Some(match policies.find(|it| Some(it.id) == policy_id) {
        Some(policy) if policy.spec.conditions.reads_advisories() => Obstacle::Vulnerability,
        Some(policy) if policy.spec.conditions.is_cooldown() => Obstacle::Cooldown,
        _ => Obstacle::Other,
    })
}

/// Whether `fix`, which `decision` holds back, fixes something and only has to wait.
async fn confirm(
    context: &Context,
    vulnerable: Candidate<'_>,
    fix: Candidate<'_>,
    mut decision: Decision,
) -> Option<HeldFix> {
    let fixes = fixed_between(context, vulnerable, fix);
    if fixes.is_empty() {
        return None;
    }
    let allowed_at = forecast::allowed_at(context, fix, &decision).await?;
    // Several cooldowns may hold it, and one request has to name them all.
    let (mut policy_ids, mut policy_names) = (Vec::new(), Vec::new());
    while let Verdict::Blocked(finding) = decision.verdict {
        policy_ids.push(finding.policy_id?);
        policy_names.push(finding.policy_name);
        let judge = Judge::new(context).without(&policy_ids);
        decision = judge.enforce(fix, &mut Evidence::default()).await;
    }
    Some(HeldFix {
        version: fix.version.clone(),
        vulnerable_version: vulnerable.version.clone(),
        fixes,
        allowed_at,
        policy_ids,
        policy_names,
    })
}

fn fixed_between(context: &Context, old: Candidate<'_>, new: Candidate<'_>) -> Vec<String> {
    let threats = &context.table.threats;
    let remains = |id: &str| {
        let mut advisories = threats.advisories(new.name, new.version);
        advisories.any(|it| it.names().any(|name| name == id))
    };
    let known = threats.vulnerabilities(old.name, old.version);
    let fixed = known.iter().filter(|it| !remains(&it.id));
    fixed.map(|it| it.common_name().to_owned()).collect()
}
