//! Sends mail by SMTP: links to set a password at once, and notices through an outbox.

mod notices;
mod outbox;
mod settings;
mod templates;

use std::{num::NonZeroU16, sync::Arc, time::Duration};

use anyhow::Context;
use gateway_outbound::Outbound;
use gateway_store::PasswordLink;
use lettre::{
    Address, AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{Mailbox, SinglePart},
    transport::smtp::{authentication::Credentials, client::Tls, extension::ClientId},
};
use tokio::{sync::Notify, time::timeout};
use url::Url;
use uuid::Uuid;

pub use self::{notices::Notice, settings::MailSettings};
use self::{settings::Encryption, templates::Content};
use crate::{InvalidSetting, auth::LinkToken};

const SEND_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    public_url: Url,
    /// Wakes the task that empties the outbox.
    queued: Arc<Notify>,
}

impl Mailer {
    /// `None` without `SMTP_HOST`. Nothing connects until there is mail to send.
    pub fn new(
        settings: &MailSettings,
        public_url: &Url,
        outbound: &Outbound,
    ) -> Result<Option<Self>, InvalidSetting> {
        let (Some(host), Some(from)) = (&settings.host, &settings.from) else {
            return Ok(None);
        };
        let parameters = || {
            outbound
                .smtp_tls(host)
                .map_err(|error| InvalidSetting::new("SMTP_TLS", error))
        };
        let tls = match settings.tls {
            Encryption::Starttls => Tls::Required(parameters()?),
            Encryption::Tls => Tls::Wrapper(parameters()?),
            Encryption::None => Tls::None,
        };
        let port = (settings.port).map_or(settings.tls.usual_port(), NonZeroU16::get);
        let mut transport = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(host)
            .port(port)
            .tls(tls);
        if let Some(domain) = public_url.domain() {
            transport = transport.hello_name(ClientId::Domain(domain.to_owned()));
        }
        if let (Some(username), Some(password)) = (&settings.username, &settings.password) {
            let credentials = Credentials::new(username.clone(), password.expose().to_owned());
            transport = transport.credentials(credentials);
        }
        Ok(Some(Self {
            transport: transport.build(),
            from: from.clone(),
            public_url: public_url.clone(),
            queued: Arc::default(),
        }))
    }

    /// Waits until the mail server has taken the mail. A failure is logged, and says why.
    pub async fn send_link(&self, link: &PasswordLink, token: &LinkToken) -> Result<(), String> {
        let url = token.url_for(link, &self.public_url);
        let content = Content::with_link(link, &url, &self.public_url);
        self.send(Uuid::new_v4(), &link.email, content)
            .await
            .map_err(|error| {
                // A spam filter's rejection may quote the link, and so the token.
                let reason = error.to_string().replace(token.expose(), "…");
                tracing::error!(to = link.email, error = reason, "could not send mail");
                reason
            })
    }

    async fn send(&self, id: Uuid, to: &str, content: Content) -> anyhow::Result<()> {
        let to: Address = to.parse().context("mail cannot be sent to this address")?;
        let id = format!("<{id}@{}>", self.from.email.domain());
        let message = Message::builder()
            .message_id(Some(id))
            .from(self.from.clone())
            .to(to.into())
            .subject(content.subject)
            .singlepart(SinglePart::plain(content.body))?;
        let sent = timeout(SEND_TIMEOUT, self.transport.send(message)).await;
        sent.context("the mail server did not answer in time")??;
        Ok(())
    }
}
