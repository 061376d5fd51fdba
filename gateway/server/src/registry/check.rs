//! Package check: what a download of each version would meet, with nothing downloaded or recorded.

use std::{ops::Range, sync::Arc};

use chrono::{DateTime, Utc};
use futures::future::join_all;
use gateway_model::{
    Advisory, Decision, Ecosystem, FactKind, FileRole, Monitored, PackageName, ReleaseType,
    Verdict, Version,
};
use gateway_protocols::UpstreamError;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Candidate, Search, Visit};
use crate::Problem;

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
    /// What policies in monitor mode would do.
    monitored: Vec<Monitored>,
    release_type: ReleaseType,
    published_at: Option<DateTime<Utc>>,
    /// Null when none is declared; absent where the registry's list of versions does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    #[expect(clippy::option_option, reason = "null and absent differ in the answer")]
    license: Option<Option<Arc<str>>>,
    vulnerabilities: Vec<Vulnerability>,
}

#[derive(PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum VersionStatus {
    Allowed,
    Blocked,
    /// Data is missing, or the repository does not list the version.
    Unknown,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Vulnerability {
    id: Arc<str>,
    aliases: Vec<Arc<str>>,
    summary: Arc<str>,
    /// Null when neither it nor an alias has a score.
    cvss: Option<f64>,
    epss: Option<f64>,
    known_exploited: bool,
}

impl Visit {
    pub async fn check(
        &self,
        name: &PackageName,
        selection: Selection,
    ) -> Result<PackageReport, Problem> {
        let search = self.search(name).await;
        let (mut listed, mut notice) = (Vec::new(), None);
        let absent = || format!("Repository {} has no package {name}.", self.endpoint.key);
        // Versions that are named can still be judged without the registry.
        match (&search, &selection) {
            (Ok(Search::Found(holders)), _) => listed = holders.candidates(name),
            (Ok(Search::Reserved(finding)), _) => notice = Some(finding.summary()),
            (Ok(Search::Absent), Selection::Named(_)) => notice = Some(absent()),
            (Ok(Search::Absent), Selection::Window(_)) => return Err(Problem::not_found(absent())),
            (Err(error), Selection::Named(_)) => notice = Some(error.to_string()),
            (Err(error), Selection::Window(_)) => return Err(error.clone().into()),
        }
        listed.reverse();
        let versions = match selection {
            Selection::Window(window) => {
                let shown = listed.iter().take(window.end).skip(window.start);
                join_all(
                    shown
                        .map(|&candidate| self.report(candidate))
                        .collect::<Vec<_>>(),
                )
                .await
            }
            Selection::Named(versions) => {
                let reports = versions
                    .iter()
                    .map(|it| self.report_named(name, it, &listed, notice.as_deref()));
                join_all(reports.collect::<Vec<_>>()).await
            }
        };
        Ok(PackageReport {
            ecosystem: name.ecosystem(),
            package: name.to_string(),
            repository: self.endpoint.key.to_string(),
            recommended: self.recommend(&listed).await,
            versions,
            total: listed.len(),
            notice,
        })
    }

    async fn recommend(&self, newest_first: &[Candidate<'_>]) -> Option<Recommendation> {
        let mut lookups = MOST_LOOKUPS;
        for &candidate in newest_first {
            if candidate.version.release_type() != ReleaseType::Stable {
                continue;
            }
            let mut decision = self.judge_as_listed(candidate);
            if !decision.wanted.is_empty() && !matches!(decision.verdict, Verdict::Blocked(_)) {
                lookups = lookups.checked_sub(1)?;
                decision = self.judge(candidate, FileRole::Content).await;
            }
            if matches!(decision.verdict, Verdict::Allowed(_)) {
                let license = self
                    .facts(candidate, FactKind::License)
                    .await
                    .license
                    .known()
                    .cloned();
                return Some(Recommendation {
                    version: candidate.version.to_string(),
                    license,
                });
            }
        }
        None
    }

    async fn report(&self, candidate: Candidate<'_>) -> VersionReport {
        let decision = self.judge(candidate, FileRole::Content).await;
        let facts = self.facts(candidate, FactKind::PublishTime).await;
        VersionReport {
            published_at: facts.published_at.known().copied(),
            license: facts.license.known().cloned(),
            ..self.describe(candidate.name, candidate.version, decision)
        }
    }

    async fn report_named(
        &self,
        name: &PackageName,
        version: &Version,
        listed: &[Candidate<'_>],
        notice: Option<&str>,
    ) -> VersionReport {
        if let Some(&candidate) = listed.iter().find(|candidate| candidate.version == version) {
            return self
                .report(Candidate {
                    version,
                    ..candidate
                })
                .await;
        }
        let decision = self.judge_unlisted(name, version).await.unwrap_or_default();
        let mut report = self.describe(name, version, decision);
        if report.status != VersionStatus::Blocked {
            report.status = VersionStatus::Unknown;
            report.reasons.insert(
                0,
                notice
                    .unwrap_or("the repository does not list it")
                    .to_owned(),
            );
        }
        report
    }

    /// By the last remote that a download would try.
    async fn judge_unlisted(
        &self,
        name: &PackageName,
        version: &Version,
    ) -> Result<Decision, UpstreamError> {
        let suppliers = self.suppliers(name, version).await?;
        let Some(&member) = suppliers.members().last() else {
            return Ok(Decision::default());
        };
        Ok(self
            .judge(
                Candidate {
                    member,
                    name,
                    version,
                    listing: None,
                },
                FileRole::Content,
            )
            .await)
    }

    fn describe(&self, name: &PackageName, version: &Version, decision: Decision) -> VersionReport {
        VersionReport {
            version: version.to_string(),
            status: match decision.verdict {
                Verdict::Allowed(_) => VersionStatus::Allowed,
                Verdict::Blocked(_) => VersionStatus::Blocked,
                Verdict::Unknown(_) => VersionStatus::Unknown,
            },
            policy_name: decision.cause().map(|cause| Arc::clone(&cause.policy_name)),
            policy_id: decision.cause().and_then(|cause| cause.policy_id),
            reasons: decision.reasons(),
            monitored: decision.monitored,
            release_type: version.release_type(),
            published_at: None,
            license: None,
            vulnerabilities: self
                .threats()
                .advisories(name, version)
                .map(Into::into)
                .collect(),
        }
    }
}

impl From<&Advisory> for Vulnerability {
    fn from(advisory: &Advisory) -> Self {
        Self {
            id: Arc::clone(&advisory.id),
            aliases: advisory.aliases.to_vec(),
            summary: Arc::clone(&advisory.summary),
            cvss: advisory.cvss,
            epss: advisory.epss,
            known_exploited: advisory.known_exploited,
        }
    }
}
