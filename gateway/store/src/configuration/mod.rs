//! Repositories, policies, exceptions and reserved namespaces.
//!
//! All four are written through [`Change::create`], [`Change::update`] and [`Change::delete`],
//! by the API and the operator alike. What sets one kind apart is in its [`record::Kind`].

mod default_remotes;
mod exceptions;
mod membership;
mod namespaces;
mod ownership;
mod policies;
mod read;
mod record;
mod reorder;
mod repositories;
mod write;

use gateway_model::Configuration;

pub(crate) use self::exceptions::check_expiry;
pub use self::record::Record;
use crate::{Change, KeyRing, Result, Store, Topic, Transaction};

impl Transaction {
    async fn configuration(&mut self, keys: &KeyRing) -> Result<Configuration> {
        Ok(Configuration {
            repositories: self.records(keys).await?,
            policies: self.records(keys).await?,
            exceptions: self.records(keys).await?,
            namespaces: self.records(keys).await?,
        })
    }
}

impl Store {
    /// The generation of [`Topic::CONFIGURATION`], and every record as of that generation.
    pub async fn configuration(&self) -> Result<(i64, Configuration)> {
        let mut transaction = self.read().await?;
        let generation = transaction.generation(Topic::CONFIGURATION).await?;
        Ok((generation, transaction.configuration(self.keys()).await?))
    }
}

impl Change {
    /// Every record, with this change's own writes.
    pub async fn configuration(&mut self) -> Result<Configuration> {
        self.transaction.configuration(self.store.keys()).await
    }
}
