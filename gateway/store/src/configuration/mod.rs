//! Repositories, policies, exceptions, reserved namespaces and teams.
//!
//! All five are written through [`Change::create`], [`Change::update`] and [`Change::delete`],
//! by the API and the operator alike. What sets one kind apart is in its [`record::Kind`].

mod default_remotes;
mod exception_changes;
mod exceptions;
mod membership;
mod namespaces;
mod ownership;
mod policies;
mod read;
mod record;
mod reorder;
mod repositories;
mod teams;
mod unreadable;
mod write;

use gateway_model::{Configuration, UnreadableRecords};

pub(crate) use self::exceptions::check_expiry;
pub use self::{exception_changes::Revision, record::Record};
use crate::{Result, Store};

impl Store {
    /// The generation of [`Topic::CONFIGURATION`](crate::Topic), and every record as of it.
    pub async fn configuration(&self) -> Result<(i64, Configuration)> {
        let (revision, configuration) = self.configuration_after(None).await?;
        Ok((revision.generation, configuration))
    }

    /// The same, but exceptions that have not changed are taken from `earlier`.
    pub async fn configuration_after(
        &self,
        earlier: Option<(&Revision, &Configuration)>,
    ) -> Result<(Revision, Configuration)> {
        let (mut read, keys) = (self.read().await?, self.keys());
        let revision = read.revision().await?;
        let (exceptions, unreadable) = read.exceptions(keys, &revision, earlier).await?;
        let mut unreadable = UnreadableRecords {
            exceptions: unreadable,
            ..UnreadableRecords::default()
        };
        let teams = read.records(keys, &mut unreadable.teams).await?;
        let configuration = Configuration {
            repositories: read.records(keys, &mut unreadable.repositories).await?,
            policies: read.records(keys, &mut unreadable.policies).await?,
            exceptions,
            namespaces: read.records(keys, &mut unreadable.namespaces).await?,
            group_members: read.group_members(&teams).await?,
            teams,
            unreadable,
        };
        Ok((revision, configuration))
    }
}
