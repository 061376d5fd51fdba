//! Judging every version of a package, so that its metadata can steer clients.

use futures::future::join_all;
use gateway_model::{
    BlockedVersions, Decision, Evidence, PackageName, ReleaseType, Verdict, Version,
};
use gateway_protocols::{Catalogue, Listing, Offer, Standing};

use crate::{context::Context, evidence::Candidate, judge::Judge, resolve::Holders};

// Where a fact costs a request for each version, it is fetched only for the versions on which a
// range is likely to land: from the top of each recent release line down to the first allowed one.
// The others are shown as open, and are judged in full when somebody downloads them.
const LINES_EXAMINED: usize = 6;
const DEPTH_EXAMINED: usize = 10;

pub(crate) async fn catalogue(
    context: &Context,
    name: &PackageName,
    holders: &Holders<'_>,
) -> Catalogue {
    let judge = Judge::new(context);
    let candidates = holders.candidates(name).into_iter();
    let mut judged: Vec<_> = candidates.map(|it| (it, judge.as_listed(it))).collect();
    let lines = judged.chunk_by_mut(|(a, _), (b, _)| line(a.version) == line(b.version));
    let recent = lines.rev().take(LINES_EXAMINED);
    join_all(recent.map(|line| examine(judge, line))).await;

    let releases = Listing::merge(&holders.listings).into_iter();
    let offers = releases
        .zip(judged)
        .map(|((source, release), (_, decision))| Offer {
            source,
            release: release.clone(),
            standing: standing(&decision, context.endpoint.blocked_versions),
            is_undecided: matches!(decision.verdict, Verdict::Unknown(_)),
        });
    Catalogue {
        name: name.clone(),
        address: context.endpoint.address.clone(),
        offers: offers.collect(),
        sources: holders
            .members
            .iter()
            .map(|it| context.upstream(it))
            .collect(),
    }
}

async fn examine(judge: Judge<'_>, line: &mut [(Candidate<'_>, Decision)]) {
    let mut budget = DEPTH_EXAMINED;
    for (depth, (candidate, decision)) in line.iter_mut().rev().enumerate() {
        let is_stable = candidate.version.release_type() == ReleaseType::Stable;
        if budget > 0 && lacks_facts(decision) && (depth == 0 || is_stable) {
            *decision = judge.enforce(*candidate, &mut Evidence::default()).await;
            budget -= 1;
        }
        if is_stable && !matches!(decision.verdict, Verdict::Blocked(_)) {
            return;
        }
    }
}

/// A version with missing data stays open, so that an install stops at the 503 that names the
/// gap instead of quietly falling back to something older.
fn standing(decision: &Decision, blocked_versions: BlockedVersions) -> Standing {
    let Verdict::Blocked(finding) = &decision.verdict else {
        return Standing::Open;
    };
    let text = format!("blocked by {}: {}", finding.source(), finding.summary());
    let text = text.replace(char::is_control, " ").into();
    match blocked_versions {
        BlockedVersions::Steer => Standing::Steered(text),
        BlockedVersions::Hide => Standing::Hidden(text),
        BlockedVersions::List => Standing::Listed(text),
    }
}

/// Whether the outcome is in doubt for want of a fact that can be fetched.
fn lacks_facts(decision: &Decision) -> bool {
    let is_in_doubt =
        matches!(decision.verdict, Verdict::Unknown(_)) || !decision.skipped.is_empty();
    is_in_doubt && decision.needed.is_some()
}

/// What the versions that one caret range covers have in common: `2` of `2.1.0`, `0.3` of `0.3.1`.
fn line(version: &Version) -> &str {
    let text = version.as_str().trim_start_matches('v');
    let skipped = usize::from(text.starts_with("0."));
    text.match_indices('.')
        .nth(skipped)
        .map_or(text, |(end, _)| &text[..end])
}
