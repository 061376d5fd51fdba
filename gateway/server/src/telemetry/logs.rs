//! Logs go to standard error: text for a terminal, otherwise one JSON object a line.

use std::io::{self, IsTerminal};

use clap::{Args, ValueEnum};
use gateway_upstream::STEP_TARGET;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use super::{request_fields::RequestFields, traces::Traces};

#[derive(Debug, Args)]
pub struct LogSettings {
    /// Least severe level to log, optionally by module, as in `warn,package_gateway=debug`.
    #[arg(long, env, default_value = "info", value_parser = levels)]
    log_level: Targets,

    /// Form of the log [default: text on a terminal, otherwise json].
    #[arg(long, env, ignore_case = true)]
    log_format: Option<LogFormat>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn levels(text: &str) -> Result<Targets, &'static str> {
    const WANTED: &str = "must be error, warn, info, debug or trace, or module=level pairs";
    // `Targets` would take a misspelt level for a module's name, and log nothing.
    let mut bare_words = text.split(',').filter(|part| !part.contains('='));
    if bare_words.any(|word| word.parse::<LevelFilter>().is_err()) {
        return Err(WANTED);
    }
    // PostgreSQL's notices only say that something we make sure of was already so.
    let targets: Targets = format!("sqlx::postgres::notice=error,{text}")
        .parse()
        .map_err(|_| WANTED)?;
    Ok(match targets.default_level() {
        Some(_) => targets,
        None => targets.with_default(LevelFilter::INFO),
    })
}

/// Steps are spans only with `traces`, whatever `LOG_LEVEL` says.
pub fn start_logging(settings: &LogSettings, traces: Option<&Traces>) {
    let terminal = io::stderr().is_terminal();
    let steps = traces.map_or(LevelFilter::OFF, |_| LevelFilter::INFO);
    let levels = settings.log_level.clone().with_target(STEP_TARGET, steps);
    let logs = tracing_subscriber::registry()
        .with(traces.map(Traces::layer))
        .with(traces.map(|_| RequestFields))
        .with(levels);
    let lines = fmt::layer().with_writer(io::stderr);
    match (settings.log_format, terminal) {
        (Some(LogFormat::Json), _) | (None, false) => logs
            .with(lines.json().flatten_event(true).with_span_list(false))
            .init(),
        (Some(LogFormat::Text), _) | (None, true) => logs
            .with(lines.with_ansi(terminal).with_target(false))
            .init(),
    }
    std::panic::set_hook(Box::new(|panic| {
        let backtrace = std::backtrace::Backtrace::capture();
        tracing::error!(%panic, %backtrace, "panicked");
    }));
}

/// Tells why the process is about to exit, in the log if there is one by now.
pub fn report_fatal(error: &anyhow::Error) {
    if tracing::enabled!(tracing::Level::ERROR) {
        tracing::error!("{error:#}");
    } else {
        eprintln!("error: {error:#}");
    }
}
