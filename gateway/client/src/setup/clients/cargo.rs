//! Cargo. `Cargo.lock` goes on naming the registry that the gateway replaces.

use itertools::Itertools;

use super::source_name;
use crate::setup::{
    edit::{Setting, TOKEN},
    helper::Protocol,
    locations,
    plan::{Plan, quoted},
    syntax::Syntax,
};

pub fn cargo(plan: &mut Plan<'_>) {
    let home = locations::cargo(plan.machine);
    let helper = plan.helper(Protocol::Cargo);
    let name = source_name(helper.is_some());
    let registry = |field: &str, value: String| Setting::new(&["registries", name, field], value);
    let provider = if let Some(command) = helper {
        let words = command.iter().map(String::as_str).map(quoted).join(", ");
        format!("[\"cargo:token-from-stdout\", {words}]")
    } else {
        let credentials = locations::cargo_file(home.join("credentials"));
        plan.set(
            credentials,
            Syntax::Toml,
            vec![registry("token", quoted(TOKEN))],
        );
        quoted("cargo:token")
    };
    let settings = vec![
        registry("index", quoted(&format!("sparse+{}", plan.repository))),
        registry("credential-provider", provider),
        Setting::new(&["source", "crates-io", "replace-with"], quoted(name)),
    ];
    plan.set(
        locations::cargo_file(home.join("config")),
        Syntax::Toml,
        settings,
    );
}
