//! What `serve` is started with. Each setting is an environment variable and a flag.
//!
//! A module with settings of its own declares them beside its code, as a [`clap::Args`] struct, and
//! adds one flattened field to [`Settings`]. It is then given that struct, and never all of
//! [`Settings`].

mod default_remotes;
mod ledger;
mod upstream;
mod values;

use std::{net::SocketAddr, num::NonZeroU32, path::PathBuf, time::Duration};

use clap::{ArgAction, Args, builder::BoolishValueParser};
use gateway_model::{Secret, WithoutBom};
use gateway_outbound::TrustRoots;
use ipnet::IpNet;
use url::Url;

pub use self::{
    default_remotes::{DefaultRemoteSettings, RemoteAddress},
    ledger::LedgerSettings,
    upstream::UpstreamSettings,
    values::{duration as parse_duration, secret_key as parse_secret_key},
};
use crate::{InvalidSetting, telemetry::LogSettings};

#[derive(Debug, Args)]
pub struct Settings {
    /// Directory for the private database, the generated secret key, the ledger spool and the
    /// metadata cache.
    #[arg(long, env, default_value = "data")]
    pub data_dir: PathBuf,

    /// PostgreSQL to keep all state in [default: a private one in the data directory].
    #[arg(long, env, value_parser = values::database_url)]
    pub database_url: Option<Secret>,

    /// How long to wait at start for a database that cannot be reached yet.
    #[arg(long, env, default_value = "15s", value_parser = values::duration)]
    pub database_wait: Duration,

    /// Redis through which replicas share status and rate limits.
    #[arg(long, env, value_parser = values::redis_url)]
    pub redis_url: Option<Secret>,

    /// What the replica table calls this replica [default: the host name and port].
    #[arg(long, env)]
    pub replica_name: Option<String>,

    /// Signs tokens and encrypts stored secrets; 32 characters or more, the same on every replica
    /// [default: generated in the data directory].
    #[arg(long, env, allow_hyphen_values = true, value_parser = values::secret_key)]
    pub secret_key: Option<Secret>,

    /// The key before the last rotation, still accepted for what it signed or encrypted.
    #[arg(long, env, allow_hyphen_values = true, value_parser = values::secret_key)]
    pub secret_key_previous: Option<Secret>,

    /// How long a registry token lasts, unless its owner asks for less.
    #[arg(long, env, default_value = "30d", value_parser = values::token_lifetime)]
    pub registry_token_lifetime: Duration,

    /// PEM certificates to trust for outbound calls, besides the system's.
    #[arg(long, env)]
    pub extra_ca_file: Option<PathBuf>,

    /// Serve the web console from this folder, as written by its `npm run build` [default: the
    /// built-in console].
    #[arg(long, env)]
    pub console_dir: Option<PathBuf>,

    /// Refuse downloads once the database has been out of reach for this long [default: never].
    #[arg(long, env, value_parser = values::snapshot_age)]
    pub snapshot_max_age: Option<Duration>,

    #[command(flatten)]
    pub ledger: LedgerSettings,

    #[command(flatten)]
    pub memory: crate::memory::MemorySettings,

    #[command(flatten, next_help_heading = "Listener")]
    pub listener: ListenerSettings,

    #[command(flatten, next_help_heading = "Registries")]
    pub upstream: UpstreamSettings,

    #[command(flatten, next_help_heading = "Artifact cache")]
    pub artifacts: crate::artifacts::ArtifactSettings,

    #[command(flatten, next_help_heading = "Accounts")]
    pub accounts: crate::auth::AccountSettings,

    #[command(flatten, next_help_heading = "Mail")]
    pub mail: crate::mail::MailSettings,

    #[command(flatten, next_help_heading = "First start")]
    pub first_start: FirstStartSettings,

    #[command(flatten, next_help_heading = "Threat feeds")]
    pub feeds: crate::threats::FeedSettings,

    #[command(flatten, next_help_heading = "Jobs and retention")]
    pub jobs: crate::jobs::JobSettings,

    #[command(flatten, next_help_heading = "Webhooks")]
    pub webhooks: crate::deliveries::WebhookSettings,

    #[command(flatten, next_help_heading = "Logs")]
    pub logs: LogSettings,
}

