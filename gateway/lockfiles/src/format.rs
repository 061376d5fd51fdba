//! Telling a file's format by its name.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{Broken, Lockfile, entries::Entries, formats, text::Text};

/// A kind of lockfile, called by its usual file name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = LockfileFormat)]
pub enum Format {
    #[serde(rename = "package-lock.json")]
    Npm,
    #[serde(rename = "pnpm-lock.yaml")]
    Pnpm,
    #[serde(rename = "yarn.lock")]
    Yarn,
    #[serde(rename = "requirements.txt")]
    Requirements,
    #[serde(rename = "uv.lock")]
    Uv,
    #[serde(rename = "poetry.lock")]
    Poetry,
    #[serde(rename = "go.mod")]
    GoMod,
    #[serde(rename = "gradle.lockfile")]
    Gradle,
    #[serde(rename = "packages.lock.json")]
    Nuget,
    #[serde(rename = "Cargo.lock")]
    Cargo,
    #[serde(rename = "composer.lock")]
    Composer,
    #[serde(rename = "Gemfile.lock")]
    Bundler,
    #[serde(rename = "bom.json")]
    CycloneDx,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "is not the name of a lockfile; use package-lock.json, pnpm-lock.yaml, yarn.lock, \
     requirements.txt, uv.lock, poetry.lock, go.mod, gradle.lockfile, packages.lock.json, \
     Cargo.lock, composer.lock, Gemfile.lock, or CycloneDX such as bom.json"
)]
pub struct UnknownFormat;

/// A part of the name, and its end. The first row that fits decides.
const NAMES: &[(&str, &str, Format)] = &[
    ("", ".cdx.json", Format::CycloneDx),
    ("package-lock", ".json", Format::Npm),
    ("npm-shrinkwrap", ".json", Format::Npm),
    ("packages.", ".lock.json", Format::Nuget),
    ("packages.lock", ".json", Format::Nuget),
    ("", ".json", Format::CycloneDx),
    ("pnpm-lock", ".yaml", Format::Pnpm),
    ("pnpm-lock", ".yml", Format::Pnpm),
    ("", ".txt", Format::Requirements),
    ("requirements", ".in", Format::Requirements),
    ("requirements", ".lock", Format::Requirements),
    ("", ".py.lock", Format::Uv),
    ("gemfile", ".lock", Format::Bundler),
    ("", "gems.locked", Format::Bundler),
    ("yarn", ".lock", Format::Yarn),
    ("poetry", ".lock", Format::Poetry),
    ("cargo", ".lock", Format::Cargo),
    ("composer", ".lock", Format::Composer),
    ("uv", ".lock", Format::Uv),
    ("go", ".mod", Format::GoMod),
    ("", ".lockfile", Format::Gradle),
];

impl Format {
    /// Folders, in either style, and letter case make no difference.
    pub fn of(path: &str) -> Result<Self, UnknownFormat> {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let name = name.trim().to_ascii_lowercase();
        let mut rows = NAMES.iter();
        rows.find(|(part, end, _)| name.contains(part) && name.ends_with(end))
            .map(|&(.., format)| format)
            .ok_or(UnknownFormat)
    }

    pub fn read(self, bytes: &[u8]) -> Result<Lockfile, Broken> {
        let read = match self {
            Self::Npm => formats::npm::read,
            Self::Pnpm => formats::pnpm::read,
            Self::Yarn => formats::yarn::read,
            Self::Requirements => formats::requirements::read,
            Self::Uv => formats::uv::read,
            Self::Poetry => formats::poetry::read,
            Self::GoMod => formats::go::read,
            Self::Gradle => formats::gradle::read,
            Self::Nuget => formats::nuget::read,
            Self::Cargo => formats::cargo::read,
            Self::Composer => formats::composer::read,
            Self::Bundler => formats::bundler::read,
            Self::CycloneDx => formats::cyclonedx::read,
        };
        let text = Text::decode(bytes)?;
        // Only `pip freeze` writes nothing at all. Elsewhere an empty file is a step that failed.
        if text.as_str().trim().is_empty() && self != Self::Requirements {
            return Err(Broken::at(1, "the file is empty"));
        }
        let mut entries = Entries::default();
        read(&text, &mut entries)?;
        Ok(entries.finish())
    }
}
