//! Makes the rows that manifests own match a whole set of manifests, in one transaction.
//!
//! Every write goes through [`Change::create`], [`Change::update`] or [`Change::delete`] in its
//! manifest's name, so it is checked and audited like one from the API.

mod repositories;
mod reservations;
mod rules;
mod set;

use std::collections::{HashMap, HashSet};

use gateway_model::{
    CacheSettings, DEFAULT_REPOSITORY, Ecosystem, Exception, Invalid, Policy, Repository,
};

pub use self::set::{Declaration, Manifest, ManifestSet, Reconciled, Refusal, RefusalKind};
use crate::{Actor, Change, Record, Result, Store, StoreError};

impl Store {
    /// `None` while the gateway has yet to set up the database, which is never done from here.
    pub async fn reconcile(&self, set: &ManifestSet) -> Result<Option<Reconciled>> {
        let mut change = self.change(&Actor::system()).await?;
        if !change.is_set_up().await? {
            return Ok(None);
        }
        change.claim_database(set).await?;
        let names = set.manifests.iter().map(|manifest| &manifest.name);
        let mut reconciler = Reconciler {
            change,
            set,
            present: names.chain(&set.unreadable).map(String::as_str).collect(),
            outcome: Reconciled::default(),
        };
        reconciler.run().await?;
        let Reconciler {
            change,
            mut outcome,
            ..
        } = reconciler;
        outcome.changed = change.concerns_replicas();
        change.commit().await?;
        Ok(Some(outcome))
    }
}

impl Change {
    async fn execute(&mut self, statement: &'static str) -> Result<()> {
        sqlx::query(statement).execute(self.sql()).await?;
        Ok(())
    }

    async fn is_set_up(&mut self) -> Result<bool> {
        // The newest table that a write touches: after an upgrade, the operator may be first.
        let query = sqlx::query_scalar("SELECT to_regclass('receivers') IS NOT NULL");
        let is_migrated: bool = query.fetch_one(self.sql()).await?;
        if !is_migrated {
            return Ok(false);
        }
        let defaults: i64 =
            sqlx::query_scalar("SELECT count(*) FROM repositories WHERE spec ->> 'key' = $1")
                .bind(DEFAULT_REPOSITORY)
                .fetch_one(self.sql())
                .await?;
        Ok(usize::try_from(defaults) == Ok(Ecosystem::ALL.len()))
    }

    async fn claim_database(&mut self, set: &ManifestSet) -> Result<()> {
        let query = sqlx::query_scalar("SELECT gateway FROM manifest_source");
        let holder: Option<String> = query.fetch_optional(self.sql()).await?;
        match holder {
            Some(holder) if holder == set.gateway => Ok(()),
            Some(holder) if set.gateways_in_cluster.contains(&holder) => {
                Err(StoreError::Conflict(format!(
                    "this database follows the manifests of PackageGateway {holder}; give each gateway its own"
                )))
            }
            _ => {
                let claim = "INSERT INTO manifest_source (gateway) VALUES ($1)
                             ON CONFLICT (only_row) DO UPDATE SET gateway = $1";
                sqlx::query(claim)
                    .bind(&set.gateway)
                    .execute(self.sql())
                    .await?;
                Ok(())
            }
        }
    }
}

/// Why one manifest was not applied: its own fault, or one that ends the whole transaction.
enum Setback {
    Refused(Refusal),
    Failed(StoreError),
}

type Attempt<T = ()> = Result<T, Setback>;

impl RefusalKind {
    fn because(self, message: impl Into<String>) -> Setback {
        Setback::Refused(Refusal {
            kind: self,
            message: message.into(),
        })
    }
}

impl From<StoreError> for Setback {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Invalid(_) => RefusalKind::Invalid.because(error.to_string()),
            _ if error.is_refusal() => RefusalKind::Conflict.because(error.to_string()),
            _ => Self::Failed(error),
        }
    }
}

impl From<Invalid> for Setback {
    fn from(invalid: Invalid) -> Self {
        StoreError::from(invalid).into()
    }
}

/// The SQLSTATE classes of a bad value, and of one too large.
fn is_about_a_value(error: &dyn sqlx::error::DatabaseError) -> bool {
    error
        .code()
        .is_some_and(|code| code.starts_with("22") || code.starts_with("54"))
}

