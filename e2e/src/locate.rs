//! Where programs and data are, and what to say when they are missing.

use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
};

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the e2e crate is inside the workspace")
}

/// One of our own binaries: from `E2E_BIN_DIR` if set, else from the debug build.
pub fn built_program(name: &str) -> PathBuf {
    let folder = env::var_os("E2E_BIN_DIR").map_or_else(
        || Path::new(&env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("debug"),
        PathBuf::from,
    );
    let program = workspace().join(folder).join(name);
    assert!(
        program.is_file(),
        "{} is missing; run `cargo build --workspace --bins`",
        program.display()
    );
    program
}

pub(crate) fn home() -> PathBuf {
    env::home_dir().expect("HOME is set")
}

/// The folder that `./test` installs tools into, then `PATH`.
pub(crate) fn search_path() -> Vec<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(|| home().join(".cache"), PathBuf::from);
    let tools = env::var_os("PACKAGE_GATEWAY_TOOLS")
        .map_or_else(|| cache.join("package-gateway/tools"), PathBuf::from);
    let mut folders = vec![tools.join("bin")];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders
}

pub fn find_tool(name: &str) -> Option<PathBuf> {
    search_path()
        .into_iter()
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
}

/// The folder that `./test public-data` was given.
pub fn public_data() -> PathBuf {
    env::var_os("PUBLIC_DATA")
        .expect("PUBLIC_DATA is set")
        .into()
}

/// Reports the running test as skipped, in the form that `./test` counts.
pub fn skip(reason: &str) {
    let thread = thread::current();
    let line = format!("SKIPPED {}: {reason}\n", thread.name().unwrap_or("e2e"));
    // The test runner would capture `eprintln!`, and discard it when the test passes.
    io::stderr()
        .write_all(line.as_bytes())
        .expect("write to stderr");
}
