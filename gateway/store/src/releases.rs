//! The settled facts of public releases, and the digests of the files that we have served.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use gateway_model::{FileDigest, ReleaseId, SettledFacts, Sha256};
use sha2::Digest;
use sqlx::{Postgres, QueryBuilder, query_builder::Separated};

use crate::{Result, Store};

type FactsRow = (
    [u8; 32],
    Option<DateTime<Utc>>,
    Option<bool>,
    Option<String>,
    Option<bool>,
);

impl Store {
    pub async fn release_facts(&self, release: &ReleaseId) -> Result<Option<SettledFacts>> {
        let mut transaction = self.read().await?;
        let row: Option<FactsRow> = sqlx::query_as(
            "SELECT files, published_at, declares_license, license, install_scripts
             FROM release_facts WHERE id = $1",
        )
        .bind(row_id(release, None))
        .fetch_optional(transaction.sql())
        .await?;
        transaction.commit().await?;
        Ok(row.map(
            |(files, published_at, declares_license, license, install_scripts)| SettledFacts {
                files: Sha256(files),
                published_at,
                license: declares_license
                    .map(|declares| license.filter(|_| declares).map(Into::into)),
                install_scripts,
            },
        ))
    }

    /// Adds to what is stored of each release, or replaces that if the release's files have changed.
    pub async fn save_release_facts(&self, facts: &[(ReleaseId, SettledFacts)]) -> Result<()> {
        // One statement can change a row only once, so a release's second mention is in the next.
        let (mut rounds, mut mentions) = (Vec::<Vec<_>>::new(), HashMap::new());
        for (release, facts) in facts {
            let id = row_id(release, None);
            let round: &mut usize = mentions.entry(id).or_default();
            rounds.resize_with(rounds.len().max(*round + 1), Vec::new);
            rounds[*round].push((id, release, facts));
            *round += 1;
        }
        let mut transaction = self.write().await?;
        for mut round in rounds {
            // Replicas lock rows in the same order.
            round.sort_unstable_by_key(|(id, ..)| *id);
            let mut query = QueryBuilder::new(
                "INSERT INTO release_facts AS old (id, registry, ecosystem, package_key, version,
                     files, published_at, declares_license, license, install_scripts) ",
            );
            query.push_values(round, |mut row, (id, release, facts)| {
                // PostgreSQL's text has no NUL, so such a licence is left unread.
                let license = facts.license.as_ref().map(Option::as_deref);
                let license = license.filter(|it| !it.is_some_and(|text| text.contains('\0')));
                push_release(&mut row, id, release);
                row.push_bind(facts.files.0)
                    .push_bind(facts.published_at)
                    .push_bind(license.map(|text| text.is_some()))
                    .push_bind(license.flatten())
                    .push_bind(facts.install_scripts);
            });
            query.push(" ON CONFLICT (id) DO UPDATE SET files = excluded.files");
            for column in [
                "published_at",
                "declares_license",
                "license",
                "install_scripts",
            ] {
                query.push(format_args!(
                    ", {column} = coalesce(excluded.{column},
                         CASE WHEN old.files = excluded.files THEN old.{column} END)"
                ));
            }
            query.build().execute(transaction.sql()).await?;
        }
        transaction.commit().await
    }

    /// `None` for a file that no replica has served.
    pub async fn file_digest(
        &self,
        release: &ReleaseId,
        file_name: &str,
    ) -> Result<Option<Sha256>> {
        let mut transaction = self.read().await?;
        let digest = sqlx::query_scalar("SELECT sha256 FROM file_digests WHERE id = $1")
            .bind(row_id(release, Some(file_name)))
            .fetch_optional(transaction.sql())
            .await?;
        transaction.commit().await?;
        Ok(digest.map(Sha256))
    }

    /// A file keeps its first digest.
    pub async fn save_file_digests(&self, digests: &[FileDigest]) -> Result<()> {
        let id = |file: &FileDigest| row_id(&file.release, Some(&file.file_name));
        let mut rows: Vec<_> = digests.iter().map(|file| (id(file), file)).collect();
        if rows.is_empty() {
            return Ok(());
        }
        rows.sort_by_key(|(id, _)| *id);
        let mut query = QueryBuilder::new(
            "INSERT INTO file_digests
                 (id, registry, ecosystem, package_key, version, file_name, sha256) ",
        );
        query.push_values(rows, |mut row, (id, file)| {
            push_release(&mut row, id, &file.release);
            row.push_bind(&file.file_name).push_bind(file.sha256.0);
        });
        query.push(" ON CONFLICT (id) DO NOTHING");
        let mut transaction = self.write().await?;
        query.build().execute(transaction.sql()).await?;
        transaction.commit().await
    }
}

fn push_release(
    row: &mut Separated<'_, Postgres, &'static str>,
    id: [u8; 32],
    release: &ReleaseId,
) {
    row.push_bind(id);
    for column in columns(release) {
        row.push_bind(column);
    }
}

/// The version counts as spelled, since a registry may hold both `1.0` and `1.0.0`.
fn columns(release: &ReleaseId) -> [&str; 4] {
    let ReleaseId {
        registry,
        name,
        version,
    } = release;
    [
        registry.as_str(),
        name.ecosystem().as_str(),
        name.key(),
        version.as_str(),
    ]
}

fn row_id(release: &ReleaseId, file_name: Option<&str>) -> [u8; 32] {
    let mut hasher = sha2::Sha256::new();
    for part in columns(release).into_iter().chain(file_name) {
        hasher.update(part);
        hasher.update([0]);
    }
    hasher.finalize().into()
}
