//! Telling people: mail that waits to be sent, and exceptions whose end is to be announced.

mod expiry;
mod outbox;

pub use self::{expiry::EndingExceptions, outbox::QueuedMail};
