//! The command line.

use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
use gateway_client::{
    command_line::{self, ParseError},
    print,
};
use gateway_outbound::Outbound;

use crate::{
    InvalidSetting, api,
    settings::Settings,
    startup,
    telemetry::{self, Traces},
};

/// The status for a wrong setting, the same as clap's for a wrong command line.
const USAGE_ERROR: u8 = 2;

/// A firewall between package managers and registries.
#[derive(Parser)]
#[command(name = "package-gateway", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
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
    let outcome = match command_line::parse::<Cli>(std::env::args_os()) {
        Ok(cli) => execute(cli.command),
        Err(ParseError::CommandLine(error)) => error.exit(),
        Err(ParseError::Variable { name, reason }) => Err(InvalidSetting::new(name, reason).into()),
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
            block_on(serve(*settings))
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

async fn serve(settings: Settings) -> anyhow::Result<()> {
    let outbound = || Ok(Outbound::new(settings.trust_roots()?)?);
    let traces = Traces::start(settings.replica_name.as_deref(), outbound);
    let exporting = traces.as_ref().ok().and_then(Option::as_ref);
    telemetry::start_logging(&settings.logs, exporting);
    match &traces {
        Ok(Some(traces)) => tracing::info!(collector = traces.collector(), "exporting traces"),
        Ok(None) => {}
        // A platform may give these variables to every pod, so a wrong one stops no downloads.
        Err(error) => tracing::error!(error = format!("{error:#}"), "traces are off"),
    }
    let served = Box::pin(startup::serve(settings)).await;
    if let Ok(Some(traces)) = traces {
        traces.flush().await;
    }
    served
}

fn block_on(work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new().context("could not start the async runtime")?;
    let outcome = runtime.block_on(work);
    // What must finish has been awaited; a feed half-read on a blocking thread need not.
    runtime.shutdown_background();
    outcome
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::Cli;

    #[test]
    fn every_setting_is_a_flag_and_a_variable_of_the_same_name_and_is_documented() {
        let manual = include_str!("../../../docs/configuration.md");
        let cli = Cli::command();
        cli.clone().debug_assert();
        for setting in cli.find_subcommand("serve").unwrap().get_arguments() {
            let variable = setting.get_long().unwrap().to_uppercase().replace('-', "_");
            assert_eq!(setting.get_env(), Some(variable.as_ref()));
            assert!(
                manual.contains(&format!("`{variable}`")),
                "docs/configuration.md does not list {variable}"
            );
        }
    }
}
