//! The facts that only a `.crate` file holds.

use std::io::{self, Read};

use flate2::read::GzDecoder;
use gateway_model::{Fact, Facts, WithoutBom};
use toml::{Table, Value};

/// As much as Cargo itself unpacks of a crate.
const LONGEST_SEARCH: u64 = 512 << 20;
const LONGEST_MANIFEST: u64 = 8 << 20;

/// For a crate that points to a file in place of naming its licence.
const LICENSE_FILE: &str = "LicenseRef-license-file";

pub(super) fn facts(archive: &[u8]) -> io::Result<Facts> {
    let (mut manifest, mut has_build_rs) = (None, false);
    for entry in tar::Archive::new(GzDecoder::new(archive).take(LONGEST_SEARCH)).entries()? {
        let entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match path.split_once('/') {
            // Of two manifests, the later overwrites the earlier when Cargo unpacks them.
            Some((_, "Cargo.toml")) => {
                manifest = Some(io::read_to_string(entry.take(LONGEST_MANIFEST))?);
            }
            Some((_, "build.rs")) => has_build_rs = true,
            _ => {}
        }
    }
    let manifest = manifest.ok_or_else(|| io::Error::other("it has no Cargo.toml"))?;
    let manifest: Table = toml::from_str(manifest.without_bom())
        .map_err(|error| io::Error::other(format!("its Cargo.toml: {}", error.message())))?;
    Ok(Facts {
        license: Fact::Known(license(&manifest).map(Into::into)),
        install_scripts: Fact::Known(runs_at_build_time(&manifest, has_build_rs)),
        ..Facts::default()
    })
}

/// `[project]` is what `[package]` was once called.
fn package_field<'a>(manifest: &'a Table, key: &str) -> Option<&'a Value> {
    manifest
        .get("package")
        .or(manifest.get("project"))?
        .get(key)
}

/// Old crates write `MIT/Apache-2.0` for a choice.
fn license(manifest: &Table) -> Option<String> {
    let named = package_field(manifest, "license").and_then(Value::as_str);
    let Some(named) = named.filter(|named| !named.trim().is_empty()) else {
        return package_field(manifest, "license-file").map(|_| LICENSE_FILE.to_owned());
    };
    let choices: Vec<_> = named.split('/').map(str::trim).collect();
    Some(choices.join(" OR "))
}

/// A build script and a procedural macro both run on the machine that builds.
fn runs_at_build_time(manifest: &Table, has_build_rs: bool) -> bool {
    let has_script = package_field(manifest, "build")
        .map_or(has_build_rs, |build| build.as_bool() != Some(false));
    let library = |keys: [&str; 2]| keys.into_iter().find_map(|k| manifest.get("lib")?.get(k));
    let kinds = library(["crate-type", "crate_type"]).and_then(Value::as_array);
    has_script
        || library(["proc-macro", "proc_macro"]).and_then(Value::as_bool) == Some(true)
        || kinds.is_some_and(|kinds| kinds.contains(&"proc-macro".into()))
}
