//! `DEFAULT_REMOTE_<ECOSYSTEM>`: where each ecosystem's `default` remote points at first start.

use std::str::FromStr;

use clap::Args;
use gateway_model::Ecosystem;
use url::Url;

use super::values;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RemoteAddress {
    Url(Url),
    /// Written `none`: the remote is made without an address, and none is looked for.
    None,
}

impl FromStr for RemoteAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self::None);
        }
        values::http_url(text.strip_prefix("sparse+").unwrap_or(text)).map(Self::Url)
    }
}

#[derive(Debug, Args)]
#[expect(clippy::struct_field_names, reason = "they name the flags")]
pub struct DefaultRemoteSettings {
    /// Address of the default npm remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_npm: Option<RemoteAddress>,

    /// Address of the default PyPI remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_pypi: Option<RemoteAddress>,

    /// Address of the default Go remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_go: Option<RemoteAddress>,

    /// Address of the default Maven remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_maven: Option<RemoteAddress>,

    /// Address of the default NuGet remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_nuget: Option<RemoteAddress>,

    /// Address of the default Cargo remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_cargo: Option<RemoteAddress>,

    /// Address of the default Composer remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_composer: Option<RemoteAddress>,

    /// Address of the default RubyGems remote, or `none`.
    #[arg(long, env, value_name = "URL")]
    default_remote_rubygems: Option<RemoteAddress>,
}

impl DefaultRemoteSettings {
    pub fn get(&self, ecosystem: Ecosystem) -> Option<&RemoteAddress> {
        match ecosystem {
            Ecosystem::Npm => self.default_remote_npm.as_ref(),
            Ecosystem::Pypi => self.default_remote_pypi.as_ref(),
            Ecosystem::Go => self.default_remote_go.as_ref(),
            Ecosystem::Maven => self.default_remote_maven.as_ref(),
            Ecosystem::Nuget => self.default_remote_nuget.as_ref(),
            Ecosystem::Cargo => self.default_remote_cargo.as_ref(),
            Ecosystem::Composer => self.default_remote_composer.as_ref(),
            Ecosystem::Rubygems => self.default_remote_rubygems.as_ref(),
        }
    }

    pub fn variable(ecosystem: Ecosystem) -> String {
        format!("DEFAULT_REMOTE_{}", ecosystem.as_str().to_uppercase())
    }
}