struct Reconciler<'a> {
    change: Change,
    set: &'a ManifestSet,
    /// Names of all the manifests that exist.
    present: HashSet<&'a str>,
    outcome: Reconciled,
}

impl Reconciler<'_> {
    async fn run(&mut self) -> Result<()> {
        // Pruning comes first, so that a name is free for whichever manifest wants it next.
        let exceptions = self.prune::<Exception>().await?;
        let policies = self.prune::<Policy>().await?;
        let repositories: Vec<Repository> = self.repositories().await?;
        self.reservations().await?;
        self.policies(&policies, &repositories).await?;
        self.exceptions(&exceptions, &repositories).await?;
        self.cache_settings().await
    }

    /// The owner of a record, if that is a manifest that is gone.
    fn departed_owner<'r>(&self, record: &'r impl Record) -> Option<&'r str> {
        record
            .managed_by()
            .filter(|owner| !self.present.contains(owner))
    }

    fn acting_as(&mut self, manifest: &str) -> &mut Change {
        self.change.act_as(Actor::manifest(manifest));
        &mut self.change
    }

    /// Deletes the records whose manifests are gone, and gives those of the others by manifest.
    async fn prune<R: Record>(&mut self) -> Result<HashMap<String, R>> {
        let mut owned = HashMap::new();
        for record in self.change.all::<R>().await? {
            if let Some(owner) = self.departed_owner(&record) {
                self.acting_as(owner).delete::<R>(record.id()).await?;
            } else if let Some(owner) = record.managed_by() {
                owned.insert(owner.to_owned(), record);
            }
        }
        Ok(owned)
    }

    /// The new record, unless `current` was already as it should be.
    async fn write<R: Record>(
        &mut self,
        manifest: &str,
        current: Option<&R>,
        spec: R::Spec,
    ) -> Attempt<Option<R>> {
        let is_settled = |row: &R| row.managed_by() == Some(manifest) && *row.spec() == spec;
        if current.is_some_and(is_settled) {
            return Ok(None);
        }
        // A value that passes our checks but not PostgreSQL's must not end the whole transaction.
        let change = self.acting_as(manifest);
        change.execute("SAVEPOINT manifest").await?;
        let written = match current {
            Some(current) => change.update(current.id(), spec).await,
            None => change.create(spec).await,
        };
        let attempt = match written {
            Err(StoreError::Query(sqlx::Error::Database(error))) if is_about_a_value(&*error) => {
                change.execute("ROLLBACK TO manifest").await?;
                Err(RefusalKind::Invalid.because(format!("cannot be stored: {}", error.message())))
            }
            Err(error) if !error.is_refusal() => return Err(Setback::Failed(error)),
            written => written.map(Some).map_err(Setback::from),
        };
        change.execute("RELEASE manifest").await?;
        attempt
    }

    fn note<T>(&mut self, manifest: &str, attempt: Attempt<T>) -> Result<()> {
        match attempt {
            Ok(_) => self.outcome.refusals.remove(manifest),
            Err(Setback::Refused(refusal)) => {
                self.outcome.refusals.insert(manifest.to_owned(), refusal)
            }
            Err(Setback::Failed(error)) => return Err(error),
        };
        Ok(())
    }

    async fn cache_settings(&mut self) -> Result<()> {
        let mut owner = self.change.cache_settings().await?.managed_by;
        let departed = owner.take_if(|owner| !self.present.contains(owner.as_str()));
        for Manifest { name, declares } in &self.set.manifests {
            let Declaration::CacheSettings(settings) = declares else {
                continue;
            };
            let attempt = match &owner {
                Some(owner) if owner != name => Err(RefusalKind::Conflict.because(format!(
                    "a gateway takes one CacheSettings, and this one has {owner}"
                ))),
                _ => self
                    .acting_as(name)
                    .set_cache_settings(settings)
                    .await
                    .map_err(Setback::from),
            };
            if attempt.is_ok() {
                owner = Some(name.clone());
            }
            self.note(name, attempt)?;
        }
        match (departed, owner) {
            (Some(departed), None) => {
                self.acting_as(&departed)
                    .release_cache_settings(&CacheSettings::default())
                    .await
            }
            _ => Ok(()),
        }
    }
}
