//! Every format, read through the crate's public interface. What real clients write is tested in
//! the `clients` suite of `e2e`.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod broken;
mod formats;
mod variants;

use gateway_lockfiles::{Broken, Format, Lockfile};

/// Each sample after the name that it would have in a project. `SECRET` marks their credentials.
const SAMPLES: &[(&str, &str)] = &[
    ("package-lock.json", include_str!("samples/npm-3.json")),
    ("package-lock.json", include_str!("samples/npm-1.json")),
    ("pnpm-lock.yaml", include_str!("samples/pnpm-5.yaml")),
    ("pnpm-lock.yaml", include_str!("samples/pnpm-6.yaml")),
    ("pnpm-lock.yaml", include_str!("samples/pnpm-9.yaml")),
    ("yarn.lock", include_str!("samples/yarn-1.txt")),
    ("yarn.lock", include_str!("samples/yarn-berry.yaml")),
    ("requirements.txt", include_str!("samples/pip.txt")),
    ("uv.lock", include_str!("samples/uv.toml")),
    ("poetry.lock", include_str!("samples/poetry.toml")),
    ("go.mod", include_str!("samples/go.txt")),
    ("gradle.lockfile", include_str!("samples/gradle.txt")),
    ("packages.lock.json", include_str!("samples/nuget.json")),
    ("Cargo.lock", include_str!("samples/crates.toml")),
    ("composer.lock", include_str!("samples/php.json")),
    ("Gemfile.lock", include_str!("samples/bundler.txt")),
    ("bom.json", include_str!("samples/cyclonedx.json")),
];

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Lockfile, Broken> {
    Format::of(name).unwrap().read(content.as_ref())
}
