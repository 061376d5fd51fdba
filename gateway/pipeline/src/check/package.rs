//! Package check: the standing of some versions of one package, and one to recommend.

use std::{ops::Range, sync::Arc};

use chrono::{DateTime, Utc};
use futures::future::join_all;
use gateway_model::{
    Ecosystem, FactKind, HeldFix, KnownVulnerability, Monitored, PackageName, ReleaseType, Version,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::standing::{self, BlockedFile, Standing, VersionStatus, first_allowed};
use crate::{
    candidate::Candidate,
    context::Context,
    denial::Denial,
    judge::Judge,
    resolve::{self, Search},
};

/// How many versions may cost a request each in the search for one to recommend.
const MOST_LOOKUPS: usize = 50;

/// Which versions to report on.
pub enum Selection {
    Named(Vec<Version>),
    /// Positions among all versions, newest first.
    Window(Range<usize>),
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackageReport {
    ecosystem: Ecosystem,
    package: String,
    repository: String,
    /// The newest allowed stable version, whichever versions were asked about.
    recommended: Option<Recommendation>,
    versions: Vec<VersionReport>,
    /// How many versions the repository lists.
    total: usize,
    /// Why it lists none, where that is so.
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Recommendation {
    version: String,
    /// Null when none is declared; absent when it could not be loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    #[expect(clippy::option_option, reason = "null and absent differ in the answer")]
    license: Option<Option<Arc<str>>>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct VersionReport {
    version: String,
    status: VersionStatus,
    /// The check that decided or warned, if one did.
    policy_name: Option<Arc<str>>,
    /// Null unless that check is a policy. A waiver lifts only a policy's block.
    policy_id: Option<Uuid>,
    reasons: Vec<String>,
    /// The first ten.
    blocked_files: Vec<BlockedFile>,
    /// What policies in monitor mode would do.
    monitored: Vec<Monitored>,
    release_type: ReleaseType,
    published_at: Option<DateTime<Utc>>,
    /// Null when none is declared; absent where the registry's list of versions does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    #[expect(clippy::option_option, reason = "null and absent differ in the answer")]
    license: Option<Option<Arc<str>>>,
    /// The worst first.
    vulnerabilities: Vec<KnownVulnerability>,
    /// Set when it is blocked for a vulnerability whose fix is in a cooldown, or is that fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    held_fix: Option<HeldFix>,
    /// Set when an exception lifts a policy from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    exception: Option<AppliedException>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AppliedException {
    id: Uuid,
    expires_at: DateTime<Utc>,
}

pub(crate) async fn package(
    context: &Context,
    name: &PackageName,
    selection: Selection,
) -> Result<PackageReport, Denial> {
    let search = resolve::search(context, name).await;
    let notice = standing::why_unlisted(context, name, &search);
    // Versions that are named can still be judged without the registry.
    let mut listed = match (&search, &selection) {
        (Ok(Search::Found(holders)), _) => holders.candidates(name),
        (Ok(Search::Forbidden(finding)), _) => {
            return Err(Denial::Blocked(context.explain(name, None, finding)));
        }
        (Ok(Search::Absent), Selection::Window(_)) => {
            return Err(context.endpoint.not_found(format!("package {name}")));
        }
        (Err(error), Selection::Window(_)) => return Err(error.clone().into()),
        _ => Vec::new(),
    };
    listed.reverse();
    let versions = match selection {
        Selection::Window(window) => {
            let shown = listed.iter().take(window.end).skip(window.start);
            let reports: Vec<_> = shown
                .map(|&candidate| report(context, candidate, &listed))
                .collect();
            join_all(reports).await
        }
        Selection::Named(versions) => {
            let report = |version| report_named(context, name, version, &listed, notice.as_deref());
            join_all(versions.iter().map(report).collect::<Vec<_>>()).await
        }
    };
    Ok(PackageReport {
        ecosystem: name.ecosystem(),
        package: name.to_string(),
        repository: context.endpoint.key.to_string(),
        recommended: recommend(Judge::new(context), &listed).await,
        versions,
        total: listed.len(),
        notice,
    })
}

async fn recommend(judge: Judge<'_>, newest_first: &[Candidate<'_>]) -> Option<Recommendation> {
    let mut stable = newest_first.to_vec();
    stable.retain(|candidate| candidate.version.release_type() == ReleaseType::Stable);
    let candidate = first_allowed(judge, &stable, MOST_LOOKUPS).await?;
    let facts = judge.facts(candidate, FactKind::License).await;
    Some(Recommendation {
        version: candidate.version.to_string(),
        license: facts.license.known().cloned(),
    })
}

async fn report(
    context: &Context,
    candidate: Candidate<'_>,
    listed: &[Candidate<'_>],
) -> VersionReport {
    let judge = Judge::new(context);
    let mut standing = Standing::of_listed(judge, candidate).await;
    standing.note_held_fix(context, candidate, listed).await;
    let facts = judge.facts(candidate, FactKind::PublishTime).await;
    VersionReport {
        published_at: facts.published_at.known().copied(),
        license: facts.license.known().cloned(),
        ..describe(context, candidate.name, candidate.version, standing)
    }
}

async fn report_named(
    context: &Context,
    name: &PackageName,
    version: &Version,
    listed: &[Candidate<'_>],
    notice: Option<&str>,
) -> VersionReport {
    if let Some(&candidate) = listed.iter().find(|candidate| candidate.version == version) {
        // Judged as the registry spells it, and answered as it was asked.
        return VersionReport {
            version: version.to_string(),
            ..report(context, candidate, listed).await
        };
    }
    let candidate = standing::unlisted_candidate(context, name, version).await;
    let mut standing = Standing::of_unlisted(Judge::new(context), candidate, notice).await;
    if let Some(candidate) = candidate {
        standing.note_held_fix(context, candidate, listed).await;
    }
    describe(context, name, version, standing)
}

fn describe(
    context: &Context,
    name: &PackageName,
    version: &Version,
    standing: Standing,
) -> VersionReport {
    let (decision, threats) = (standing.decision, &context.table.threats);
    let exception = decision.exception_id.and_then(|id| {
        let mut exceptions = context.table.rulebook.exceptions().naming(name);
        let expires_at = exceptions.find(|it| it.id == id)?.expires_at;
        Some(AppliedException { id, expires_at })
    });
    VersionReport {
        version: version.to_string(),
        status: standing.status,
        policy_name: decision.cause().map(|cause| Arc::clone(&cause.policy_name)),
        policy_id: decision.cause().and_then(|cause| cause.policy_id),
        reasons: standing.reasons,
        blocked_files: standing.blocked_files,
        monitored: decision.monitored,
        release_type: version.release_type(),
        published_at: None,
        license: None,
        vulnerabilities: threats.vulnerabilities(name, version),
        held_fix: standing.held_fix,
        exception,
    }
}
