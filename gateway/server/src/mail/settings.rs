use std::num::NonZeroU16;

use clap::{Args, ValueEnum};
use gateway_model::Secret;
use lettre::message::Mailbox;
use url::Host;

use crate::InvalidSetting;

#[derive(Debug, Args)]
pub struct MailSettings {
    /// Mail server for invitations and password resets [default: none; an admin gets the link].
    #[arg(long = "smtp-host", env = "SMTP_HOST", value_parser = host)]
    pub(super) host: Option<String>,

    /// Its port [default: 587 for starttls, 465 for tls, 25 for none].
    #[arg(long = "smtp-port", env = "SMTP_PORT")]
    pub(super) port: Option<NonZeroU16>,

    /// How the connection to it is encrypted.
    #[arg(
        long = "smtp-tls",
        env = "SMTP_TLS",
        default_value = "starttls",
        ignore_case = true
    )]
    pub(super) tls: Encryption,

    /// User name, if the mail server wants one.
    #[arg(long = "smtp-username", env = "SMTP_USERNAME")]
    pub(super) username: Option<String>,

    /// That user's password.
    #[arg(
        long = "smtp-password",
        env = "SMTP_PASSWORD",
        allow_hyphen_values = true,
        value_parser = password
    )]
    pub(super) password: Option<Secret>,

    /// Sender of the mail: an address, with or without a name.
    #[arg(long = "smtp-from", env = "SMTP_FROM", value_parser = mailbox)]
    pub(super) from: Option<Mailbox>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Encryption {
    /// Upgrade the connection, and send nothing if that fails.
    Starttls,
    /// TLS from the first byte.
    Tls,
    /// Plain text, for a relay on a trusted network.
    None,
}

impl Encryption {
    pub(super) const fn usual_port(self) -> u16 {
        match self {
            Self::Starttls => 587,
            Self::Tls => 465,
            Self::None => 25,
        }
    }
}

impl MailSettings {
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        let host = ("SMTP_HOST", self.host.is_some());
        let from = ("SMTP_FROM", self.from.is_some());
        let username = ("SMTP_USERNAME", self.username.is_some());
        let password = ("SMTP_PASSWORD", self.password.is_some());
        for ((given, is_given), (needed, is_there)) in [
            (host, from),
            (from, host),
            (username, host),
            (username, password),
            (password, username),
        ] {
            if is_given && !is_there {
                let reason = format!("must be set when {given} is");
                return Err(InvalidSetting::new(needed, reason));
            }
        }
        if self.tls == Encryption::None && self.password.is_some() {
            let reason = "must be starttls or tls, or SMTP_PASSWORD would travel in plain text";
            return Err(InvalidSetting::new("SMTP_TLS", reason));
        }
        Ok(())
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    match Host::parse(text).or_else(|_| Host::parse(&format!("[{text}]"))) {
        Ok(Host::Ipv6(address)) => Ok(address.to_string()),
        Ok(host) => Ok(host.to_string()),
        Err(_) => Err("must be a host name or an IP address, without a scheme or a port"),
    }
}

/// Strips the trailing newline that a value read from a file often has.
fn password(text: &str) -> Result<Secret, &'static str> {
    match text.trim_end_matches(['\r', '\n']) {
        "" => Err("must not be empty"),
        password => Ok(Secret::new(password)),
    }
}

fn mailbox(text: &str) -> Result<Mailbox, &'static str> {
    (text.trim().parse())
        .map_err(|_| "must be like gateway@example.com or Package Gateway <gateway@example.com>")
}
