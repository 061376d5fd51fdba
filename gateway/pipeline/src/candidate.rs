//! What is judged.

use std::sync::Arc;

use gateway_model::{Caller, FileRole, PackageName, ReleaseType, Subject, Version};
use gateway_protocols::{Listing, PackageFile, Release};

use crate::table::Member;

/// One version, as one remote would supply it.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub member: &'a Member,
    pub name: &'a PackageName,
    pub version: &'a Version,
    /// The file, in a download.
    pub file: Option<&'a PackageFile>,
    /// The file name of one of the version's builds. Without it, a typical one stands for them all.
    pub build: Option<&'a str>,
    /// That remote's listing, where it has been read already.
    pub listing: Option<&'a Arc<Listing>>,
}

impl<'a> Candidate<'a> {
    pub fn new(member: &'a Member, name: &'a PackageName, version: &'a Version) -> Self {
        Self {
            member,
            name,
            version,
            file: None,
            build: None,
            listing: None,
        }
    }

    pub fn of_file(member: &'a Member, file: &'a PackageFile) -> Self {
        Self {
            file: Some(file),
            build: member.remote.protocol().build_of(&file.file_name),
            ..Self::new(member, &file.name, &file.version)
        }
    }

    pub fn subject(self, caller: &'a Caller) -> Subject<'a> {
        Subject {
            caller,
            name: self.name,
            version: self.version,
            file: (self.file.map(|file| file.file_name.as_str())).or(self.build),
            role: self.file.map_or(FileRole::Content, |file| file.role),
            repositories: &self.member.through,
            visibility: self.member.remote.visibility(),
        }
    }

    pub fn release(self) -> Option<&'a Release> {
        self.listing?.release(self.version)
    }

    /// Nobody is moved from a release to a prerelease, a branch or a yanked version.
    pub fn can_replace(self, pinned: &Version) -> bool {
        let is_yanked = self.name.ecosystem().capabilities().resolvers_skip_yanked
            && (self.release())
                .is_some_and(|it| matches!(it.facts.deprecation.known(), Some(Some(_))));
        self.version != pinned
            && self.version.is_comparable()
            && [ReleaseType::Stable, pinned.release_type()].contains(&self.version.release_type())
            && !is_yanked
    }

    pub fn with_build(self, file_name: &'a str) -> Self {
        let build = Some(file_name);
        Self { build, ..self }
    }
}