#[derive(Debug, Args)]
pub struct ListenerSettings {
    /// Address to serve on; port 0 picks a free one.
    #[arg(long, env, default_value = "127.0.0.1:8080", value_parser = values::socket_address)]
    pub listen_addr: SocketAddr,

    /// Base of every link the gateway writes, path prefix included [default: the listen address].
    #[arg(long, env, value_parser = values::public_url)]
    pub public_url: Option<Url>,

    /// PEM certificate chain; with the key, turns on HTTPS.
    #[arg(long, env)]
    pub tls_cert_file: Option<PathBuf>,

    /// PEM private key of the certificate.
    #[arg(long, env)]
    pub tls_key_file: Option<PathBuf>,

    /// Serve /metrics to anyone on this address [default: on the main one, to this host only].
    #[arg(long, env, value_parser = values::socket_address)]
    pub metrics_addr: Option<SocketAddr>,

    /// Addresses or CIDR ranges of proxies whose X-Forwarded-For is believed, comma-separated.
    #[arg(long, env, value_delimiter = ',', value_parser = values::network)]
    pub trusted_proxies: Vec<IpNet>,

    /// Open connections beyond which new ones are answered 503.
    #[arg(long, env, default_value = "10000")]
    pub max_connections: NonZeroU32,

    /// How long to keep serving after SIGTERM, with /readyz off, so that load balancers notice.
    #[arg(long, env, default_value = "0s", value_parser = values::duration)]
    pub shutdown_delay: Duration,

    /// How long running downloads then get to finish.
    #[arg(long, env, default_value = "25s", value_parser = values::duration)]
    pub shutdown_timeout: Duration,
}

/// What an empty database is given. Later starts leave what is there alone.
#[derive(Debug, Args)]
pub struct FirstStartSettings {
    /// E-mail address of the first Security user.
    #[arg(long, env, default_value = "admin@localhost", value_parser = values::email)]
    pub admin_email: String,

    /// That user's password [default: generated and printed once].
    #[arg(long, env, allow_hyphen_values = true, value_parser = values::password)]
    pub admin_password: Option<Secret>,

    /// Give an empty database the starter policies.
    #[arg(
        long,
        env,
        action = ArgAction::Set,
        num_args = 0..=1,
        default_value = "true",
        default_missing_value = "true",
        value_parser = BoolishValueParser::new()
    )]
    pub starter_policies: bool,

    /// Print the address, the sign-in and two installs to try.
    #[arg(
        long,
        env,
        action = ArgAction::Set,
        num_args = 0..=1,
        default_value = "false",
        default_missing_value = "true",
        value_parser = BoolishValueParser::new()
    )]
    pub quick_start: bool,

    #[command(flatten)]
    pub default_remotes: DefaultRemoteSettings,
}

impl Settings {
    /// The certificates of `EXTRA_CA_FILE`, without a byte order mark.
    pub fn extra_ca(&self) -> Result<Option<Vec<u8>>, InvalidSetting> {
        let Some(path) = &self.extra_ca_file else {
            return Ok(None);
        };
        let pem = std::fs::read(path).map_err(|error| {
            let reason = format!("cannot read {}: {error}", path.display());
            InvalidSetting::new("EXTRA_CA_FILE", reason)
        })?;
        Ok(Some(pem.without_bom().to_vec()))
    }

    /// The system's certificate authorities, and those of `EXTRA_CA_FILE`.
    pub fn trust_roots(&self) -> Result<TrustRoots, InvalidSetting> {
        TrustRoots::new(self.extra_ca()?.as_deref())
            .map_err(|error| InvalidSetting::new("EXTRA_CA_FILE", error))
    }

    /// Checks what no single value can tell.
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        let needs = |missing, given: &str| {
            Err(InvalidSetting::new(
                missing,
                format!("must be set when {given} is"),
            ))
        };
        match (&self.listener.tls_cert_file, &self.listener.tls_key_file) {
            (Some(_), None) => return needs("TLS_KEY_FILE", "TLS_CERT_FILE"),
            (None, Some(_)) => return needs("TLS_CERT_FILE", "TLS_KEY_FILE"),
            _ => {}
        }
        self.mail.validate()?;
        self.artifacts.validate()
    }
}
