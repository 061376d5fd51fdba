//! Who was served a version, and the alerts raised when it turns out to be a threat.

mod advisory;
mod alerts;
mod watch;

use std::{cmp::Reverse, collections::BTreeMap};

use chrono::{DateTime, Utc};
use gateway_model::Ecosystem;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, FromRow, types::Json};
use utoipa::ToSchema;

pub use self::{
    alerts::{AlertStatus, ExposureAlert, ExposureCause, ExposureFinding},
    watch::Coverage,
};
use crate::{
    Page, RecordedRelease, Result, Store, Transaction,
    ledger::{GOT_PACKAGE, index_of},
    page::page_size,
};

const MAX_LIMIT: u32 = 1000;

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

/// An [`Exposure`] as the ledger's index has it, with ids for names. It means something only
/// beside the releases that it was found for.
#[derive(Debug, Clone, Copy, FromRow)]
pub struct Receipt {
    /// Of its release, from 1.
    place: i64,
    consumer_id: i64,
    /// One of the consumer's facets, all of which have its actor.
    facet_id: i64,
    count: i64,
    first_at: DateTime<Utc>,
    last_at: DateTime<Utc>,
}

#[derive(FromRow)]
struct Consumer {
    /// Of its receipt, from 1.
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
        limit: Option<u32>,
        offset: Option<u32>,
    ) -> Result<Page<Exposure>> {
        let limit = page_size(limit, MAX_LIMIT)? as usize;
        let all = Page::whole(self.receipts(releases).await?);
        let rest = all.items.get(offset.unwrap_or_default() as usize..);
        let shown = rest.and_then(|rest| rest.chunks(limit).next());
        Ok(Page {
            items: self.named(releases, shown.unwrap_or_default()).await?,
            total: all.total,
        })
    }

    /// All of [`Self::exposure`] at little cost, to be [named](Self::named) a part at a time.
    pub async fn receipts(&self, releases: &[RecordedRelease]) -> Result<Vec<Receipt>> {
        let lanes: Vec<_> = releases.iter().map(|it| (it.id, None)).collect();
        self.read().await?.receipts(&lanes).await
    }

    pub async fn named(
        &self,
        releases: &[RecordedRelease],
        receipts: &[Receipt],
    ) -> Result<Vec<Exposure>> {
        self.read().await?.named(releases, receipts).await
    }
}

impl Transaction {
    /// Each lane is a release's id, and the last time that counts, if there is one.
    async fn receipts(&mut self, lanes: &[(i64, Option<DateTime<Utc>>)]) -> Result<Vec<Receipt>> {
        self.keep_to_indexes().await?;
        let (ids, ends): (Vec<_>, Vec<_>) = lanes.iter().copied().unzip();
        let query = format!(
            "SELECT place, found.*
             FROM unnest($1::bigint[], $2::timestamptz[]) WITH ORDINALITY AS lane (id, until, place),
             LATERAL (
                 SELECT consumer_id, min(facet_id) AS facet_id, count(*) AS count,
                        min(at) AS first_at, max(at) AS last_at
                 FROM ledger
                 WHERE release_id = lane.id AND {GOT_PACKAGE} AND (at > lane.until) IS NOT TRUE
                 GROUP BY consumer_id
             ) found"
        );
        let query = sqlx::query_as(AssertSqlSafe(query)).bind(&ids).bind(ends);
        let mut receipts: Vec<Receipt> = query.fetch_all(self.sql()).await?;
        receipts.sort_unstable_by_key(|it| {
            (Reverse(it.last_at), it.consumer_id, ids[index_of(it.place)])
        });
        Ok(receipts)
    }

    async fn named(
        &mut self,
        releases: &[RecordedRelease],
        receipts: &[Receipt],
    ) -> Result<Vec<Exposure>> {
        self.keep_to_indexes().await?;
        let consumers: Vec<Consumer> = sqlx::query_as(
            "SELECT place, found.*
             FROM unnest($1::timestamptz[], $2::bigint[]) WITH ORDINALITY AS wanted (at, id, place),
             LATERAL (
                 SELECT actor, token_name, metadata FROM ledger
                 WHERE at = wanted.at AND consumer_id = wanted.id LIMIT 1
             ) found
             ORDER BY place",
        )
        .bind(receipts.iter().map(|it| it.last_at).collect::<Vec<_>>())
        .bind(receipts.iter().map(|it| it.consumer_id).collect::<Vec<_>>())
        .fetch_all(self.sql())
        .await?;
        let exposure = |consumer: Consumer| {
            let receipt = receipts[index_of(consumer.place)];
            let RecordedRelease { name, version, .. } = &releases[index_of(receipt.place)];
            Exposure {
                ecosystem: name.ecosystem(),
                package_name: name.to_string(),
                version: version.to_string(),
                actor: consumer.actor,
                token_name: consumer.token_name,
                metadata: consumer.metadata.map(|json| json.0),
                count: receipt.count,
                first_at: receipt.first_at,
                last_at: receipt.last_at,
            }
        };
        Ok(consumers.into_iter().map(exposure).collect())
    }
}
