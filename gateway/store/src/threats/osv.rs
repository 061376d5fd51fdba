//! OSV records: written as they change, and read back as one index per ecosystem.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use aws_lc_rs::digest::{SHA256, digest};
use chrono::{DateTime, Utc};
use futures::{StreamExt, TryStreamExt};
use gateway_model::{
    Ecosystem, OsvEntry, OsvIndex, OsvIndexBuilder, OsvKind, PackageName, Severity, SeverityBasis,
};
use sqlx::{Row, postgres::PgRow};
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::{FeedUpdate, affected_or_all, corrupt};
use crate::{Result, Store, Transaction};

/// Rows handed to the index's builder at a time.
const LOAD_BATCH: usize = 2048;

/// What one OSV record says about one ecosystem. A withdrawn one has no entries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OsvRecord {
    pub id: String,
    pub modified: DateTime<Utc>,
    pub entries: Vec<(PackageName, OsvEntry)>,
}

/// Enough of a stored record to tell whether another copy differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OsvStamp {
    /// Microseconds since 1970, the precision that PostgreSQL keeps.
    modified: i64,
    digest: i64,
}

impl OsvRecord {
    pub fn stamp(&self) -> OsvStamp {
        // Should the hasher differ in another build, its first sync merely rewrites every row.
        let mut hasher = DefaultHasher::new();
        self.entries.hash(&mut hasher);
        OsvStamp {
            modified: self.modified.timestamp_micros(),
            digest: hasher.finish().cast_signed(),
        }
    }
}

impl OsvStamp {
    pub fn is_older_than(self, modified: DateTime<Utc>) -> bool {
        self.modified < modified.timestamp_micros()
    }
}

impl Store {
    /// The stamps of those of `ids` that are stored.
    pub async fn osv_stamps(
        &self,
        ecosystem: Ecosystem,
        ids: &[&str],
    ) -> Result<HashMap<Box<str>, OsvStamp>> {
        self.read().await?.osv_stamps(ecosystem, Some(ids)).await
    }
}

impl FeedUpdate {
    /// The stamp of every stored record, by id.
    pub async fn osv_stamps(
        &mut self,
        ecosystem: Ecosystem,
    ) -> Result<HashMap<Box<str>, OsvStamp>> {
        self.transaction.osv_stamps(ecosystem, None).await
    }

    /// How many records are stored, and the date of the newest.
    pub async fn osv_extent(
        &mut self,
        ecosystem: Ecosystem,
    ) -> Result<(i64, Option<DateTime<Utc>>)> {
        let query =
            sqlx::query_as("SELECT count(*), max(modified) FROM osv_records WHERE ecosystem = $1");
        let query = query.bind(ecosystem.as_str());
        Ok(query.fetch_one(self.transaction.sql()).await?)
    }

    pub async fn remove_osv(&mut self, ecosystem: Ecosystem, ids: &[&str]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.changed = true;
        // The subquery hides the list's length. Statistics lag behind a load, and with them the
        // planner would scan the whole table for every batch.
        sqlx::query(
            "WITH entries AS (
                 DELETE FROM osv_entries WHERE id = ANY((SELECT $2)::text[]) AND ecosystem = $1
             )
             DELETE FROM osv_records WHERE id = ANY((SELECT $2)::text[]) AND ecosystem = $1",
        )
        .bind(ecosystem.as_str())
        .bind(ids)
        .execute(self.transaction.sql())
        .await?;
        Ok(())
    }

    /// Adds or replaces records. Of several with one id, the last counts.
    pub async fn put_osv(&mut self, ecosystem: Ecosystem, records: &[OsvRecord]) -> Result<()> {
        let records: HashMap<&str, _> = records.iter().map(|r| (&*r.id, r)).collect();
        let (ids, records): (Vec<_>, Vec<_>) = records.into_iter().unzip();
        if ids.is_empty() {
            return Ok(());
        }
        self.remove_osv(ecosystem, &ids).await?;
        sqlx::query(
            "INSERT INTO osv_records (ecosystem, id, modified, digest)
             SELECT $1, * FROM unnest($2::text[], $3::timestamptz[], $4::bigint[])",
        )
        .bind(ecosystem.as_str())
        .bind(&ids)
        .bind(column(&records, |record| record.modified))
        .bind(column(&records, |record| record.stamp().digest))
        .execute(self.transaction.sql())
        .await?;
        self.insert_entries(ecosystem, &records).await
    }

    async fn insert_entries(&mut self, ecosystem: Ecosystem, records: &[&OsvRecord]) -> Result<()> {
        let (mut names, mut entries) = (Vec::new(), Vec::new());
        for record in records {
            for (name, entry) in &record.entries {
                names.push(name);
                entries.push(entry);
            }
        }
        let json = |write: fn(&OsvEntry) -> serde_json::Result<String>| {
            let texts = entries.iter().map(|entry| write(entry));
            texts.collect::<Result<Vec<_>, _>>()
        };
        let entry_ids = names.iter().zip(&entries);
        let entry_ids: Vec<_> = entry_ids.map(|(name, e)| entry_id(&e.id, name)).collect();
        sqlx::query(
            "INSERT INTO osv_entries (ecosystem, id, package, package_key, entry_id, vulnerability,
                                      malware, published, affected, aliases, severity, summary)
             SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::uuid[], $6::bool[],
                 $7::bool[], $8::timestamptz[], $9::text[], $10::text[], $11::text[], $12::text[])",
        )
        .bind(ecosystem.as_str())
        .bind(column(&entries, |entry| &*entry.id))
        .bind(column(&entries, |entry| &*entry.package))
        .bind(column(&names, PackageName::key))
        .bind(entry_ids)
        .bind(column(&entries, |entry| entry.kind.is_vulnerability()))
        .bind(column(&entries, |entry| entry.kind.is_malware()))
        .bind(column(&entries, |entry| entry.published_at))
        .bind(json(|entry| serde_json::to_string(&entry.affected))?)
        .bind(json(|entry| serde_json::to_string(&entry.aliases))?)
        .bind(json(|entry| serde_json::to_string(&entry.severity))?)
        .bind(column(&entries, |entry| &*entry.summary))
        .execute(self.transaction.sql())
        .await?;
        Ok(())
    }
}

