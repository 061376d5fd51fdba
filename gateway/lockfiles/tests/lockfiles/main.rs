//! Every format, read through the crate's public interface. What real clients write is tested in
//! the `clients` suite of `e2e`.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod broken;
mod formats;
mod package_lists;
mod spellings;
mod variants;
mod written;

use gateway_lockfiles::{Broken, Format, Lockfile};

/// Each sample after the name that it would have in a project. `SECRET` marks their credentials.
#[rustfmt::skip]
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
    ("bun.lock", include_str!("written/samples/bun.txt")),
    ("pylock.toml", include_str!("written/samples/pylock-uv.toml")),
    ("pylock.toml", include_str!("written/samples/pylock-pip.toml")),
    ("pylock.toml", include_str!("written/samples/pylock-pdm.toml")),
    ("pdm.lock", include_str!("written/samples/pdm.toml")),
    ("pdm.lock", include_str!("written/samples/pdm-static.toml")),
    ("Pipfile.lock", include_str!("written/samples/pipenv.json")),
    ("go.sum", include_str!("written/samples/go-sum.txt")),
    ("verification-metadata.xml", include_str!("written/samples/gradle.xml")),
    ("packages.config", include_str!("written/samples/nuget.xml")),
    ("bom.xml", include_str!("written/samples/cyclonedx-npm.xml")),
    ("bom.xml", include_str!("written/samples/cyclonedx-py.xml")),
    ("bom.xml", include_str!("written/samples/cyclonedx-syft.xml")),
    ("app.spdx.json", include_str!("written/samples/spdx-npm.json")),
    ("app.spdx.json", include_str!("written/samples/spdx-syft.json")),
];

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Lockfile, Broken> {
    let bytes = content.as_ref();
    Format::of(name).unwrap().with_content(bytes).read(bytes)
}
