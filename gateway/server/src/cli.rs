//! The command line.

use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
use gateway_client::print;

use crate::{
    InvalidSetting, api,
    settings::{self, Settings},
    startup, telemetry,
};

/// The status for a wrong setting, the same as clap's for a wrong command line.
const USAGE_ERROR: u8 = 2;

/// A firewall between package managers and registries.
#[derive(Parser)]
#[command(name = "package-gateway", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run the gateway.
    Serve(Box<Settings>),
    /// Make the user of ADMIN_EMAIL an active Security user, with the password of ADMIN_PASSWORD
    /// or a generated one.
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    ResetPassword(Box<Settings>),
    /// Print the registries that this machine's npm, pip and Cargo use, as settings.
    DefaultRemotes,
    /// Print the OpenAPI document of the REST API.
    Openapi,
    #[command(flatten)]
    Client(Box<gateway_client::Command>),
}

pub fn run() -> ExitCode {
    let outcome = match settings::parse::<Cli>(std::env::args_os()) {
        Ok(cli) => execute(cli.command),
        Err(settings::ParseError::CommandLine(error)) => error.exit(),
        Err(settings::ParseError::Setting(error)) => Err(error.into()),
    };
    let error = match outcome {
        Ok(status) => return status,
        Err(error) => error,
    };
    telemetry::report_fatal(&error);
    if error.is::<InvalidSetting>() {
        ExitCode::from(USAGE_ERROR)
    } else {
        ExitCode::FAILURE
    }
}

fn execute(command: Command) -> anyhow::Result<ExitCode> {
    let outcome = match command {
        Command::Serve(settings) => {
            settings.validate()?;
            telemetry::start_logging(&settings.logs);
            block_on(startup::serve(*settings))
        }
        Command::ResetPassword(settings) => {
            block_on(async { print(&startup::reset_password(&settings).await?) })
        }
        Command::DefaultRemotes => {
            block_on(async { print(&startup::list_client_registries().await) })
        }
        Command::Openapi => print(&serde_json::to_string_pretty(&api::document())?),
        Command::Client(command) => return Ok(command.run()),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}

fn block_on(work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new().context("could not start the async runtime")?;
    let outcome = runtime.block_on(work);
    // What must finish has been awaited; a feed half-read on a blocking thread need not.
    runtime.shutdown_background();
    outcome
}
