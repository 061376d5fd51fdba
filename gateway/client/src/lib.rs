//! The commands that call a running gateway.

mod agent;
mod api_error;
mod check;
pub mod command_line;
mod connection;
mod credentials;
mod desktop;
mod doctor;
mod documents;
mod exec;
mod import_malware;
mod login;
mod manifests;
mod package_managers;
mod replay;
mod routing;
mod saved_login;
mod session;
mod setup;
mod terminal;
mod token;

use std::process::ExitCode;

use anyhow::Context;
use clap::Subcommand;

pub use self::{
    agent::DEFAULT_AGENT_PORT,
    api_error::ApiError,
    connection::{Connection, ConnectionOptions},
    manifests::manifests_as_yaml,
    package_managers::pod_environment,
    terminal::{print, printable},
};

/// The exit status of a command that could not do its work.
pub const ERROR_STATUS: u8 = 2;

#[derive(Subcommand)]
pub enum Command {
    /// Sign in through the browser, and keep a credential for this machine.
    Login(login::Login),
    /// Revoke this machine's credential, and forget it.
    Logout(login::Logout),
    /// Run a command whose downloads go through the gateway, with nothing else configured.
    Exec(exec::Exec),
    /// Print shell functions that always run the package managers under `exec`.
    ShellInit(exec::ShellInit),
    /// Run the proxy of `exec` on its own, such as in a sidecar.
    Agent(agent::Agent),
    /// Check lockfiles against the gateway's policies, without downloading anything.
    Check(check::Check),
    /// Say what Policy manifests would have done to past downloads.
    Replay(replay::Replay),
    /// Print the gateway's configuration as manifests.
    Export(manifests::Export),
    /// Make the gateway's configuration match manifests, without Kubernetes.
    Apply(manifests::Apply),
    /// Block a published list of bad package versions, as one incident.
    ImportMalware(import_malware::ImportMalware),
    /// Mint a CI token, with a service account's key or the job's own OIDC token.
    Token(token::Token),
    /// Point package managers at the gateway, or print one's configuration.
    Setup(setup::Setup),
    /// Say what goes through the gateway here, what goes round it, and how to fix that.
    Doctor(doctor::Doctor),
    /// Give a package manager this machine's credential. It is run by the settings that setup writes.
    #[command(hide = true)]
    Credential(setup::Credential),
}

/// How a command that did its work ends. One that could not exits with 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Exits with 0.
    Passed,
    /// Exits with 1: the gateway blocks, or would block, something. For `apply` a dry run has found
    /// a difference, for `export` a record is left out, and for `import-malware` a line.
    Blocked,
}

impl Outcome {
    fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Blocked }
    }
}

impl Command {
    pub fn run(self) -> ExitCode {
        let outcome = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .context("could not start the async runtime")
            .and_then(|runtime| runtime.block_on(self.execute()));
        match outcome {
            Ok(Outcome::Passed) => ExitCode::SUCCESS,
            Ok(Outcome::Blocked) => ExitCode::FAILURE,
            Err(error) => {
                terminal::report(&error);
                ExitCode::from(ERROR_STATUS)
            }
        }
    }

    async fn execute(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Login(login) => login.run().await,
            Self::Logout(logout) => logout.run().await,
            Self::Exec(exec) => exec.run().await,
            Self::ShellInit(init) => init.run(),
            Self::Agent(agent) => agent.run().await,
            Self::Check(check) => check.run().await,
            Self::Replay(replay) => replay.run().await,
            Self::Export(export) => export.run().await,
            Self::Apply(apply) => apply.run().await,
            Self::ImportMalware(import) => import.run().await,
            Self::Token(token) => token.run().await,
            Self::Setup(setup) => setup.run().await,
            Self::Doctor(doctor) => doctor.run().await,
            Self::Credential(credential) => credential.run(),
        }
    }
}
