//! What each package manager needs to use the agent as its proxy and to trust its CA.
//!
//! Every ecosystem is prepared for every command, since a script or `make` may start any client.
//! A module has up to three functions:
//!
//! - `variables` gives what holds wherever the agent runs. It is all that a pod gets.
//! - `write_files` writes the files that those variables name.
//! - `prepare` adapts them to the user's own settings. It fails if a client would go round the agent.

mod bypass;
mod cargo;
mod client;
mod composer;
mod environment;
mod go;
mod invocation;
mod java;
mod npm;
mod nuget;
mod prepared;
mod proxy;
mod pypi;
mod rubygems;
mod run;
mod settings;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod trust;

use std::path::Path;

use url::Url;

pub use self::{
    composer::forbid_clones,
    environment::Environment,
    invocation::Invocation,
    prepared::Prepared,
    proxy::{AGENT_VARIABLE, OwnProxy},
    run::{AgentAddress, BUNDLE_FILE, CA_FILE, Run},
};

/// The programs that the shell line runs under `exec`.
pub const COMMANDS: &[&str] = &[
    "npm", "npx", "corepack", "pnpm", "pnpx", "yarn", "bun", "bunx", "pip", "pip3", "pipx", "uv",
    "uvx", "poetry", "cargo", "go", "mvn", "mvnd", "gradle", "dotnet", "composer", "bundle",
    "bundler", "gem",
];

/// The variables for a container that shares `folder` with an agent at `proxy`.
pub fn pod_environment(proxy: &Url, folder: &Path) -> Vec<(String, String)> {
    let mut variables = proxy::variables(proxy, folder);
    variables.extend(npm::variables(proxy, folder));
    variables.extend(pypi::variables(proxy, folder));
    variables.extend(cargo::variables(proxy, folder));
    variables.extend(go::variables());
    variables.extend(java::variables(proxy, folder));
    variables.extend(composer::variables(folder));
    variables.extend(rubygems::variables(folder));
    let variables = variables.into_iter();
    variables
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

/// Writes the files that [`pod_environment`] names, other than [`BUNDLE_FILE`] and [`CA_FILE`].
pub fn write_files(agent: &AgentAddress) -> anyhow::Result<()> {
    java::write_files(agent)?;
    rubygems::write_files(agent)
}

/// Writes the files that the command needs, and says how to start it.
pub fn prepare(run: &Run) -> anyhow::Result<Prepared> {
    check_options(run.invocation())?;
    write_files(run.agent)?;
    let mut prepared = Prepared {
        command: run.command.to_vec(),
        ..Prepared::default()
    };
    for (name, value) in pod_environment(&run.agent.proxy, run.agent.folder) {
        prepared.set(&name, value);
    }
    proxy::prepare(run, &mut prepared)?;
    npm::prepare(run, &mut prepared)?;
    pypi::prepare(run, &mut prepared)?;
    cargo::prepare(run, &mut prepared)?;
    go::prepare(run, &mut prepared);
    java::prepare(run, &mut prepared)?;
    nuget::prepare(run, &mut prepared)?;
    composer::prepare(run, &mut prepared)?;
    rubygems::prepare(run, &mut prepared)?;
    proxy::remove_other_spellings(run, &mut prepared);
    bypass::warn_of_silent_clients(run, &mut prepared);
    Ok(prepared)
}

/// Fails if one of the command's own options would take it round the agent.
pub fn check_options(invocation: Invocation) -> anyhow::Result<()> {
    bypass::refuse_options(invocation, &npm::CLIENTS)?;
    bypass::refuse_options(invocation, &["pip"])?;
    cargo::check_options(invocation)?;
    rubygems::check_options(invocation)
}

/// The proxy in the settings of the package manager that a command starts. [`prepare`] overrides
/// that setting, so the agent has to follow it instead.
pub fn own_proxy(invocation: Invocation) -> Option<OwnProxy> {
    let finders = [
        npm::own_proxy,
        pypi::own_proxy,
        cargo::own_proxy,
        java::own_proxy,
        rubygems::own_proxy,
    ];
    finders.iter().find_map(|find| find(invocation))
}

/// The CAs, as PEM, in the settings of the package manager that a command starts. The agent needs
/// them for the requests that it passes on to a registry, such as those that publish.
pub fn own_cas(invocation: Invocation) -> String {
    match invocation.client().as_str() {
        client if npm::CLIENTS.contains(&client) => npm::own_cas(invocation).pem(),
        "pip" => pypi::pip_cas(invocation).pem(),
        "poetry" => pypi::poetry_cas(invocation).pem(),
        "cargo" => cargo::own_cas(invocation).pem(),
        client if java::CLIENTS.contains(&client) => java::own_cas(invocation),
        "composer" => composer::own_cas(invocation).pem(),
        "bundle" | "bundler" | "gem" => rubygems::own_cas(invocation).pem(),
        _ => String::new(),
    }
}
