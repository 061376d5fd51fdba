//! What was served, without regard to each single download.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use gateway_model::{Ecosystem, RecordedRelease};
use sqlx::{Row, postgres::PgRow};

use super::{
    GOT_PACKAGE,
    catalogue::read_release,
    matching::push_among,
    query::{Query, Search},
};
use crate::{EventFilter, Result, Store, Transaction};

/// One file's downloads from one remote.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServedFile {
    pub release: RecordedRelease,
    pub remote: Option<String>,
    pub file: String,
    /// In hexadecimal. Release 0.1.0 recorded none.
    pub sha256: Option<String>,
    pub downloads: i64,
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
}

impl Store {
    /// The files in the entries that match, without graph descriptors. Those of one release are
    /// next to each other.
    pub async fn served_files(&self, filter: &EventFilter) -> Result<Vec<ServedFile>> {
        let filter = filter.tidied()?;
        let search = Search::new(&filter)?;
        let mut transaction = self.read().await?;
        transaction.allow_large_groups().await?;
        let matching = transaction.matching(&search).await?;

        let mut query = Query::new(format!(
            "SELECT release.id, ecosystem, release.package_name, release.version, remote,
                    coalesce(file, '') AS file, sha256, sum(downloads)::bigint AS downloads,
                    min(first_at) AS first_at, max(last_at) AS last_at
             FROM (
                 SELECT release_id, remote, file, sha256, downloads, first_at, last_at FROM (
                     SELECT outcome_id, remote, count(*) AS downloads, min(at) AS first_at,
                            max(at) AS last_at
                     FROM (
                         SELECT remote, unnest(outcome_ids) AS outcome_id, unnest(times) AS at
                         FROM ledger_runs JOIN ledger_facets AS facet ON facet.id = facet_id
                         WHERE {GOT_PACKAGE}"
        ));
        search.push_period_of_runs(&mut query);
        push_among(&mut query, "facet_id", Some(&matching.facets));
        push_among(&mut query, "caller_id", matching.callers.as_ref());
        query.push(") entries WHERE true");
        search.push_period(&mut query);
        push_among(&mut query, "outcome_id", matching.outcomes.as_ref());
        query.push(" GROUP BY 1, 2) used JOIN ledger_outcomes ON id = outcome_id");
        if transaction.has_wide_rows(&search).await? {
            query.push(format_args!(
                " UNION ALL SELECT release_id, remote, file, NULL, count(*), min(at), max(at)
                 FROM ledger WHERE {GOT_PACKAGE}"
            ));
            search.push_period(&mut query);
            search.push_metadata(&mut query);
            push_among(&mut query, "facet_id", Some(&matching.facets));
            push_among(&mut query, "release_id", matching.releases.as_ref());
            query.push(" GROUP BY 1, 2, 3");
        }
        query.push(
            ") files JOIN ledger_releases AS release ON release.id = release_id
             GROUP BY package_key, ecosystem, version_key, remote, file, sha256
             ORDER BY package_key, ecosystem, version_key, file, remote, sha256",
        );
        let rows = query.build().fetch_all(transaction.sql()).await?;
        Ok(rows.iter().filter_map(read_file).collect())
    }

    /// For each of `facets`, the ids of the releases in its entries at or after `since`.
    pub async fn releases_by_facet(
        &self,
        facets: &[i64],
        since: DateTime<Utc>,
    ) -> Result<HashMap<i64, Vec<i64>>> {
        let mut transaction = self.read().await?;
        transaction.allow_large_groups().await?;
        let query = sqlx::query_as(
            "SELECT facet_id, array_agg(DISTINCT release_id) FROM (
                 SELECT facet_id, release_id FROM (
                     SELECT DISTINCT facet_id, unnest(outcome_ids) AS outcome_id FROM ledger_runs
                     WHERE facet_id = ANY($1) AND at >= $2
                 ) used JOIN ledger_outcomes ON id = outcome_id
                 UNION ALL
                 SELECT DISTINCT facet_id, release_id FROM ledger WHERE facet_id = ANY($1) AND at >= $2
             ) pairs GROUP BY 1",
        );
        let query = query.bind(facets).bind(since);
        let rows: Vec<(i64, Vec<i64>)> = query.fetch_all(transaction.sql()).await?;
        Ok(rows.into_iter().collect())
    }

    /// The packages that the remotes with these keys have supplied, each in one spelling.
    pub async fn packages_served_from(
        &self,
        ecosystem: Ecosystem,
        remotes: &[&str],
        since: DateTime<Utc>,
    ) -> Result<Vec<String>> {
        let facets = sqlx::query_scalar(
            "SELECT id FROM ledger_facets WHERE ecosystem = $1 AND remote = ANY($2) AND served",
        );
        let facets = facets.bind(ecosystem.as_str()).bind(remotes);
        let facets: Vec<i64> = facets.fetch_all(self.read().await?.sql()).await?;
        let releases = self.releases_by_facet(&facets, since).await?;
        let names = sqlx::query_scalar(
            "SELECT min(package_name) FROM ledger_releases WHERE id = ANY($1) GROUP BY package_key",
        );
        let names = names.bind(releases.into_values().flatten().collect::<Vec<_>>());
        Ok(names.fetch_all(self.read().await?.sql()).await?)
    }
}

impl Transaction {
    /// With the default 4 MB, a company's releases would be grouped on disk.
    async fn allow_large_groups(&mut self) -> Result<()> {
        let setting = sqlx::raw_sql("SET LOCAL work_mem = '64MB'");
        setting.execute(self.sql()).await?;
        Ok(())
    }
}

fn read_file(row: &PgRow) -> Option<ServedFile> {
    Some(ServedFile {
        release: read_release(row)?,
        remote: row.get("remote"),
        file: row.get("file"),
        sha256: row.get("sha256"),
        downloads: row.get("downloads"),
        first_at: row.get("first_at"),
        last_at: row.get("last_at"),
    })
}
