use std::{fs, path::Path, process::Command};

use gateway_e2e::{Daemon, Gateway, Port, Scratch, skip, tls, wait_for};
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::{STREAMS, add, download_blocked, health, json_lines, send_test, set_scene};

const RSYSLOGD: &str = "/usr/sbin/rsyslogd";

/// Writes the fields that it has parsed out of each message to `parsed`, as JSON.
async fn rsyslog(folder: &Path, port: &Port, is_tls: bool) -> Daemon {
    let driver = if is_tls {
        r#"StreamDriver.Name="gtls" StreamDriver.Mode="1" StreamDriver.AuthMode="anon""#
    } else {
        ""
    };
    let fields = ["protocol-version", "pri-text", "app-name", "msgid", "msg"]
        .map(|name| format!(r#"property(name="{name}" outname="{name}" format="jsonf")"#));
    let configuration = format!(
        r#"global(workDirectory="{folder}" DefaultNetstreamDriverCAFile="{}"
               DefaultNetstreamDriverCertFile="{}" DefaultNetstreamDriverKeyFile="{}")
           module(load="imtcp" {driver})
           template(name="fields" type="list" option.jsonf="on") {{ {} }}
           ruleset(name="remote") {{ action(type="omfile" file="{folder}/parsed" template="fields") }}
           input(type="imtcp" address="127.0.0.1" port="{}" ruleset="remote")"#,
        tls::ca_file().display(),
        tls::certificate_file().display(),
        tls::key_file().display(),
        fields.join(" "),
        port.number(),
        folder = folder.display(),
    );
    fs::write(folder.join("conf"), configuration).unwrap();
    let mut command = Command::new(RSYSLOGD);
    command
        .args(["-n", "-iNONE", "-f"])
        .arg(folder.join("conf"));
    let mut daemon = Daemon::spawn(&mut command, &folder.join("log"));
    let listens = async || TcpStream::connect(port.address()).await.is_ok();
    daemon.until_ready("rsyslog", listens).await;
    daemon
}

#[tokio::test]
async fn rsyslog_parses_what_is_sent_over_tcp_and_tls() {
    if !Path::new(RSYSLOGD).exists() {
        return skip("rsyslog is not installed");
    }
    let gateway = Gateway::builder().trusting_test_ca().start().await;
    set_scene(&gateway).await;
    for scheme in ["tcp", "tls"] {
        let (folder, port) = (Scratch::new("rsyslog"), Port::reserve());
        let stream = json!({
            "name": scheme, "type": "syslog", "url": format!("{scheme}://{}", port.address()),
            "events": ["policy.created", "download.blocked"],
        });
        let stream = add(&gateway, STREAMS, stream).await;
        assert_eq!(send_test(&gateway, &stream).await["delivered"], false);
        let _rsyslog = rsyslog(folder.path(), &port, scheme == "tls").await;

        let name = format!("Größe \"{scheme}\" ]");
        let names: Vec<_> = (0..900).map(|n| json!({"name": format!("p{n}")})).collect();
        gateway
            .policy(&name, json!({"conditions": {"packages": names}}))
            .await;
        let id = download_blocked(&gateway).await;
        let messages = wait_for("rsyslog to write two messages", async || {
            let text = fs::read_to_string(folder.path().join("parsed")).ok()?;
            (text.matches('\n').count() >= 2).then(|| json_lines(text.as_bytes()))
        })
        .await;

        let expected = [
            ("local0.notice", "policy.created"),
            ("local0.warning", "download.blocked"),
        ];
        let mut events = Vec::<Value>::new();
        for (message, (priority, kind)) in messages.iter().zip(expected) {
            let header =
                ["protocol-version", "pri-text", "app-name", "msgid"].map(|it| &message[it]);
            assert_eq!(header, ["1", priority, "package-gateway", kind]);
            events.push(serde_json::from_str(message["msg"].as_str().unwrap()).unwrap());
        }
        assert_eq!(events[0]["data"]["target"], name);
        assert_eq!(events[0]["truncated"], json!(["after"]));
        assert_eq!(events[1]["id"], id);
        health(&gateway, &stream, |it| it["delivered"] == 2).await;
        gateway.admin.delete(&stream).await.expect(204);
    }
}
