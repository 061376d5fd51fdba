//! The settled facts of public releases.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use gateway_model::{Fact, Facts, Newcomer, ReleaseId, SettledFacts, Sha256};
use sha2::Digest;
use sqlx::{FromRow, Postgres, QueryBuilder, query_builder::Separated, types::Json};

use crate::{Result, Store};

/// A null is a fact that has not been read.
#[derive(FromRow)]
struct FactsRow {
    files: [u8; 32],
    is_dated: Option<bool>,
    published_at: Option<DateTime<Utc>>,
    declares_license: Option<bool>,
    license: Option<String>,
    install_scripts: Option<bool>,
    startup_code: Option<bool>,
    names_publisher: Option<bool>,
    newcomer: Option<Json<Newcomer>>,
}

const FACT_COLUMNS: [&str; 8] = [
    "is_dated",
    "published_at",
    "declares_license",
    "license",
    "install_scripts",
    "startup_code",
    "names_publisher",
    "newcomer",
];

impl FactsRow {
    fn new(SettledFacts { files, facts, .. }: &SettledFacts) -> Self {
        // PostgreSQL's text has no NUL, so such a licence is left unread.
        let license = facts.license.known().map(Option::as_deref);
        let license = license.filter(|it| !it.is_some_and(|text| text.contains('\0')));
        let newcomer = facts.newcomer.known().and_then(Option::as_deref);
        Self {
            files: files.0,
            is_dated: facts.published_at.is_given(),
            published_at: facts.published_at.known().copied(),
            declares_license: license.map(|text| text.is_some()),
            license: license.flatten().map(str::to_owned),
            install_scripts: facts.install_scripts.known().copied(),
            startup_code: facts.startup_code.known().copied(),
            names_publisher: facts.newcomer.is_given(),
            newcomer: newcomer.cloned().map(Json),
        }
    }

    fn into_facts(self, build: Option<&str>) -> SettledFacts {
        fn fact<T>(value: Option<T>, is_given: Option<bool>) -> Fact<T> {
            match (value, is_given) {
                (Some(value), _) => Fact::Known(value),
                (None, Some(false)) => Fact::NotGiven,
                (None, _) => Fact::Unread,
            }
        }
        let license = |declares| self.license.filter(|_| declares).map(Into::into);
        let newcomer = self.newcomer.map(|it| it.0.into());
        let newcomer = (self.names_publisher == Some(true)).then_some(newcomer);
        SettledFacts {
            build: build.map(Into::into),
            files: Sha256(self.files),
            facts: Facts {
                published_at: fact(self.published_at, self.is_dated),
                license: fact(self.declares_license.map(license), None),
                install_scripts: fact(self.install_scripts, None),
                startup_code: fact(self.startup_code, None),
                newcomer: fact(newcomer, self.names_publisher),
                ..Facts::default()
            },
        }
    }
}

impl Store {
    /// Those of the whole release, or of the build with that file name.
    pub async fn release_facts(
        &self,
        release: &ReleaseId,
        build: Option<&str>,
    ) -> Result<Option<SettledFacts>> {
        let mut transaction = self.read().await?;
        let row: Option<FactsRow> = sqlx::query_as("SELECT * FROM release_facts WHERE id = $1")
            .bind(row_id(release, build))
            .fetch_optional(transaction.sql())
            .await?;
        transaction.commit().await?;
        Ok(row.map(|row| row.into_facts(build)))
    }

    /// Those of `releases` whose licence is known, each with the licence if it declares one.
    pub async fn release_licenses<'a>(
        &self,
        releases: &[&'a ReleaseId],
    ) -> Result<HashMap<&'a ReleaseId, Option<String>>> {
        let by_id: HashMap<_, _> = releases.iter().map(|&it| (row_id(it, None), it)).collect();
        let rows: Vec<([u8; 32], Option<String>)> = sqlx::query_as(
            "SELECT id, license FROM release_facts
             WHERE id = ANY($1) AND declares_license IS NOT NULL",
        )
        .bind(by_id.keys().map(|id| id.to_vec()).collect::<Vec<_>>())
        .fetch_all(self.read().await?.sql())
        .await?;
        let rows = rows.into_iter();
        Ok(rows
            .filter_map(|(id, license)| Some((*by_id.get(&id)?, license)))
            .collect())
    }

    /// Adds to what is stored of each release, or replaces that if the release's files have changed.
    pub async fn save_release_facts(&self, facts: &[(ReleaseId, SettledFacts)]) -> Result<()> {
        // One statement can change a row only once, so a release's second mention is in the next.
        let (mut rounds, mut mentions) = (Vec::<Vec<_>>::new(), HashMap::new());
        for (release, facts) in facts {
            let id = row_id(release, facts.build.as_deref());
            let round: &mut usize = mentions.entry(id).or_default();
            rounds.resize_with(rounds.len().max(*round + 1), Vec::new);
            rounds[*round].push((id, release, facts));
            *round += 1;
        }
        let mut transaction = self.write().await?;
        for mut round in rounds {
            // Replicas lock rows in the same order.
            round.sort_unstable_by_key(|(id, ..)| *id);
            let mut query = QueryBuilder::new(format!(
                "INSERT INTO release_facts AS old
                     (id, registry, ecosystem, package_key, version, build, files, {}) ",
                FACT_COLUMNS.join(", ")
            ));
            query.push_values(round, |mut row, (id, release, settled)| {
                let facts = FactsRow::new(settled);
                push_release(&mut row, id, release);
                row.push_bind(settled.build.as_deref())
                    .push_bind(facts.files)
                    .push_bind(facts.is_dated)
                    .push_bind(facts.published_at)
                    .push_bind(facts.declares_license)
                    .push_bind(facts.license)
                    .push_bind(facts.install_scripts)
                    .push_bind(facts.startup_code)
                    .push_bind(facts.names_publisher)
                    .push_bind(facts.newcomer);
            });
            query.push(" ON CONFLICT (id) DO UPDATE SET files = excluded.files");
            for column in FACT_COLUMNS {
                query.push(format_args!(
                    ", {column} = coalesce(excluded.{column},
                         CASE WHEN old.files = excluded.files THEN old.{column} END)"
                ));
            }
            query.build().execute(transaction.sql()).await?;
        }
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
