//! Single sign-on: identity providers, the ways in that are open, and who is who at a provider.

mod admission;
mod assertions;
mod domains;
mod identities;
mod provider_spec;
mod providers;
mod settings;

pub use admission::{Denial, Vouched};
pub use identities::SsoIdentity;
pub use provider_spec::{
    ClientSecretChange, GroupRole, OidcSpec, SamlSpec, SsoProtocol, SsoProviderSpec,
};
pub use providers::SsoProvider;
pub use settings::SignInSettings;
