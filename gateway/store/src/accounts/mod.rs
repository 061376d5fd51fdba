//! People, service accounts and their tokens.

mod api_tokens;
mod ci_tokens;
mod declared_keys;
pub(crate) mod email;
mod login_requests;
mod password_links;
mod registry_tokens;
mod revocations;
mod rights;
mod service_accounts;
mod sign_in_sources;
mod token_renewal;
mod trust_rules;
mod users;

pub use api_tokens::{ApiToken, NewApiToken, TokenCreator};
pub use ci_tokens::{CiToken, NewCiToken};
pub use login_requests::{LoginDecision, LoginOutcome, LoginRequest, NewLoginRequest};
pub use password_links::{LinkHash, LinkPurpose, NewLink, PasswordLink};
pub use registry_tokens::{NewRegistryToken, RegistryToken};
pub use revocations::{Revocations, UserState};
pub use service_accounts::{ServiceAccount, ServiceAccountKey};
pub use sign_in_sources::{SignInHistory, SignInSource};
pub use token_renewal::{RenewalRules, RenewingToken};
pub use trust_rules::{TrustRule, TrustRuleSpec};
pub use users::{Credentials, NewUser, Role, User, UserUpdate};

/// The SHA-256 of a service-account key. The key is random, so a slow hash would add nothing.
pub type KeyHash = [u8; 32];
