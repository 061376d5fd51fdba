//! Settings that would take a client round the agent, and that no variable overrides.

use std::path::Path;

use anyhow::bail;

use super::{
    client::{self, Client},
    invocation::Invocation,
    prepared::Prepared,
    run::Run,
};

const ADVICE: &str =
    "Remove it, and name your proxy in HTTPS_PROXY and NO_PROXY, which the agent follows";

const PROXY_OPTIONS: [&str; 6] = [
    "proxy",
    "httpproxy",
    "httpsproxy",
    "noproxy",
    "noproxyenv",
    "nohttpsproxy",
];

pub(super) fn setting_error(client: &str, key: &str, file: &Path) -> anyhow::Error {
    let file = file.display();
    anyhow::anyhow!("`{key}` in {file} would take {client} round the gateway. {ADVICE}")
}

pub(super) fn option_error(option: &str) -> anyhow::Error {
    anyhow::anyhow!("`{option}` would take this command round the gateway. {ADVICE}")
}

/// Refuses to run `client` if `check` has found a problem.
pub(super) fn refuse(
    run: &Run,
    prepared: &mut Prepared,
    client: &Client,
    check: anyhow::Result<()>,
) -> anyhow::Result<()> {
    check.or_else(|problem| client.refuse(run, prepared, problem.to_string()))
}

/// Fails for an option such as `--proxy` or pnpm's `--config.httpsProxy`.
pub(super) fn refuse_options(invocation: Invocation, clients: &[&str]) -> anyhow::Result<()> {
    for option in invocation.options_of(clients) {
        let name = option.name.trim_start_matches("--config.");
        if PROXY_OPTIONS.contains(&name.replace('-', "").to_lowercase().as_str()) {
            bail!(option_error(option.name));
        }
    }
    Ok(())
}

/// Such a client is guarded for the registries that the gateway lists, which its own may not be among.
pub(super) fn warn_of_silent_clients(run: &Run, prepared: &mut Prepared) {
    for program in run.routes.silent_clients() {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        if client::is_script(run) || name.starts_with(&run.program()) {
            prepared.warn(format!(
                "the agent could not learn which registry is built into {name}, so {name} goes \
                 round the gateway unless a remote has that registry as its address or an alias"
            ));
        }
    }
}
