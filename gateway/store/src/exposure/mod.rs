//! Who was served a version, and the alerts raised when it turns out to be a threat.

mod advisory;
mod alerts;
mod coverage;
mod members;
mod watch;

use std::{cmp::Reverse, collections::BTreeMap};

use chrono::{DateTime, Utc};
use gateway_model::{Ecosystem, RecordedRelease};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, FromRow, types::Json};
use utoipa::ToSchema;

pub(crate) use self::coverage::Wanted;
pub use self::{
    alerts::{AlertStatus, ExposureAlert, ExposureCause, ExposureFinding},
    coverage::{Coverage, Covered},
};
use crate::{
    DownloadScope, Page, Result, Store, Transaction,
    ledger::{GOT_PACKAGE, index_of},
    page::page_size,
};

const MAX_LIMIT: u32 = 1000;
/// In one alert.
const MAX_CONSUMERS_LISTED: usize = 100;
const MAX_ACTORS_LISTED: u16 = 1000;

/// The downloads of one version by one person, or by one build.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exposure {
    pub ecosystem: Ecosystem,
    pub package_name: String,
    pub version: String,
    /// A person's e-mail address or a service account's name.
    pub actor: String,
    pub token_name: Option<String>,
    /// The CI token's build metadata.
    pub metadata: Option<BTreeMap<String, String>>,
    /// How many files were served.
    pub count: i64,
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
}

/// An [`Exposure`] as read from the ledger's index, with ids in place of names. It is valid only
/// with the list of releases that it was queried for.
#[derive(Debug, Clone, Copy, FromRow)]
pub struct ExposureRow {
    /// Its release's position in that list, from 1.
    place: i64,
    pub(crate) consumer_id: i64,
    /// Any one of the consumer's facets; they all have the same actor.
    facet_id: i64,
    pub(crate) count: i64,
    pub(crate) first_at: DateTime<Utc>,
    pub(crate) last_at: DateTime<Utc>,
}

#[derive(FromRow)]
struct Consumer {
    /// Its row's position in the query's input, from 1.
    place: i64,
    actor: String,
    token_name: Option<String>,
    metadata: Option<Json<BTreeMap<String, String>>>,
}

impl Store {
    /// Who was served any of `releases`, the latest first.
    pub async fn exposure(
        &self,
        releases: &[RecordedRelease],
        scope: Option<&DownloadScope>,
        limit: Option<u32>,
        offset: Option<u32>,
    ) -> Result<Page<Exposure>> {
        let limit = page_size(limit, MAX_LIMIT)? as usize;
        let all = Page::whole(self.exposure_rows(releases, scope).await?);
        let rest = all.items.get(offset.unwrap_or_default() as usize..);
        let shown = rest.and_then(|rest| rest.chunks(limit).next());
        Ok(Page {
            items: self
                .resolve_exposure(releases, shown.unwrap_or_default())
                .await?,
            total: all.total,
        })
    }

    /// Every row of [`Self::exposure`], from the index alone. [`Self::resolve_exposure`] adds the
    /// names, a batch at a time.
    pub async fn exposure_rows(
        &self,
        releases: &[RecordedRelease],
        scope: Option<&DownloadScope>,
    ) -> Result<Vec<ExposureRow>> {
        let wanted: Vec<_> = releases.iter().map(|it| Wanted::all_of(it.id)).collect();
        self.read().await?.exposure_rows(&wanted, scope).await
    }

    pub async fn resolve_exposure(
        &self,
        releases: &[RecordedRelease],
        rows: &[ExposureRow],
    ) -> Result<Vec<Exposure>> {
        self.read().await?.resolve_exposure(releases, rows).await
    }
}

impl Transaction {
    pub(crate) async fn exposure_rows(
        &mut self,
        wanted: &[Wanted],
        scope: Option<&DownloadScope>,
    ) -> Result<Vec<ExposureRow>> {
        let mut facets: Option<Vec<i64>> = None;
        if scope.is_some() {
            let scope = DownloadScope::condition(scope);
            let query = AssertSqlSafe(format!("SELECT id FROM ledger_facets WHERE {scope}"));
            facets = Some(sqlx::query_scalar(query).fetch_all(self.sql()).await?);
        }
        self.keep_to_indexes().await?;
        let ids: Vec<_> = wanted.iter().map(|it| it.release_id).collect();
        let ends: Vec<_> = wanted.iter().map(|it| it.until).collect();
        let spared: Vec<_> = wanted.iter().map(|it| &*it.spared_remotes).collect();
        // `+ 0` stops the planner from using the facet index, which cannot filter by release.
        let query = format!(
            "SELECT place, found.*
             FROM unnest($1::bigint[], $2::timestamptz[], $3::text[])
                 WITH ORDINALITY AS wanted (id, until, spared, place),
             LATERAL (
                 SELECT consumer_id, min(facet_id) AS facet_id, sum(count)::bigint AS count,
                        min(first_at) AS first_at, max(at) AS last_at
                 FROM ledger_downloads
                 WHERE release_id = wanted.id AND {GOT_PACKAGE}
                   AND (first_at > wanted.until) IS NOT TRUE
                   AND (wanted.spared = '' OR facet_id <> ALL (ARRAY(
                       SELECT id FROM ledger_facets
                       WHERE remote = ANY(string_to_array(wanted.spared, ' ')))))
                   AND ($4::bigint[] IS NULL OR facet_id + 0 = ANY($4))
                 GROUP BY consumer_id
             ) found"
        );
        let query = sqlx::query_as(AssertSqlSafe(query)).bind(&ids).bind(ends);
        let query = query.bind(spared).bind(facets);
        let mut rows: Vec<ExposureRow> = query.fetch_all(self.sql()).await?;
        rows.sort_unstable_by_key(|it| {
            (Reverse(it.last_at), it.consumer_id, ids[index_of(it.place)])
        });
        Ok(rows)
    }

    /// Each of `downloads` is a time and a consumer's id. One that the ledger lacks is left out.
    async fn consumers(&mut self, downloads: Vec<(DateTime<Utc>, i64)>) -> Result<Vec<Consumer>> {
        self.keep_to_indexes().await?;
        let (times, ids): (Vec<_>, Vec<_>) = downloads.into_iter().unzip();
        let query = sqlx::query_as(
            "SELECT place, found.*
             FROM unnest($1::timestamptz[], $2::bigint[]) WITH ORDINALITY AS wanted (at, id, place),
             LATERAL ledger_consumer(wanted.id, wanted.at) found
             ORDER BY place",
        );
        Ok(query.bind(times).bind(ids).fetch_all(self.sql()).await?)
    }

    pub(crate) async fn resolve_exposure(
        &mut self,
        releases: &[RecordedRelease],
        rows: &[ExposureRow],
    ) -> Result<Vec<Exposure>> {
        let latest = rows.iter().map(|it| (it.last_at, it.consumer_id)).collect();
        let consumers = self.consumers(latest).await?;
        let exposure = |consumer: Consumer| {
            let row = rows[index_of(consumer.place)];
            let RecordedRelease { name, version, .. } = &releases[index_of(row.place)];
            Exposure {
                ecosystem: name.ecosystem(),
                package_name: name.to_string(),
                version: version.to_string(),
                actor: consumer.actor,
                token_name: consumer.token_name,
                metadata: consumer.metadata.map(|json| json.0),
                count: row.count,
                first_at: row.first_at,
                last_at: row.last_at,
            }
        };
        Ok(consumers.into_iter().map(exposure).collect())
    }
}
