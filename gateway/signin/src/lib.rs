//! Checks what identity providers assert: OIDC, SAML and workload tokens.

mod error;
mod network;
pub mod oidc;
mod person;
pub mod saml;
pub mod workload;

pub use error::{Reason, SignInError};
pub use network::{Network, check_address};
pub use person::Person;

/// How far a provider's clock may differ from ours.
const CLOCK_SKEW: chrono::TimeDelta = chrono::TimeDelta::minutes(2);
