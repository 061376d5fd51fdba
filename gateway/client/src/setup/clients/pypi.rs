//! pip, uv and Poetry.

use std::process::{Command, Stdio};

use itertools::Itertools;

use super::OWN_NAME;
use crate::setup::{
    edit::{Setting, TOKEN},
    helper::{KEYRING_PROGRAM, Protocol},
    locations,
    machine::Machine,
    plan::{Plan, quoted, version_numbers},
    syntax::Syntax,
};

pub fn pip(plan: &mut Plan<'_>) -> anyhow::Result<()> {
    let path = locations::pip(plan.machine);
    let original = plan.original(&path, Syntax::Ini)?;
    let uses_helper = plan.helper(Protocol::Keyring).is_some()
        && pip_runs_keyring(plan.machine)
        && plan.helper_on_path(KEYRING_PROGRAM, Protocol::Keyring);
    let index = if uses_helper {
        // Older versions of pip ask the helper only where they have a user name.
        format!("{}simple/", plan.repository).replacen("://", "://token@", 1)
    } else {
        format!("{}simple/", plan.address_with_token())
    };
    let mut settings = vec![Setting::new(&["global", "index-url"], &index)];
    // A command's own section wins over `[global]`.
    for command in ["install", "download", "wheel"] {
        if !original[command]["index-url"].is_null() {
            settings.push(Setting::new(&[command, "index-url"], &index));
        }
    }
    if uses_helper {
        settings.push(Setting::new(&["global", "keyring-provider"], "subprocess"));
    }
    if plan.is_plain_http() {
        let hosts = original["global"]["trusted-host"]
            .as_str()
            .unwrap_or_default();
        let hosts = hosts
            .split_whitespace()
            .chain([plan.host()])
            .unique()
            .join(" ");
        settings.push(Setting::new(&["global", "trusted-host"], hosts));
    }
    plan.set(path, Syntax::Ini, settings);
    Ok(())
}

pub fn uv(plan: &mut Plan<'_>) {
    let index =
        |name: &str, value: &str| Setting::new(&["index", "default=true", name], quoted(value));
    let mut settings = vec![index("name", "gateway")];
    if plan.helper_on_path(KEYRING_PROGRAM, Protocol::Keyring) {
        settings.extend([
            index("url", &format!("{}simple/", plan.repository)),
            index("authenticate", "always"),
            Setting::new(&["keyring-provider"], quoted("subprocess")),
        ]);
    } else {
        // uv keeps the credentials of an address out of uv.lock.
        settings.push(index(
            "url",
            &format!("{}simple/", plan.address_with_token()),
        ));
    }
    plan.set(locations::uv(plan.machine), Syntax::Toml, settings);
}

/// Poetry finds credentials by a source's name, or else by the address of a repository in its own settings.
pub fn poetry(plan: &mut Plan<'_>) {
    let field = |table, name, value: &str| Setting::new(&[table, OWN_NAME, name], quoted(value));
    let address = field(
        "repositories",
        "url",
        &format!("{}simple/", plan.repository),
    );
    let credentials = vec![
        field("http-basic", "username", "token"),
        field("http-basic", "password", TOKEN),
    ];
    let folder = locations::poetry(plan.machine);
    plan.set(folder.join("config.toml"), Syntax::Toml, vec![address]);
    plan.set(folder.join("auth.toml"), Syntax::Toml, credentials);
    plan.notes.push(
        "Poetry takes its registry only from a project. Run it under `package-gateway exec`, or give \
         each project the source that `package-gateway setup poetry --only pyproject.toml` prints.",
    );
}

/// Since version 23.1. `pip` and `pip3` may be two versions, which read the same file.
fn pip_runs_keyring(machine: &Machine) -> bool {
    let version = |pip| {
        let output = Command::new(pip)
            .arg("--version")
            .stdin(Stdio::null())
            .output()
            .ok()?;
        Some(version_numbers(
            str::from_utf8(&output.stdout).ok()?.strip_prefix("pip ")?,
        ))
    };
    let programs = ["pip", "pip3"].map(|name| machine.programs(name).into_iter().next());
    let oldest = programs.into_iter().flatten().map(version).min().flatten();
    oldest.is_some_and(|version| version >= vec![23, 1])
}
