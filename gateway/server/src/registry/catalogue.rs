//! Judging every version of a package, so that its metadata can steer clients.

use futures::future::join_all;
use gateway_model::{
    BlockedVersions, Decision, FileRole, PackageName, ReleaseType, Verdict, Version,
};
use gateway_protocols::{Catalogue, Listing, Offer, Standing};

use super::{Candidate, Visit, denial::culprit, search::Holders};

// Where a fact costs a request for each version, it is fetched only for the versions on which a
// range is likely to land: from the top of each recent release line down to the first allowed one.
// The others are shown as open, and are judged in full when somebody downloads them.
const LINES_EXAMINED: usize = 6;
const DEPTH_EXAMINED: usize = 10;

impl Visit {
    pub(super) async fn catalogue_of(
        &self,
        name: &PackageName,
        holders: &Holders<'_>,
    ) -> Catalogue {
        let candidates = holders.candidates(name);
        let mut judged: Vec<_> = candidates
            .iter()
            .map(|&it| (it, self.judge_as_listed(it)))
            .collect();
        let lines = judged.chunk_by_mut(|(a, _), (b, _)| line(a.version) == line(b.version));
        join_all(
            lines
                .rev()
                .take(LINES_EXAMINED)
                .map(|line| self.examine(line)),
        )
        .await;

        let releases = Listing::merge(&holders.listings).into_iter();
        let offers = releases
            .zip(judged)
            .map(|((source, release), (_, decision))| Offer {
                source,
                release: release.clone(),
                standing: self.standing(&decision),
                is_undecided: matches!(decision.verdict, Verdict::Unknown(_)),
            });
        Catalogue {
            name: name.clone(),
            address: self.endpoint.address.clone(),
            offers: offers.collect(),
            sources: holders
                .members
                .iter()
                .map(|member| self.upstream(member))
                .collect(),
        }
    }

    async fn examine(&self, line: &mut [(Candidate<'_>, Decision)]) {
        let is_stable =
            |candidate: &Candidate| candidate.version.release_type() == ReleaseType::Stable;
        let mut budget = DEPTH_EXAMINED;
        for (depth, (candidate, decision)) in line.iter_mut().rev().enumerate() {
            if budget > 0 && hangs_on_facts(decision) && (depth == 0 || is_stable(candidate)) {
                *decision = self.judge(*candidate, FileRole::Content).await;
                budget -= 1;
            }
            if is_stable(candidate) && !matches!(decision.verdict, Verdict::Blocked(_)) {
                return;
            }
        }
    }

    /// A version with missing data stays open, so that an install stops at the 503 that names the
    /// gap instead of quietly falling back to something older.
    fn standing(&self, decision: &Decision) -> Standing {
        let Verdict::Blocked(finding) = &decision.verdict else {
            return Standing::Open;
        };
        let text = format!("blocked by {}: {}", culprit(finding), finding.summary());
        let text = text.replace(char::is_control, " ").into();
        match self.endpoint.blocked_versions {
            BlockedVersions::Steer => Standing::Steered(text),
            BlockedVersions::Hide => Standing::Hidden(text),
            BlockedVersions::List => Standing::Listed(text),
        }
    }
}

/// Whether an enforcing policy, not just a monitoring one, lacked a fact that can be fetched.
fn hangs_on_facts(decision: &Decision) -> bool {
    let is_in_doubt =
        matches!(decision.verdict, Verdict::Unknown(_)) || !decision.skipped.is_empty();
    is_in_doubt && !decision.wanted.is_empty()
}

/// What the versions that one caret range covers have in common: `2` of `2.1.0`, `0.3` of `0.3.1`.
fn line(version: &Version) -> &str {
    let text = version.as_str().trim_start_matches('v');
    let skipped = usize::from(text.starts_with("0."));
    text.match_indices('.')
        .nth(skipped)
        .map_or(text, |(end, _)| &text[..end])
}
