use gateway_model::{PackageName, Version};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// One file of one remote.
#[derive(Debug, Clone, Copy)]
pub struct Key<'a> {
    pub remote: Uuid,
    /// Where the remote points, so that repointing it can't serve the old registry's bytes.
    pub address: &'a str,
    pub name: &'a PackageName,
    pub version: &'a Version,
    pub file: &'a str,
}

impl Key<'_> {
    /// The version counts as spelled: a registry may hold different files for two versions that
    /// its ecosystem calls equal, such as Maven's `1.0` and `1.0.0`.
    pub fn id(&self) -> FileId {
        FileId(digest(&[
            self.remote.as_bytes(),
            self.address.as_bytes(),
            self.name.key().as_bytes(),
            self.version.as_str().as_bytes(),
            self.file.as_bytes(),
        ]))
    }

    pub(crate) fn tags(&self) -> Tags {
        Tags {
            package: package_tag(self.name),
            version: version_tag(self.version),
        }
    }
}

/// A digest of a [`Key`]. Names chosen by package authors never reach the file system.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(pub(crate) [u8; 16]);

impl FileId {
    pub(crate) fn shard(self) -> u8 {
        self.0[0]
    }

    pub(crate) fn number(self) -> u128 {
        u128::from_be_bytes(self.0)
    }
}

/// What a purge matches on. Equivalent spellings have equal tags.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tags {
    pub package: u64,
    pub version: u64,
}

pub(crate) fn package_tag(name: &PackageName) -> u64 {
    let ecosystem = name.ecosystem().as_str();
    u64::from_be_bytes(digest(&[ecosystem.as_bytes(), name.key().as_bytes()]))
}

pub(crate) fn version_tag(version: &Version) -> u64 {
    u64::from_be_bytes(digest(&[version.canonical().as_bytes()]))
}

fn digest<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    let digest = hasher.finalize();
    std::array::from_fn(|position| digest[position])
}
