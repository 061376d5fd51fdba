//! Who is asking.

use std::{collections::BTreeMap, sync::Arc};

use uuid::Uuid;

use crate::TeamSet;

/// An authenticated person or service account.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Caller {
    /// A person's e-mail address or a service account's name.
    pub actor: Arc<str>,
    /// `None` for a person.
    pub service_account_id: Option<Uuid>,
    /// `None` for a service account's key.
    pub token_id: Option<Uuid>,
    /// The name of a CI token.
    pub token_name: Option<Arc<str>>,
    /// The build metadata of a CI token.
    pub metadata: Option<Arc<BTreeMap<String, String>>>,
    /// The teams of the person or service account, as of this request.
    pub teams: TeamSet,
}

impl Caller {
    /// The key of a CI token's metadata that names what is being built.
    pub const PROJECT_KEY: &str = "repository";

    /// What a CI token says that it builds. Whoever holds the account's key can claim any name.
    pub fn project(&self) -> Option<&str> {
        Some(self.metadata.as_ref()?.get(Self::PROJECT_KEY)?)
    }
}

/// Callers whom the rules treat alike. An answer that was made for one of them may be given to the
/// others.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Audience {
    /// Those that the rules ask about.
    pub(crate) teams: TeamSet,
    /// For an audience of one package: the exceptions for its callers' projects or accounts.
    pub(crate) exceptions: Vec<Uuid>,
}
