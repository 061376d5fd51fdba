//! A package's metadata, parsed once and cut down to what decisions and downloads need.

use std::sync::Arc;

use gateway_model::{Digest, Facts, ReleaseType, Version};
use url::Url;

/// The versions that one remote has of one package.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    releases: Vec<Release>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    pub version: Version,
    pub facts: Facts,
    /// Its files, where the metadata names them; other protocols derive addresses from the path.
    pub files: Vec<FileSource>,
}

/// Where a file is upstream.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileSource {
    /// As in [`PackageFile::file_name`](crate::PackageFile::file_name).
    pub file_name: String,
    pub url: Url,
    pub digest: Option<Digest>,
    pub size: Option<u64>,
}

impl Listing {
    pub fn new(mut releases: Vec<Release>) -> Self {
        releases.sort_by(|a, b| a.version.cmp(&b.version));
        releases.shrink_to_fit();
        Self { releases }
    }

    /// The releases of all `listings`, lowest first, each with its listing's position. A version
    /// belongs to the first listing that has it.
    pub fn merge(listings: &[Arc<Self>]) -> Vec<(usize, &Release)> {
        let mut merged = Vec::new();
        for (position, listing) in listings.iter().enumerate() {
            let is_new = |release: &&Release| {
                listings[..position]
                    .iter()
                    .all(|earlier| earlier.release(&release.version).is_none())
            };
            merged.extend(
                listing
                    .releases
                    .iter()
                    .filter(is_new)
                    .map(|release| (position, release)),
            );
        }
        merged.sort_by(|(_, a), (_, b)| a.version.cmp(&b.version));
        merged
    }

    /// Lowest version first.
    pub fn releases(&self) -> &[Release] {
        &self.releases
    }

    pub fn release(&self, version: &Version) -> Option<&Release> {
        closest_spelling(&self.releases, version, |release| &release.version)
    }

    /// The next lower version; for a stable one, the next lower stable one.
    pub fn predecessor(&self, version: &Version) -> Option<&Release> {
        let is_stable = |version: &Version| version.release_type() == ReleaseType::Stable;
        let lower = &self.releases[..self.releases.partition_point(|r| r.version < *version)];
        let stable = lower.iter().rfind(|release| is_stable(&release.version));
        stable.filter(|_| is_stable(version)).or(lower.last())
    }

    /// The release published last, or the highest where the listing has no dates. A commit to a
    /// branch is no release, so a branch counts only where there is nothing else.
    pub fn newest(&self) -> Option<&Release> {
        self.releases.iter().max_by_key(|release| {
            let Release { version, facts, .. } = release;
            (version.is_comparable(), facts.published_at.known())
        })
    }

    pub fn file(&self, version: &Version, file_name: &str) -> Option<&FileSource> {
        let files = &self.release(version)?.files;
        files.iter().find(|file| file.file_name == file_name)
    }

    /// Roughly the memory that it takes.
    pub fn weight(&self) -> usize {
        let file = |file: &FileSource| {
            size_of::<FileSource>() + file.file_name.len() + file.url.as_str().len() + 64
        };
        let release = |release: &Release| {
            size_of::<Release>() + 160 + release.files.iter().map(file).sum::<usize>()
        };
        self.releases.iter().map(release).sum()
    }
}

/// Searches sorted `items`. Of equivalent versions, such as `1.0` and `1.0.0`, the one spelled as
/// asked wins.
pub(crate) fn closest_spelling<'a, T>(
    items: &'a [T],
    wanted: &Version,
    version: impl Fn(&T) -> &Version,
) -> Option<&'a T> {
    let rest = &items[items.partition_point(|item| version(item) < wanted)..];
    let equivalent = &rest[..rest.partition_point(|item| version(item) == wanted)];
    let exact = equivalent
        .iter()
        .find(|item| version(item).as_str() == wanted.as_str());
    exact.or(equivalent.first())
}
