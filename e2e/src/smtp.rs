use std::{collections::BTreeMap, fs, process::Command};

use rustix::process::Signal;
use serde::Deserialize;
use tokio::net::TcpStream;

use crate::{Daemon, GatewayBuilder, Port, Scratch, find_tool, skip, tls, wait_for};

const MAILBOX: &str = "mailbox.jsonl";

/// A mail server of a test's own: aiosmtpd, which delivers nothing further.
#[derive(Debug)]
pub struct Smtp {
    daemon: Daemon,
    port: Port,
    folder: Scratch,
    encryption: &'static str,
}

/// A mail as Python's parser reads it.
#[derive(Debug, Deserialize)]
pub struct Mail {
    pub recipients: Vec<String>,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Smtp {
    pub const SENDER: &str = "Package Gateway <gateway@example.org>";
    pub const USERNAME: &str = "gateway@example.org";
    pub const PASSWORD: &str = "an SMTP password: p@ss/%41";

    /// `encryption` is a value of `SMTP_TLS`. With any but `none` it insists on that, and on the
    /// password. Reports a skip if aiosmtpd is missing.
    pub async fn start(encryption: &'static str) -> Option<Self> {
        let Some(program) = find_tool("aiosmtpd").and_then(|it| it.canonicalize().ok()) else {
            skip("aiosmtpd is not installed");
            return None;
        };
        let (folder, port) = (Scratch::new("smtp"), Port::reserve());
        // Its own command line cannot check passwords, so its Python runs a script of ours.
        let mut python = Command::new(program.with_file_name("python3"));
        python.args(["-c", include_str!("smtp.py")]);
        python.args([&port.number().to_string(), encryption]);
        python.args([tls::certificate_file(), tls::key_file()]);
        python.args([Self::USERNAME, Self::PASSWORD, MAILBOX]);
        python.current_dir(folder.path());
        let mut daemon = Daemon::spawn(&mut python, &folder.path().join("smtp.log"));
        let is_ready = async || TcpStream::connect(port.address()).await.is_ok();
        daemon.until_ready("aiosmtpd", is_ready).await;
        Some(Self {
            daemon,
            port,
            folder,
            encryption,
        })
    }

    /// A gateway that sends its mail here.
    pub fn gateway(&self) -> GatewayBuilder {
        let gateway = GatewayBuilder::default()
            .env("SMTP_HOST", "127.0.0.1")
            .env("SMTP_PORT", self.port.number().to_string())
            .env("SMTP_TLS", self.encryption)
            .env("SMTP_FROM", Self::SENDER);
        if self.encryption == "none" {
            return gateway;
        }
        gateway
            .trusting_test_ca()
            .env("SMTP_USERNAME", Self::USERNAME)
            .env("SMTP_PASSWORD", Self::PASSWORD)
    }

    /// All that it has accepted, oldest first.
    pub fn mails(&self) -> Vec<Mail> {
        let lines = fs::read_to_string(self.folder.path().join(MAILBOX)).unwrap_or_default();
        (lines.split_inclusive('\n'))
            .filter(|line| line.ends_with('\n'))
            .map(|line| serde_json::from_str(line).expect("parse a mail"))
            .collect()
    }

    /// Waits for the mail with this index.
    pub async fn mail(&self, index: usize) -> Mail {
        wait_for("a mail", async || self.mails().into_iter().nth(index)).await
    }

    /// Takes connections but says nothing, until [`Self::thaw`].
    pub fn freeze(&mut self) {
        self.daemon.signal(Signal::STOP);
    }

    pub fn thaw(&mut self) {
        self.daemon.signal(Signal::CONT);
    }
}
