//! A ledger entry with the keys that it is indexed by.
//!
//! The keys are digests, so replicas agree on them without asking the database. They are stored,
//! and so cannot change without a migration.

use std::borrow::Cow;

use gateway_model::{Action, Ecosystem, LedgerEntry};
use sha2::{Digest, Sha256};

use super::{package_key, project_of, version_key};
use crate::Result;

/// The bits of a release id that depend on the version alone. They keep the thousands of packages
/// that have a `1.0.0` together in the index, for a filter by version.
const VERSION_BITS: i64 = -1 << 48;

/// The two lowest bits of a facet id are flags, so that an index alone can tell who got a package.
const SERVED: i64 = 0b10;
const DESCRIPTOR: i64 = 0b01;
/// In SQL: the client was sent a file of the package, other than a graph descriptor.
pub(crate) const GOT_PACKAGE: &str = "facet_id & 3 = 2";

pub(super) struct Row<'a> {
    pub entry: &'a LedgerEntry,
    pub package_key: Cow<'a, str>,
    pub version_key: Option<String>,
    /// As JSON.
    pub metadata: Option<String>,
    /// Stands for the ecosystem, the package and the version.
    pub release_id: i64,
    /// Stands for the route, the outcome, the actor and the project.
    pub facet_id: i64,
    /// Stands for the actor, the token's name and its metadata: a person, or one build.
    pub consumer_id: i64,
}

impl<'a> Row<'a> {
    pub fn of(entry: &'a LedgerEntry) -> Result<Self> {
        let package_key = package_key(entry.ecosystem, &entry.package_name);
        let version_key = (entry.version.as_deref()).map(|it| version_key(entry.ecosystem, it));
        let metadata = entry.metadata.as_ref().map(serde_json::to_string);
        let metadata = metadata.transpose()?;
        let version = version_key.as_deref().unwrap_or_default();
        let release = digest([entry.ecosystem.as_str(), &package_key, version]);
        Ok(Self {
            release_id: (digest([version]) & VERSION_BITS) | (release & !VERSION_BITS),
            facet_id: facet_id(entry),
            consumer_id: digest([
                &entry.actor,
                entry.token_name.as_deref().unwrap_or_default(),
                metadata.as_deref().unwrap_or_default(),
            ]),
            entry,
            package_key,
            version_key,
            metadata,
        })
    }

    pub fn was_served(&self) -> bool {
        self.facet_id & SERVED != 0
    }

    pub fn is_descriptor(&self) -> bool {
        self.facet_id & DESCRIPTOR != 0
    }
}

fn facet_id(entry: &LedgerEntry) -> i64 {
    let mut id = digest([
        entry.ecosystem.as_str(),
        &entry.repository,
        entry.remote.as_deref().unwrap_or_default(),
        entry.decision.as_str(),
        entry.feature.as_str(),
        &entry.actor,
        project_of(entry).unwrap_or_default(),
    ]) & !(SERVED | DESCRIPTOR);
    if entry.decision != Action::Block && entry.status < 400 {
        id |= SERVED;
    }
    if let (Some(version), Some(file)) = (&entry.version, &entry.file)
        && is_graph_descriptor(entry.ecosystem, version, file)
    {
        id |= DESCRIPTOR;
    }
    id
}

/// Whether a resolver reads this file even of versions that it does not pick.
fn is_graph_descriptor(ecosystem: Ecosystem, version: &str, file: &str) -> bool {
    fn without<'f>(file: &'f str, extensions: &[&str]) -> Option<&'f str> {
        let (stem, extension) = file.rsplit_once('.')?;
        extensions.contains(&extension).then_some(stem)
    }
    match ecosystem {
        Ecosystem::Go => without(file, &["mod"]).is_some(),
        Ecosystem::Maven => {
            let file = without(file, &["md5", "sha1", "sha256", "sha512"]).unwrap_or(file);
            let file = without(file, &["asc"]).unwrap_or(file);
            // A POM with a classifier is content. A snapshot's files are named by their time.
            without(file, &["pom", "module"])
                .is_some_and(|stem| stem.ends_with(version) || version.ends_with("-SNAPSHOT"))
        }
        _ => false,
    }
}

fn digest<const N: usize>(parts: [&str; N]) -> i64 {
    let mut context = Sha256::new();
    for part in parts {
        context.update(part.as_bytes());
        context.update(b"\x1f");
    }
    let digest = context.finalize();
    i64::from_be_bytes(*digest.first_chunk().expect("it has 32 bytes"))
}
