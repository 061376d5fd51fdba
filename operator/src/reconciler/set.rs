//! What the reconciler is given, and what it reports.

use std::collections::{BTreeMap, BTreeSet};

use gateway_model::{CacheSettings, ExceptionSpec, PolicySpec, RepositorySpec};

use crate::error::ReconcileError;

/// Every manifest of one gateway. A row whose manifest is not here is pruned.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ManifestSet {
    /// The `PackageGateway`, as `namespace/name`. A manifest from another namespace is a team's.
    pub gateway: String,
    /// Every `PackageGateway` that exists. Another may already use this database.
    pub gateways_in_cluster: Vec<String>,
    /// Of two that want the same thing, the earlier gets it.
    pub manifests: Vec<Manifest>,
    /// Names of the manifests that exist but could not be read. Their rows stay as they are.
    pub unreadable: BTreeSet<String>,
    /// Whether teams may use a remote that has `directAccess` off.
    pub allow_closed_remotes: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    /// `Kind namespace/name`: the owner of its rows, and their author in the Audit Log.
    pub name: String,
    pub declares: Declaration,
}

/// A spec whose ids are still to be filled in from the keys and names beside it.
#[derive(Debug, Clone, PartialEq)]
pub enum Declaration {
    Repository {
        spec: RepositorySpec,
        reserved: Vec<String>,
    },
    Policy {
        spec: PolicySpec,
        repositories: Vec<String>,
    },
    Exception {
        spec: ExceptionSpec,
        repositories: Vec<String>,
        policies: Vec<String>,
    },
    CacheSettings(CacheSettings),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reconciled {
    /// The manifests that were not applied, by name. Each keeps its last good rows.
    pub rejected: BTreeMap<String, ReconcileError>,
    /// Why some repositories, whose manifests are gone, could only be switched off.
    pub unpruned: Vec<String>,
    /// Whether the replicas have anything new to load.
    pub changed: bool,
}

impl ManifestSet {
    /// The team that a manifest is from, unless it is from the gateway's own namespace.
    pub(super) fn team_of<'a>(&self, manifest: &'a str) -> Option<&'a str> {
        let (home, _) = self.gateway.split_once('/')?;
        namespace_of(manifest).filter(|namespace| *namespace != home)
    }
}

pub(super) fn namespace_of(manifest: &str) -> Option<&str> {
    let (_kind, name) = manifest.split_once(' ')?;
    name.split('/').next()
}
