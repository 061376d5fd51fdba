//! The OpenAPI document, and the page that shows it.

mod extended_schemas;
mod reference;

pub(super) use self::{extended_schemas::open_extended_schemas, reference::routes};
