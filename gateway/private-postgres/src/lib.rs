//! A PostgreSQL of the gateway's own, for running without `DATABASE_URL`.
//!
//! It listens on a unix socket in a directory that only its user can enter, and it ends when
//! the gateway does, however that happens.

mod home;
mod installation;
mod server;

use std::{
    io,
    path::{Path, PathBuf},
};

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::task::spawn_blocking;

use self::{home::Home, installation::Installation, server::Server};

const USER: &str = "gateway";
/// Only part of the socket's name: nothing listens on TCP.
const PORT: u16 = 5432;

#[derive(Debug, thiserror::Error)]
pub enum PrivatePostgresError {
    #[error(
        "PostgreSQL {oldest} or newer is not installed; install its server package \
         (`postgresql` on Debian, Ubuntu and Homebrew), or set DATABASE_URL",
        oldest = installation::OLDEST_MAJOR
    )]
    NotInstalled,
    #[error(
        "the database in {} was made by PostgreSQL {major}, which is not installed; \
         install that version, or convert the database with pg_upgrade",
        directory.display()
    )]
    VersionMissing { directory: PathBuf, major: u32 },
    #[error(
        "{} is in use by another gateway; stop that one, or give this one its own DATA_DIR",
        .0.display()
    )]
    InUse(PathBuf),
    #[error("cannot set up the private database in {}", directory.display())]
    Io {
        directory: PathBuf,
        source: io::Error,
    },
    #[error("{program} failed; {} ends with: {last_lines}", log.display())]
    Failed {
        program: &'static str,
        log: PathBuf,
        last_lines: String,
    },
}

type Result<T> = std::result::Result<T, PrivatePostgresError>;

/// A running private PostgreSQL. Dropping it shuts it down and waits for that.
#[derive(Debug)]
pub struct PrivatePostgres {
    server: Server,
    options: PgConnectOptions,
}

impl PrivatePostgres {
    /// Starts the database under `data_dir`, creating it the first time.
    pub async fn start(data_dir: &Path) -> Result<Self> {
        let directory = data_dir.to_owned();
        spawn_blocking(move || Self::start_blocking(&directory))
            .await
            .map_err(|error| PrivatePostgresError::Io {
                directory: data_dir.to_owned(),
                source: error.into(),
            })?
    }

    fn start_blocking(data_dir: &Path) -> Result<Self> {
        let home = Home::open(data_dir)?;
        let installation = Installation::find(&home)?;
        let options = PgConnectOptions::new_without_pgpass()
            .socket(home.socket_directory())
            .port(PORT)
            .ssl_mode(PgSslMode::Disable)
            .username(USER)
            .database("postgres");
        let server = Server::start(home, installation)?;
        Ok(Self { server, options })
    }

    pub fn options(&self) -> PgConnectOptions {
        self.options.clone()
    }

    /// Shuts down without blocking the runtime.
    pub async fn stop(self) {
        if let Err(error) = spawn_blocking(move || drop(self.server)).await {
            tracing::warn!(%error, "could not wait for the private PostgreSQL to stop");
        }
    }
}
