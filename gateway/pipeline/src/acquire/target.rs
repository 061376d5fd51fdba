use std::sync::Arc;

use gateway_cache::{FileId, Key};
use gateway_model::{PackageName, ReleaseId, Version};
use gateway_protocols::PackageFile;
use gateway_upstream::Remote;

/// One file of one remote.
#[derive(Clone)]
pub(crate) struct Target {
    pub remote: Arc<Remote>,
    name: PackageName,
    version: Version,
    /// The same under every spelling of the package's name.
    pub file_name: String,
}

impl Target {
    pub fn new(
        remote: &Arc<Remote>,
        name: &PackageName,
        version: &Version,
        file_name: &str,
    ) -> Self {
        let file_name = match file_name.strip_prefix(name.as_str()) {
            Some(rest) => [name.key(), rest].concat(),
            None => file_name.to_owned(),
        };
        Self {
            remote: Arc::clone(remote),
            name: name.clone(),
            version: version.clone(),
            file_name,
        }
    }

    pub fn of(remote: &Arc<Remote>, file: &PackageFile) -> Self {
        Self::new(remote, &file.name, &file.version, &file.file_name)
    }

    pub fn key(&self) -> Key<'_> {
        Key {
            remote: self.remote.id(),
            address: self.remote.base().as_str(),
            name: &self.name,
            version: &self.version,
            file: &self.file_name,
        }
    }

    pub fn id(&self) -> FileId {
        self.key().id()
    }

    pub fn release_id(&self) -> ReleaseId {
        self.remote.release_id(&self.name, &self.version)
    }
}
