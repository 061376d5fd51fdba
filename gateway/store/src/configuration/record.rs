use chrono::{DateTime, Utc};
use gateway_model::{Invalid, Unreadable};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::FromRow;
use uuid::Uuid;

use crate::{Change, EventType, Result};

/// A `Repository`, `Policy`, `Exception`, `Namespace` or `Team`.
pub trait Record: Kind<Self::Spec> + Serialize + Send + Sync + 'static {
    /// The part that users write.
    type Spec: Serialize + DeserializeOwned + PartialEq + Clone + Send + Sync;

    fn id(&self) -> Uuid;
    fn spec(&self) -> &Self::Spec;
    /// The manifest that owns it, if one does.
    fn managed_by(&self) -> Option<&str>;
}

macro_rules! impl_record {
    ($($record:ident: $spec:ident),+) => {$(
        impl Record for gateway_model::$record {
            type Spec = gateway_model::$spec;

            fn id(&self) -> Uuid {
                self.id
            }

            fn spec(&self) -> &Self::Spec {
                &self.spec
            }

            fn managed_by(&self) -> Option<&str> {
                self.managed_by.as_deref()
            }
        }
    )+};
}

impl_record!(
    Repository: RepositorySpec,
    Policy: PolicySpec,
    Exception: ExceptionSpec,
    Namespace: NamespaceSpec,
    Team: TeamSpec
);

/// What the store adds to a spec.
#[derive(Debug, FromRow)]
pub struct Header {
    pub id: Uuid,
    pub managed_by: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// How one kind of record is named, checked and stored. It cannot be named outside this crate.
pub trait Kind<Spec>: Sized {
    const NOUN: &'static str;
    const TABLE: &'static str;
    /// The `ORDER BY` of its lists.
    const ORDER: &'static str;
    /// An SQL condition for the rows that are listed, and that manifests may export or adopt.
    const DECLARABLE: &'static str = "true";
    const CREATED: EventType;
    const UPDATED: EventType;
    const DELETED: EventType;

    fn assemble(header: Header, spec: Spec) -> Self;

    /// Refuses a stored spec that decodes, but has a name, a range or an address that this release
    /// cannot parse. It would otherwise be passed over in silence.
    fn parse(spec: &Spec) -> Result<(), Invalid>;

    /// What can be read of an unreadable row, for a kind whose checks depend on that.
    fn salvage(_: &Unreadable) -> Option<Self> {
        None
    }

    /// What people call it.
    fn label(spec: &Spec) -> String;

    /// What no two records may share, if anything.
    fn identity(spec: &Spec) -> Result<Option<String>>;

    /// Refuses a spec that is wrong by itself or beside the other records. It writes nothing.
    fn check(
        change: &mut Change,
        before: Option<&Self>,
        spec: &Spec,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Runs before a manifest takes over a record that had no owner.
    fn on_adoption(&self, _: &mut Change) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Runs after an update, for other records that have to follow it.
    fn on_update(&self, _before: &Self, _: &mut Change) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Refuses a deletion, or names the spec that the record returns to instead.
    fn on_deletion(&self, _: &mut Change) -> impl Future<Output = Result<Option<Spec>>> + Send {
        async { Ok(None) }
    }

    /// The part of a spec that is stored encrypted.
    fn secret(_: &Spec) -> Option<Vec<u8>> {
        None
    }

    fn restore_secret(_: &mut Spec, _secret: &[u8]) -> Result<()> {
        Ok(())
    }
}
