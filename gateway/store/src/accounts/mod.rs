//! People, service accounts and their tokens.

mod ci_tokens;
mod revocations;
mod service_accounts;
mod users;

pub use ci_tokens::{CiToken, NewCiToken};
pub use revocations::{Revocations, Standing};
pub use service_accounts::{KeyHash, ServiceAccount};
pub use users::{Credentials, NewUser, Role, User, UserUpdate};
