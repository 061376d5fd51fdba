//! Names, versions, policies, advisories and the decision itself.

mod ecosystem;

pub use ecosystem::{Ecosystem, UnknownEcosystem};
