//! E-mail addresses, which are also the names of users.

use gateway_model::Invalid;

use crate::{Result, StoreError};

const MAX_CHARS: usize = 254;
const NO_ADDRESS: &str = "must be an address like name@example.com";
/// What RFC 5322 allows in an unquoted mailbox, beside letters, digits and dots.
const MAILBOX_PUNCTUATION: &str = "!#$%&'*+-/=?^_`{|}~";

/// The form in which an address is stored and compared. It takes whatever an identity provider may
/// assert, and whatever an earlier release stored.
pub(super) fn normalize(text: &str) -> Result<String> {
    let email = text.trim().to_lowercase();
    Invalid::check_label("email", &email, MAX_CHARS)?;
    let complete = email
        .rsplit_once('@')
        .is_some_and(|(mailbox, domain)| !mailbox.is_empty() && !domain.is_empty());
    if !complete || email.contains(char::is_whitespace) {
        return Err(StoreError::invalid("email", NO_ADDRESS));
    }
    Ok(email)
}

/// The same for an address that a person enters, which must be one that mail can reach.
pub(crate) fn parse_entered(text: &str) -> Result<String> {
    let refuse = |message| Err(StoreError::invalid("email", message));
    if text.matches('@').count() > 1 {
        return refuse("must be one address, not several");
    }
    if text.contains(['<', '>']) {
        return refuse("must be the address alone, without a name or < and >");
    }
    let email = normalize(text)?;
    let is_whole = email.split_once('@').is_some_and(|(mailbox, domain)| {
        is_dotted_words(mailbox, MAILBOX_PUNCTUATION) && is_dotted_words(domain, "-_")
    });
    if is_whole {
        Ok(email)
    } else {
        refuse(NO_ADDRESS)
    }
}

fn is_dotted_words(text: &str, punctuation: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || punctuation.contains(c);
    text.split('.')
        .all(|word| !word.is_empty() && word.chars().all(is_allowed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entered_address_is_one_that_mail_can_reach() {
        for text in [
            " First.Last+tag@Example.org ",
            "o'neil@example.org",
            "admin@localhost",
            "guest_example.org#EXT#@tenant.example",
            "zoë@bücher.example",
        ] {
            assert_eq!(parse_entered(text).unwrap(), text.trim().to_lowercase());
        }
        for text in [
            "a@example.org,b@example.org",
            "a@example.org;",
            "<c@example.org>",
            "mailto:c@example.org",
            "d@example..org",
            "d@example.org.",
            ".d@example.org",
            "d\u{200b}@example.org",
        ] {
            assert!(parse_entered(text).is_err(), "{text}");
            assert!(normalize(text).is_ok(), "a stored {text} can still sign in");
        }
    }
}
