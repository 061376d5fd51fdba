//! The PostgreSQL of `DATABASE_URL`, or else a private one.

use std::time::{Duration, Instant};

use anyhow::Context;
use gateway_model::Secret;
use gateway_private_postgres::PrivatePostgres;
use gateway_store::{KeyRing, PgConnectOptions, Store, StoreError, database_options};

use super::secret_key;
use crate::{InvalidSetting, settings::Settings};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Database {
    pub store: Store,
    private: Option<PrivatePostgres>,
}

impl Database {
    /// Connects, and brings the schema and the stored secrets up to date.
    pub async fn open(settings: &Settings) -> anyhow::Result<Self> {
        let secret_key = secret_key::resolve(settings)?;
        let previous_key = settings.secret_key_previous.as_ref().map(Secret::expose);
        let keys = || KeyRing::new(secret_key.expose(), previous_key);
        let database = if let Some(url) = &settings.database_url {
            let options = database_options(url.expose(), settings.extra_ca()?.as_deref());
            let options = options.map_err(|error| match error {
                StoreError::Invalid(invalid) => InvalidSetting::new(invalid.field, invalid.message),
                other => InvalidSetting::new("DATABASE_URL", other),
            })?;
            Self {
                store: connect(&options, keys, settings.database_wait).await?,
                private: None,
            }
        } else {
            let private = PrivatePostgres::start(&settings.data_dir).await?;
            let store = Store::connect(private.options(), keys()).await;
            Self {
                store: store.context("could not connect to the private database")?,
                private: Some(private),
            }
        };
        database.store.migrate().await?;
        match database.store.reseal_secrets().await {
            Ok(0) => {}
            Ok(secrets) => tracing::info!(secrets, "encrypted the stored secrets afresh"),
            Err(error @ StoreError::WrongKey) => Err(InvalidSetting::new("SECRET_KEY", error))?,
            Err(error) => Err(error)?,
        }
        Ok(database)
    }

    pub async fn close(self) {
        self.store.close().await;
        if let Some(private) = self.private {
            private.stop().await;
        }
    }
}

/// A database that is started together with the gateway may need a moment.
async fn connect(
    options: &PgConnectOptions,
    keys: impl Fn() -> KeyRing,
    max_wait: Duration,
) -> Result<Store, InvalidSetting> {
    let deadline = Instant::now() + max_wait;
    loop {
        match Store::connect(options.clone(), keys()).await {
            Ok(store) => return Ok(store),
            Err(StoreError::Unavailable(error)) if Instant::now() < deadline => {
                tracing::warn!(%error, "waiting for the database of DATABASE_URL");
                tokio::time::sleep(RETRY_PAUSE).await;
            }
            Err(StoreError::Unavailable(error) | StoreError::Query(error)) => {
                return Err(InvalidSetting::new(
                    "DATABASE_URL",
                    format!("cannot connect: {error}"),
                ));
            }
            Err(error) => return Err(InvalidSetting::new("DATABASE_URL", error)),
        }
    }
}
