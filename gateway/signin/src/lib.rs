//! Checks what identity providers assert: OIDC, SAML and workload tokens.

mod network;
pub mod oidc;
mod person;
mod refusal;
pub mod saml;
pub mod workload;

pub use network::{Network, check_address};
pub use person::Person;
pub use refusal::{Reason, Refusal};

/// How far a provider's clock may differ from ours.
const CLOCK_SKEW: chrono::TimeDelta = chrono::TimeDelta::minutes(2);
