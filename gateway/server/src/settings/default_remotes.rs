//! `DEFAULT_REMOTE_<ECOSYSTEM>`: where each ecosystem's `default` remote points at first start.

use std::{collections::HashMap, fs, str::FromStr};

use clap::Args;
use gateway_model::{Ecosystem, WithoutBom};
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

    /// File with addresses for those that are not set, as `default-remotes` prints them.
    #[arg(long, env, value_name = "FILE", value_parser = Recorded::read)]
    default_remotes_file: Option<Recorded>,
}

/// Addresses by variable. An image has no package clients to ask, so its build records theirs.
#[derive(Debug, Clone)]
struct Recorded(HashMap<String, RemoteAddress>);

impl Recorded {
    fn read(path: &str) -> Result<Self, String> {
        let text = fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}"))?;
        Self::parse(&text)
    }

    /// A later line overrides an earlier one.
    fn parse(text: &str) -> Result<Self, String> {
        let known = Ecosystem::ALL.map(DefaultRemoteSettings::variable);
        let lines = (1..).zip(text.without_bom().lines().map(str::trim));
        let entries = lines
            .filter(|(_, line)| !line.is_empty())
            .map(|(number, line)| {
                let (variable, address) = line
                    .split_once('=')
                    .filter(|(variable, _)| known.iter().any(|known| known == variable))
                    .ok_or_else(|| {
                        format!("line {number} must be DEFAULT_REMOTE_<ECOSYSTEM>=<address>")
                    })?;
                let address = address
                    .parse()
                    .map_err(|error| format!("line {number} {error}"))?;
                Ok((variable.to_owned(), address))
            });
        entries.collect::<Result<_, _>>().map(Self)
    }
}

impl DefaultRemoteSettings {
    pub fn get(&self, ecosystem: Ecosystem) -> Option<&RemoteAddress> {
        let given = match ecosystem {
            Ecosystem::Npm => self.default_remote_npm.as_ref(),
            Ecosystem::Pypi => self.default_remote_pypi.as_ref(),
            Ecosystem::Go => self.default_remote_go.as_ref(),
            Ecosystem::Maven => self.default_remote_maven.as_ref(),
            Ecosystem::Nuget => self.default_remote_nuget.as_ref(),
            Ecosystem::Cargo => self.default_remote_cargo.as_ref(),
            Ecosystem::Composer => self.default_remote_composer.as_ref(),
            Ecosystem::Rubygems => self.default_remote_rubygems.as_ref(),
        };
        given.or_else(|| {
            self.default_remotes_file
                .as_ref()?
                .0
                .get(&Self::variable(ecosystem))
        })
    }

    pub fn variable(ecosystem: Ecosystem) -> String {
        format!("DEFAULT_REMOTE_{}", ecosystem.as_str().to_uppercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_of_the_file_wins_and_a_wrong_one_is_named() {
        let text = "DEFAULT_REMOTE_NPM=https://registry.example/\r\n\nDEFAULT_REMOTE_NPM=none\n";
        let Recorded(addresses) = Recorded::parse(text).unwrap();
        assert_eq!(addresses["DEFAULT_REMOTE_NPM"], RemoteAddress::None);
        for wrong in ["\nDEFAULT_REMOTE_CPAN=none", "\nDEFAULT_REMOTE_NPM=nowhere"] {
            assert!(Recorded::parse(wrong).unwrap_err().starts_with("line 2 "));
        }
    }
}
