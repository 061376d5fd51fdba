//! An alert as a team's lead sees it: only with the downloads that were made as a member.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use gateway_model::Version;
use sqlx::{AssertSqlSafe, FromRow};
use uuid::Uuid;

use super::{
    Coverage, Exposure, ExposureAlert, ExposureFinding, ExposureRow, MAX_ACTORS_LISTED,
    MAX_CONSUMERS_LISTED,
};
use crate::{
    DownloadScope, Result, Transaction,
    ledger::{GOT_PACKAGE, index_of},
};

/// One consumer's downloads of one version.
#[derive(FromRow)]
struct Member {
    ecosystem: String,
    /// These three are missing in the rows of release 0.1.0, whose alerts have one package.
    package: Option<String>,
    advisory: Option<String>,
    summary: Option<String>,
    version: String,
    consumer_id: i64,
    actor: String,
    count: i64,
    first_at: DateTime<Utc>,
    last_at: DateTime<Utc>,
}

impl ExposureFinding {
    /// Leaves only the packages and versions of `members`, who come latest first. The incident
    /// goes too: its name may tell what others were served.
    fn narrow_subject(&mut self, members: &[Member]) {
        (self.incident_id, self.incident_name) = (None, None);
        let Some(latest) = members.first() else {
            return;
        };
        self.ecosystem = latest.ecosystem.parse().unwrap_or(self.ecosystem);
        for (field, value) in [
            (&mut self.package_name, &latest.package),
            (&mut self.advisory, &latest.advisory),
            (&mut self.summary, &latest.summary),
        ] {
            if let Some(value) = value {
                field.clone_from(value);
            }
        }
        let is_latest =
            |it: &&Member| (&it.ecosystem, &it.package) == (&latest.ecosystem, &latest.package);
        let versions = members.iter().filter(is_latest);
        let versions = versions.flat_map(|it| Version::parse(self.ecosystem, &it.version));
        let versions: BTreeSet<_> = versions.collect();
        self.versions = versions.iter().map(Version::to_string).collect();
        let packages: BTreeSet<_> = members
            .iter()
            .map(|it| (&it.ecosystem, &it.package))
            .collect();
        self.other_packages = packages.len() - 1;
    }
}

impl Transaction {
    /// `rows` are those that the alert is about.
    pub(super) async fn add_alert_members(
        &mut self,
        alert_id: Uuid,
        coverage: &Coverage,
        rows: &[ExposureRow],
    ) -> Result<()> {
        self.keep_to_indexes().await?;
        let (releases, consumers) = coverage.ids_of(rows);
        let statement = format!(
            "INSERT INTO exposure_alert_members
             SELECT $1, wanted.version, consumer_id, actor, ecosystem, remote, team_ids,
                    found.count, first_at, last_at, wanted.package, wanted.advisory, wanted.summary
             FROM unnest($2::bigint[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[])
                 AS wanted (id, package, version, advisory, summary, spared)
             JOIN exposure_watches AS watch ON watch.release_id = wanted.id AND threat = $8
             CROSS JOIN LATERAL (
                 SELECT consumer_id, facet_id, sum(count) AS count,
                        min(first_at) AS first_at, max(at) AS last_at
                 FROM ledger_downloads
                 WHERE release_id = wanted.id AND {GOT_PACKAGE}
                   AND (first_at > watch.served_until) IS NOT TRUE
                 GROUP BY consumer_id, facet_id
             ) found
             JOIN ledger_facets AS facet ON facet.id = facet_id
             WHERE EXISTS (SELECT FROM teams) AND team_ids IS NOT NULL
               AND (remote = ANY(string_to_array(wanted.spared, ' '))) IS NOT TRUE
               AND (wanted.id, consumer_id) IN (SELECT * FROM unnest($9::bigint[], $10::bigint[]))"
        );
        sqlx::query(AssertSqlSafe(statement))
            .bind(alert_id)
            .bind(coverage.release_ids())
            .bind(coverage.column(|it| it.release.name.to_string()))
            .bind(coverage.column(|it| it.release.version.to_string()))
            .bind(coverage.column(|it| it.advisory.clone()))
            .bind(coverage.column(|it| it.summary.clone()))
            .bind(coverage.column(|it| it.wanted().spared_remotes))
            .bind(coverage.threat())
            .bind(releases)
            .bind(consumers)
            .execute(self.sql())
            .await?;
        Ok(())
    }

    /// Takes out all that is about downloads outside `scope`. That includes the note, which is
    /// about the whole alert.
    pub(super) async fn narrow_alert(
        &mut self,
        alert: &mut ExposureAlert,
        scope: &DownloadScope,
    ) -> Result<()> {
        let query = format!(
            "SELECT ecosystem, package, min(advisory) AS advisory, min(summary) AS summary, version,
                    consumer_id, min(actor) AS actor, sum(count)::bigint AS count,
                    min(first_at) AS first_at, max(last_at) AS last_at
             FROM exposure_alert_members WHERE alert_id = $1 AND {}
             GROUP BY ecosystem, package, version, consumer_id
             ORDER BY max(last_at) DESC, consumer_id, version",
            DownloadScope::condition(Some(scope))
        );
        let query = sqlx::query_as(AssertSqlSafe(query)).bind(alert.id);
        let mut members: Vec<Member> = query.fetch_all(self.sql()).await?;

        alert.note = None;
        let finding = &mut alert.finding;
        finding.narrow_subject(&members);
        let actors: BTreeSet<_> = members.iter().map(|it| &it.actor).collect();
        let listed = actors.into_iter().take(MAX_ACTORS_LISTED.into());
        finding.actors = listed.cloned().collect();
        finding.consumers_total = members.len();

        members.truncate(MAX_CONSUMERS_LISTED);
        let latest = members.iter().map(|it| (it.last_at, it.consumer_id));
        let latest = latest.collect();
        let mut builds = HashMap::new();
        for consumer in self.consumers(latest).await? {
            let metadata = consumer.metadata.map(|json| json.0);
            builds.insert(index_of(consumer.place), (consumer.token_name, metadata));
        }
        let exposure = |(index, member): (usize, Member)| {
            // Only the ledger names the build, and it may have dropped that week.
            let (token_name, metadata) = builds.remove(&index).unwrap_or_default();
            Exposure {
                ecosystem: member.ecosystem.parse().unwrap_or(finding.ecosystem),
                package_name: (member.package).unwrap_or_else(|| finding.package_name.clone()),
                version: member.version,
                actor: member.actor,
                token_name,
                metadata,
                count: member.count,
                first_at: member.first_at,
                last_at: member.last_at,
            }
        };
        finding.consumers = members.into_iter().enumerate().map(exposure).collect();
        Ok(())
    }
}
