//! The licence in a distribution's core metadata (`METADATA` or `PKG-INFO`).

use std::io::{self, Cursor, Read};

use flate2::read::GzDecoder;
use gateway_model::WithoutBom;
use serde::Deserialize;

use super::file_name::has_extension;
use crate::license_name::spdx_id;

/// The most of a metadata file that is read. Its headers come first.
const LONGEST_METADATA: u64 = 1 << 20;
/// The most of a source archive that is unpacked in search of that file.
const LONGEST_SEARCH: u64 = 512 << 20;
const LONGEST_TITLE: usize = 100;

/// The three places where a licence has been declared over the years. The names are those of the
/// JSON API.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Declaration {
    license_expression: Option<String>,
    license: Option<String>,
    #[serde(default)]
    classifiers: Vec<String>,
}

impl Declaration {
    /// `None` when `metadata` is no such file.
    pub fn from_headers(metadata: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(metadata);
        let headers = text.without_bom().lines();
        let (mut declaration, mut is_metadata) = (Self::default(), false);
        for line in headers.take_while(|line| !line.is_empty()) {
            // A continuation line starts with a space, so it matches no name.
            let (name, value) = line.split_once(':').unwrap_or_default();
            let value = value.trim().to_owned();
            match name.to_ascii_lowercase().as_str() {
                "metadata-version" => is_metadata = true,
                "license-expression" => declaration.license_expression = Some(value),
                "license" => declaration.license = Some(value),
                "classifier" => declaration.classifiers.push(value),
                _ => {}
            }
        }
        is_metadata.then_some(declaration)
    }

    pub fn from_archive(file_name: &str, archive: &[u8]) -> io::Result<Option<Self>> {
        let is_zip = ["whl", "zip", "egg"]
            .iter()
            .any(|e| has_extension(file_name, e));
        let metadata = if is_zip {
            from_zip(archive)?
        } else {
            from_tar_gz(archive)?
        };
        Ok(Self::from_headers(&metadata))
    }

    /// An SPDX expression where the declaration allows one, else the author's own words.
    pub fn license(&self) -> Option<String> {
        let stated = |field: &Option<String>| {
            let line = field.as_deref()?.trim().lines().next()?.trim();
            (line != "UNKNOWN").then(|| line.chars().take(LONGEST_TITLE).collect::<String>())
        };
        let expression = self.license_expression.as_deref().map(str::trim);
        if let Some(expression) = expression.filter(|expression| !expression.is_empty()) {
            return Some(expression.to_owned());
        }
        let title = stated(&self.license);
        let recognised = title.as_deref().and_then(|title| {
            let is_expression = spdx::Expression::parse(title).is_ok();
            is_expression
                .then(|| title.to_owned())
                .or_else(|| spdx_id(title))
        });
        recognised.or_else(|| self.classified()).or(title)
    }

    /// Several classifiers conventionally offer a choice.
    fn classified(&self) -> Option<String> {
        let titles = self.classifiers.iter().filter_map(|classifier| {
            let title = classifier.strip_prefix("License ::")?.rsplit("::").next()?;
            Some(title.trim()).filter(|title| !matches!(*title, "OSI Approved" | "DFSG approved"))
        });
        let as_reference = |title: &str| {
            let words = title.split(|c: char| !c.is_ascii_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            format!("LicenseRef-{}", words.join("-"))
        };
        let ids: Vec<_> = titles
            .map(|title| spdx_id(title).unwrap_or_else(|| as_reference(title)))
            .collect();
        (!ids.is_empty()).then(|| ids.join(" OR "))
    }
}

/// The project's own, one folder deep; bundled projects have theirs deeper.
fn is_metadata_path(path: &str) -> bool {
    match path.trim_start_matches("./").split_once('/') {
        Some((folder, "METADATA")) => folder.ends_with(".dist-info"),
        Some((_, "PKG-INFO")) => true,
        _ => false,
    }
}

fn from_zip(archive: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive))?;
    for index in 0..archive.len() {
        if is_metadata_path(&String::from_utf8_lossy(
            archive.by_index_raw(index)?.name_raw(),
        )) {
            return read_start(archive.by_index(index)?);
        }
    }
    Ok(Vec::new())
}

fn from_tar_gz(archive: &[u8]) -> io::Result<Vec<u8>> {
    for entry in tar::Archive::new(GzDecoder::new(archive).take(LONGEST_SEARCH)).entries()? {
        let entry = entry?;
        if is_metadata_path(&String::from_utf8_lossy(&entry.path_bytes())) {
            return read_start(entry);
        }
    }
    Ok(Vec::new())
}

fn read_start(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(LONGEST_METADATA).read_to_end(&mut start)?;
    Ok(start)
}
