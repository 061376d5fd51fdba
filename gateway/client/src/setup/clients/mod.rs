//! What each package manager needs in the user's own files.
//!
//! The client's default registry is replaced. Other registries that the user has added stay, and are
//! reported.

mod cargo;
mod composer;
mod go;
mod maven;
mod npm;
mod nuget;
mod pypi;
mod rubygems;

use super::{client::Client, plan::Plan};

/// A plan that is left without files has a note that says why.
pub fn configure(client: Client, plan: &mut Plan<'_>) -> anyhow::Result<()> {
    match client {
        Client::Npm => npm::npm(plan),
        Client::Pnpm => npm::pnpm(plan),
        Client::Yarn => npm::yarn(plan),
        Client::YarnBerry => npm::yarn_berry(plan)?,
        Client::Bun => npm::bun(plan)?,
        Client::Pip => pypi::pip(plan)?,
        Client::Uv => pypi::uv(plan),
        Client::Poetry => pypi::poetry(plan),
        Client::Cargo => cargo::cargo(plan),
        Client::Go => go::go(plan)?,
        Client::Mvn => maven::mvn(plan),
        Client::Gradle => maven::gradle(plan),
        Client::Dotnet => nuget::dotnet(plan)?,
        Client::Composer => composer::composer(plan),
        Client::Bundler => rubygems::bundler(plan),
        Client::Gem => rubygems::gem(plan)?,
    }
    Ok(())
}

/// For a token that a client looks up by a source's name. Under a common name such as `gateway`, it
/// would be sent to any address that a project has given that name.
const OWN_NAME: &str = "package-gateway-login";

/// A helper is told the address, and gives the token to no other.
fn source_name(has_helper: bool) -> &'static str {
    if has_helper { "gateway" } else { OWN_NAME }
}