impl Transaction {
    async fn osv_stamps(
        &mut self,
        ecosystem: Ecosystem,
        ids: Option<&[&str]>,
    ) -> Result<HashMap<Box<str>, OsvStamp>> {
        let rows = sqlx::query_as(
            "SELECT id, modified, digest FROM osv_records
             WHERE ecosystem = $1 AND ($2::text[] IS NULL OR id = ANY($2))",
        )
        .bind(ecosystem.as_str())
        .bind(ids)
        .fetch(self.sql());
        let stamps = rows.map_ok(|(id, modified, digest): (String, DateTime<Utc>, i64)| {
            let modified = modified.timestamp_micros();
            (id.into(), OsvStamp { modified, digest })
        });
        Ok(stamps.try_collect().await?)
    }

    /// Streams the rows into the index, which is built away from the threads that serve requests.
    pub(super) async fn osv_index(&mut self, ecosystem: Ecosystem) -> Result<OsvIndex> {
        let mut batches = sqlx::query(
            "SELECT id, package, vulnerability, malware, affected, aliases, severity, summary,
                 published
             FROM osv_entries WHERE ecosystem = $1",
        )
        .bind(ecosystem.as_str())
        .fetch(self.sql())
        .chunks(LOAD_BATCH);
        let mut builder = OsvIndexBuilder::new(ecosystem);
        while let Some(rows) = batches.next().await {
            let extend = move || -> Result<_> {
                for row in rows {
                    builder.extend([read_entry(&row?)?]);
                }
                Ok(builder)
            };
            builder = spawn_blocking(extend).await.map_err(corrupt)??;
        }
        spawn_blocking(|| builder.finish()).await.map_err(corrupt)
    }
}

/// For a score that cannot be read, so that no threshold lets its advisory through.
const HIGHEST: Severity = Severity {
    basis: SeverityBasis::Cvss4,
    tenths: 100,
};

fn read_entry(row: &PgRow) -> Result<OsvEntry> {
    Ok(OsvEntry {
        id: row.try_get("id")?,
        kind: match (row.try_get("vulnerability")?, row.try_get("malware")?) {
            (true, true) => OsvKind::Both,
            (false, true) => OsvKind::Malware,
            (_, false) => OsvKind::Vulnerability,
        },
        package: row.try_get("package")?,
        affected: affected_or_all(row.try_get("affected")?),
        summary: row.try_get("summary")?,
        aliases: serde_json::from_str(row.try_get("aliases")?).unwrap_or_default(),
        severity: serde_json::from_str(row.try_get("severity")?).unwrap_or(Some(HIGHEST)),
        published_at: row.try_get("published")?,
    })
}

/// A record may name several packages, so its own id does not identify an entry.
pub(super) fn entry_id(record: &str, name: &PackageName) -> Uuid {
    let identity = format!("{record} {} {}", name.ecosystem(), name.key());
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&digest(&SHA256, identity.as_bytes()).as_ref()[..16]);
    uuid::Builder::from_custom_bytes(bytes).into_uuid()
}

fn column<'a, T, U>(rows: &[&'a T], cell: impl Fn(&'a T) -> U) -> Vec<U> {
    rows.iter().copied().map(cell).collect()
}
