//! What the gateway does for the web console. The pages themselves are tested in a browser.

mod pages;
mod session;

use std::{fs, process::Command};

use gateway_e2e::{built_program, workspace};

#[test]
fn the_console_is_typed_by_the_current_openapi_document() {
    let mut command = Command::new(built_program("package-gateway"));
    let current = command.arg("openapi").output().unwrap().stdout;
    let snapshot = fs::read(workspace().join("gateway/console/openapi.json")).unwrap();
    assert!(
        current == snapshot,
        "gateway/console/openapi.json is stale: run `npm run openapi` in that folder"
    );
}
