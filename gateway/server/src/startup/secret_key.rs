//! The key that signs tokens and encrypts stored secrets, when `SECRET_KEY` does not give one.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use gateway_model::Secret;
use tempfile::NamedTempFile;

use crate::{
    InvalidSetting, auth,
    settings::{Settings, parse_secret_key},
};

const FILE_NAME: &str = "secret.key";

pub fn resolve(settings: &Settings) -> Result<Secret, InvalidSetting> {
    if let Some(key) = &settings.secret_key {
        return Ok(key.clone());
    }
    let file = settings.data_dir.join(FILE_NAME);
    let unusable =
        |reason: String| InvalidSetting::new("DATA_DIR", format!("{}: {reason}", file.display()));
    if !file.exists() {
        generate(&settings.data_dir, &file).map_err(|error| unusable(error.to_string()))?;
    }
    if settings.database_url.is_some() {
        tracing::warn!(
            file = %file.display(),
            "SECRET_KEY is not set; no other replica can use this database without the key in this file"
        );
    }
    let text = fs::read_to_string(&file).map_err(|error| unusable(error.to_string()))?;
    parse_secret_key(&text).map_err(unusable)
}

/// Readable by its owner only, and whole or absent even after a crash.
fn generate(directory: &Path, file: &Path) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(directory)?;
    writeln!(draft, "{}", auth::random_text::<32>())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => fs::File::open(directory)?.sync_all(),
    }
}
