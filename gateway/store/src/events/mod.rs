//! The Audit Log, and the event types and filters that it shares with the Decision Ledger.

mod audit;
mod event_type;
mod filter;
mod names;

pub use audit::{AuditEvent, Event};
pub use event_type::EventType;
pub(crate) use filter::invalid_cursor;
pub use filter::{EventFilter, EventPage, first_moment};
