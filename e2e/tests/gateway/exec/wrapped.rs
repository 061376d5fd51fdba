//! What a command under `exec` gets, and what it does not.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::PathBuf,
};

use gateway_e2e::{Fixture, Gateway, fixtures::Npm, skip};
use rustix::process::{Signal, geteuid};

use super::{Machine, fetch, printed};

const NOBODY: u32 = 65534;

#[tokio::test]
async fn downloads_are_judged_for_this_user_only_and_fail_without_the_gateway() {
    let mut gateway = Gateway::start().await;
    let [widget, gadget] = ["widget", "gadget"].map(|name| Npm.release(name, "1.0.0"));
    gateway.upstream.publish(&Npm, [&widget, &gadget]);
    gateway.block("no-gadget", &Npm, &gadget).await;
    let registry = gateway.upstream.remote_url("npm");
    let registry = registry.trim_end_matches('/');
    let [allowed, blocked] =
        [&widget, &gadget].map(|it| format!("{registry}/{}", Npm.file_path(it)));

    let machine = Machine::new(&gateway);
    let script = "env; cat /proc/$PPID/environ /proc/$PPID/cmdline \"${SSL_CERT_FILE%/*}\"/*.*
        echo; echo started; while kill -0 $PPID; do sleep 0.1; done";
    let arguments = ["exec", "--token", &machine.token, "--", "sh", "-c", script];
    let mut exec = machine.spawn(&mut machine.client(&arguments));
    printed(&exec, "started").await;
    let proxy = printed(&exec, "HTTPS_PROXY=").await;
    let bundle = PathBuf::from(printed(&exec, "SSL_CERT_FILE=").await);
    assert!(!exec.log().contains(&machine.token));
    assert!(!exec.log().contains("PRIVATE KEY"));

    assert_eq!(fetch(&proxy, &bundle, &allowed).await.0, 200);
    assert_eq!(gateway.ledger("decision=ALLOW", 1).await.len(), 1);
    for _ in 0..2 {
        assert_eq!(fetch(&proxy, &bundle, &blocked).await.0, 403);
    }
    let log = exec.log();
    let told: Vec<_> = log.lines().filter(|it| it.contains("no-gadget")).collect();
    assert_eq!(told.len(), 1, "{told:?}");
    assert!(told[0].contains(&gateway.url("/")), "{told:?}");

    if geteuid().is_root() {
        let port = proxy.rsplit(':').next().unwrap();
        let request = format!(
            r"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'GET {allowed} HTTP/1.0\r\n\r\n' >&3; cat <&3"
        );
        let mut other_user = machine.command("/bin/bash", &["-c", &request]);
        let (_, answer) = machine.run(other_user.uid(NOBODY)).await;
        assert!(answer.contains("403 this agent serves only"), "{answer}");
    } else {
        skip("only root can make a request as another user");
    }

    gateway.kill().await;
    gateway.upstream.forget_requests();
    assert_eq!(fetch(&proxy, &bundle, &allowed).await.0, 502);
    printed(&exec, "package-gateway: the gateway at").await;
    assert!(gateway.upstream.requests().is_empty());
    exec.stop(Signal::TERM).await;
    assert!(!bundle.parent().unwrap().exists());

    let (code, output) = machine.run(&mut machine.exec("echo unguarded")).await;
    assert_eq!(code, Some(2));
    assert!(output.starts_with("error: sh was not run"), "{output}");
    assert!(output.contains("could not reach the gateway"), "{output}");
}

#[tokio::test]
async fn the_shell_line_wraps_package_managers_and_an_inner_exec_shares_the_agent() {
    let gateway = Gateway::start().await;
    let machine = Machine::new(&gateway);
    for name in ["gem", "python3"] {
        let path = machine.folder.path().join(name);
        let script = "#!/bin/sh\necho \"${PACKAGE_GATEWAY_AGENT:+guarded }$# $*\"\n";
        fs::write(&path, script).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let script = r#"set -u; eval "$(package-gateway-client shell-init bash)"
        gem --help 'a  b' -- ''; python3 -m pip list; python3 -m venv; python3"#;
    let mut shell = machine.command("bash", &["-c", script]);
    let (_, output) = machine.run(&mut shell).await;
    let expected = "guarded 4 --help a  b -- \nguarded 3 -m pip list\n2 -m venv\n0 \n";
    assert_eq!(output, expected);

    let show = "printenv HTTPS_PROXY";
    let nested = format!("{show}; package-gateway-client exec -- {show}");
    let mut outer = machine.exec(&nested);
    outer.env("PACKAGE_GATEWAY_REPOSITORY", "default");
    let (code, output) = machine.run(&mut outer).await;
    let proxies: Vec<_> = output.lines().collect();
    assert_eq!((code, proxies.len()), (Some(0), 2), "{output}");
    assert_eq!(proxies[0], proxies[1]);

    let with_option = "package-gateway-client exec -- gem install x --no-http-proxy";
    let (code, output) = machine.run(&mut machine.exec(with_option)).await;
    assert_eq!(code, Some(2), "{output}");
    assert!(output.contains("round the gateway"), "{output}");

    let diverted = format!("NO_PROXY='*' package-gateway-client exec -- {show}");
    let (code, output) = machine.run(&mut machine.exec(&diverted)).await;
    assert_eq!(code, Some(2), "{output}");
    assert!(output.contains("printenv was not run"), "{output}");
}
