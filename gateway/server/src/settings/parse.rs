//! Reads settings with clap, changed in three ways that suit containers: an empty variable is
//! unset, an error names the variable, and no value is ever echoed, as any may hold a secret.

use std::{error::Error as _, ffi::OsString};

use clap::{
    Arg, Command, Parser,
    error::{ContextKind, ContextValue, ErrorKind},
};

use crate::InvalidSetting;

#[derive(Debug)]
pub enum ParseError {
    Setting(InvalidSetting),
    /// A mistake that is not about one setting's value, or a request for help.
    CommandLine(clap::Error),
}

pub fn parse<T: Parser>(arguments: impl IntoIterator<Item = OsString>) -> Result<T, ParseError> {
    let mut command = T::command().mut_subcommands(|command| command.mut_args(adapt_variable));
    command
        .try_get_matches_from_mut(arguments)
        .and_then(|matches| T::from_arg_matches(&matches))
        .map_err(|error| match as_setting_error(&command, &error) {
            Some(setting) => ParseError::Setting(setting),
            None => ParseError::CommandLine(error),
        })
}

fn adapt_variable(argument: Arg) -> Arg {
    let value = argument.get_env().and_then(std::env::var_os);
    if value.is_some_and(|value| value.is_empty()) {
        argument.env(None)
    } else {
        argument.hide_env_values(true)
    }
}

fn as_setting_error(command: &Command, error: &clap::Error) -> Option<InvalidSetting> {
    let reason = match (error.kind(), error.get(ContextKind::ValidValue)) {
        (ErrorKind::ValueValidation, _) => error.source()?.to_string(),
        (ErrorKind::InvalidValue, Some(ContextValue::Strings(valid))) if !valid.is_empty() => {
            format!("must be one of {}", valid.join(", "))
        }
        (ErrorKind::InvalidValue, _) => "needs a value".to_owned(),
        _ => return None,
    };
    // clap gives the argument as its usage text, such as `--listen-addr <LISTEN_ADDR>`.
    let usage = error.get(ContextKind::InvalidArg)?.to_string();
    let flag = usage.strip_prefix("--")?.split([' ', '[', '=']).next()?;
    let variable = command
        .get_subcommands()
        .flat_map(Command::get_arguments)
        .find(|argument| argument.get_long() == Some(flag))?
        .get_env()?;
    Some(InvalidSetting::new(variable.to_string_lossy(), reason))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use crate::cli::Cli;

    #[test]
    fn every_setting_is_a_flag_and_a_variable_of_the_same_name_and_is_documented() {
        let manual = include_str!("../../../../docs/configuration.md");
        let cli = Cli::command();
        cli.clone().debug_assert();
        for setting in cli.find_subcommand("serve").unwrap().get_arguments() {
            let variable = setting.get_long().unwrap().to_uppercase().replace('-', "_");
            assert_eq!(setting.get_env(), Some(variable.as_ref()));
            assert!(
                manual.contains(&format!("`{variable}`")),
                "docs/configuration.md does not list {variable}"
            );
        }
    }
}
