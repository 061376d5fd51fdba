//! `package-gateway exec`: runs a command with an agent of its own as its proxy.

mod enclosing;
mod process;
mod secrets;
mod shell_init;

use std::{env, ffi::OsString, io::ErrorKind, process::ExitStatus};

use anyhow::Context;
use clap::Args;
use tokio::process::Command;

pub use self::{
    enclosing::enclosing_agent,
    shell_init::{SHELL_VARIABLE, ShellInit},
};
use crate::{
    Outcome,
    agent::{self, RunningAgent, Settings, say},
    credentials::{DownloadOptions, SECRET_VARIABLES},
    package_managers::{self, Environment, Invocation, Prepared, Run},
    routing::RoutingOptions,
};

/// A shell's statuses for a command that it could not start.
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

/// Tells an inner `exec` which repositories the outer one was asked for.
const REPOSITORY_VARIABLE: &str = "PACKAGE_GATEWAY_AGENT_REPOSITORY";

#[derive(Debug, Args)]
pub struct Exec {
    /// The program and its arguments.
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    routing: RoutingOptions,

    #[command(flatten)]
    download: DownloadOptions,
}

enum Ending {
    Ran(ExitStatus),
    NotStarted(i32),
}

impl Exec {
    /// Ends this process as the command ended. Returns only if the command was never tried.
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let program = self.command.first().cloned().unwrap_or_default();
        let ending = Box::pin(self.guard()).await;
        match ending.with_context(|| format!("{} was not run", program.display()))? {
            Ending::Ran(status) => process::exit_like(status),
            Ending::NotStarted(code) => std::process::exit(code),
        }
    }

    async fn guard(self) -> anyhow::Result<Ending> {
        let project = env::current_dir().context("could not find the current folder")?;
        if self.is_guarded_already().await? {
            secrets::hide(None);
            package_managers::check_options(Invocation {
                command: &self.command,
                inherited: &Environment::of_this_process(),
                project: &project,
            })?;
            let unchanged = Prepared {
                command: self.command,
                ..Prepared::default()
            };
            return run_command(unchanged).await;
        }

        let token = self.download.gateway.token.clone();
        let downloader = self.download.connect().await?;
        secrets::hide(token.as_ref());
        let folder = agent::create_private_folder()?;
        let inherited = Environment::of_this_process();
        let invocation = Invocation {
            command: &self.command,
            inherited: &inherited,
            project: &project,
        };
        let repositories = self.routing.repository.join(",");
        let settings = Settings {
            routing: self.routing,
            port: 0,
            any_user: false,
            folder: folder.path().to_owned(),
            project: project.clone(),
            command: self.command.clone(),
            client_proxy: package_managers::own_proxy(invocation),
            client_cas: package_managers::own_cas(invocation),
        };
        let mut agent = RunningAgent::start(downloader, settings).await?;
        let mut prepared = package_managers::prepare(&Run {
            agent: &agent.address(),
            routes: &agent.routes(),
            command: &self.command,
            inherited: &inherited,
            project: &project,
        })?;
        (prepared.set).insert(REPOSITORY_VARIABLE.to_owned(), repositories.into());
        for warning in &prepared.warnings {
            say(warning);
        }

        let ending = tokio::select! {
            ending = run_command(prepared) => ending?,
            never = agent.follow_command() => match never {},
        };
        if matches!(ending, Ending::Ran(status) if status.code().is_some_and(|code| code != 0)) {
            for hint in agent.hints() {
                say(&hint);
            }
        }
        Ok(ending)
    }

    /// An `exec` inside another has no token, so it uses the outer agent unless it asks for
    /// something else.
    async fn is_guarded_already(&self) -> anyhow::Result<bool> {
        let Some(gateway) = enclosing_agent().await? else {
            return Ok(false);
        };
        let own = &self.download.gateway;
        let repositories = self.routing.repository.join(",");
        let outer = env::var(REPOSITORY_VARIABLE).unwrap_or_default();
        Ok(own.token.is_none()
            && own.url.as_ref().is_none_or(|url| *url == gateway)
            && (repositories.is_empty() || repositories == outer))
    }
}

async fn run_command(prepared: Prepared) -> anyhow::Result<Ending> {
    let (program, arguments) = (prepared.command.split_first()).context("the command is empty")?;
    let mut command = Command::new(process::locate(program));
    command.args(arguments);
    for name in &prepared.remove {
        command.env_remove(name);
    }
    command.envs(prepared.set);
    for name in SECRET_VARIABLES {
        command.env_remove(name);
    }

    let signals = process::Signals::listen().context("could not listen for signals")?;
    match command.spawn() {
        Ok(child) => Ok(Ending::Ran(signals.relay_to(child).await?)),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            say(&format!("{}: command not found", program.display()));
            Ok(Ending::NotStarted(NOT_FOUND))
        }
        Err(error) => {
            say(&format!("could not start {}: {error}", program.display()));
            Ok(Ending::NotStarted(NOT_EXECUTABLE))
        }
    }
}
