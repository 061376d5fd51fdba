//! What a registry says about a release, reduced to what rules ask.

use std::{fmt, sync::Arc};

use chrono::{DateTime, Utc};

use crate::Ecosystem;

/// One thing about a release, which we may not know.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Fact<T> {
    Known(T),
    /// Not asked for yet: it costs a request of its own.
    #[default]
    Unread,
    /// Asked for in vain; the text says why.
    Unavailable(Arc<str>),
}

impl<T> Fact<T> {
    pub fn unavailable(why: impl fmt::Display) -> Self {
        Self::Unavailable(why.to_string().into())
    }

    pub fn known(&self) -> Option<&T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Unread | Self::Unavailable(_) => None,
        }
    }

    pub fn is_unread(&self) -> bool {
        matches!(self, Self::Unread)
    }

    fn fill(&mut self, other: Self) {
        if self.is_unread() {
            *self = other;
        }
    }
}

/// The facts of one release.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Facts {
    pub published_at: Fact<DateTime<Utc>>,
    /// An SPDX expression where the registry allows one; `None` when none is declared.
    pub license: Fact<Option<Arc<str>>>,
    /// Why it is deprecated, yanked or abandoned; `None` when it is not.
    pub deprecation: Fact<Option<Arc<str>>>,
    /// Whether installing it runs its code.
    pub install_scripts: Fact<bool>,
    /// Whether it carries a provenance attestation.
    pub provenance: Fact<bool>,
}

impl Facts {
    pub fn is_unread(&self, kind: FactKind) -> bool {
        match kind {
            FactKind::PublishTime => self.published_at.is_unread(),
            FactKind::License => self.license.is_unread(),
            FactKind::Deprecation => self.deprecation.is_unread(),
            FactKind::InstallScripts => self.install_scripts.is_unread(),
            FactKind::Provenance => self.provenance.is_unread(),
        }
    }

    /// Takes from `other` each fact that is still unread here.
    pub fn fill(&mut self, other: Self) {
        self.published_at.fill(other.published_at);
        self.license.fill(other.license);
        self.deprecation.fill(other.deprecation);
        self.install_scripts.fill(other.install_scripts);
        self.provenance.fill(other.provenance);
    }

    /// Records that asking for `kind` led nowhere, unless it is settled already.
    pub fn give_up(&mut self, kind: FactKind, why: impl fmt::Display) {
        match kind {
            FactKind::PublishTime => self.published_at.fill(Fact::unavailable(why)),
            FactKind::License => self.license.fill(Fact::unavailable(why)),
            FactKind::Deprecation => self.deprecation.fill(Fact::unavailable(why)),
            FactKind::InstallScripts => self.install_scripts.fill(Fact::unavailable(why)),
            FactKind::Provenance => self.provenance.fill(Fact::unavailable(why)),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FactKind {
    PublishTime,
    License,
    Deprecation,
    InstallScripts,
    Provenance,
}

impl FactKind {
    /// Whether it stays as it is for as long as the release's files do.
    pub fn can_settle(self) -> bool {
        match self {
            Self::PublishTime | Self::License | Self::InstallScripts => true,
            Self::Deprecation | Self::Provenance => false,
        }
    }

    /// Whether that ecosystem's registries have such a fact at all.
    pub fn exists_in(self, ecosystem: Ecosystem) -> bool {
        let capabilities = ecosystem.capabilities();
        match self {
            Self::PublishTime | Self::License => true,
            Self::Deprecation => capabilities.has_deprecation,
            Self::InstallScripts => capabilities.has_install_scripts,
            Self::Provenance => capabilities.has_provenance,
        }
    }
}

impl Ecosystem {
    /// Whether a release's date comes from its author's commit, not from the registry's clock.
    pub const fn authors_set_dates(self) -> bool {
        self.capabilities().authors_set_dates
    }
}

impl fmt::Display for FactKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PublishTime => "publish time",
            Self::License => "licence",
            Self::Deprecation => "deprecation status",
            Self::InstallScripts => "install scripts",
            Self::Provenance => "provenance",
        })
    }
}

/// Which of a package's releases a fact is about, seen from the one being judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relative {
    Itself,
    /// The next lower version.
    Predecessor,
    /// The package's most recent release.
    Newest,
}

/// The facts that a decision may consult. It starts empty, and is filled in on demand.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Evidence {
    pub itself: Facts,
    pub predecessor: Facts,
    pub newest: Facts,
    /// The package has no lower version.
    pub is_first: bool,
    /// When we first saw the version, where its own date is not to be believed.
    pub first_seen: Option<DateTime<Utc>>,
}

impl Evidence {
    pub fn of(&self, relative: Relative) -> &Facts {
        match relative {
            Relative::Itself => &self.itself,
            Relative::Predecessor => &self.predecessor,
            Relative::Newest => &self.newest,
        }
    }

    pub fn of_mut(&mut self, relative: Relative) -> &mut Facts {
        match relative {
            Relative::Itself => &mut self.itself,
            Relative::Predecessor => &mut self.predecessor,
            Relative::Newest => &mut self.newest,
        }
    }
}
