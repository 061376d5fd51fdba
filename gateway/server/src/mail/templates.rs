//! The text of a mail with a link to set a password. It is plain text, and includes nothing that the requester wrote.

use gateway_store::{LinkPurpose, PasswordLink};
use url::Url;

pub struct Content {
    pub subject: String,
    pub body: String,
}

impl Content {
    pub fn with_link(link: &PasswordLink, url: &str, gateway: &Url) -> Self {
        let (subject, occasion, otherwise) = match link.purpose {
            LinkPurpose::Invitation => (
                "You are invited to Package Gateway",
                "An account has been made for",
                "After that, ask for a new invitation.",
            ),
            LinkPurpose::Reset => (
                "Reset your Package Gateway password",
                "A new password has been asked for",
                "If you did not ask for it, do nothing: your password stays as it is.",
            ),
        };
        let (step, validity) = if link.passwordless {
            ("Sign in here, with single sign-on", "The invitation holds")
        } else {
            ("Choose a password here", "The link works once,")
        };
        let body = format!(
            "{occasion} {email}\non the Package Gateway at {gateway}\n\n\
             {step}:\n\n{url}\n\n\
             {validity} until {end}.\n{otherwise}\n",
            email = link.email,
            end = link.expires_at.format("%Y-%m-%d %H:%M UTC"),
        );
        let subject = subject.to_owned();
        Self { subject, body }
    }
}
