//! From `helm install` to `helm uninstall`, on real pods.

use std::{
    env,
    net::SocketAddr,
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use gateway_e2e::{
    Caller, Fixture, Upstream, built_program, eventually,
    fixtures::{ECOSYSTEMS, Npm},
    kubernetes::{Namespace, chart},
    skip, wait_for, workspace,
};
use serde_json::{Value, json};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
};

use crate::support::{block_promptly, file_path, npm_install, until_status, widget};

const GATEWAY: &str = "packagegateway/packages";

#[tokio::test]
async fn the_chart_gives_a_gateway_that_blocks_and_upgrades_without_loss() {
    let variables = ["E2E_LOAD_IMAGE", "E2E_HOST_ADDRESS", "E2E_INGRESS_ADDRESS"].map(env::var);
    let [Ok(_), Ok(host), Ok(ingress)] = variables else {
        return skip(
            "the cluster has no node; one needs root and cgroup v1, or see docs/testing.md",
        );
    };
    let Some(namespace) = Namespace::create().await else {
        return;
    };
    load_images();
    let upstream = Upstream::start();
    upstream.publish(&Npm, [&widget()]);
    let values = values(&upstream, proxy_to(&upstream, &host).await, &ingress).to_string();
    let install = ["install", &namespace.name, &chart(), "--values=-"];
    let notes = namespace.run("helm", &install, &values).await;
    assert!(notes.contains("packages-generated"), "{notes}");

    namespace.until_reason(GATEWAY, "Available").await;
    let caches_on = |it: &Value| {
        it["status"]["caches"]
            .to_string()
            .matches(r#""state":"on""#)
            .count()
    };
    let gateway = namespace.until(GATEWAY, |it| caches_on(it) == 2).await;
    assert_eq!(gateway["status"]["readyReplicas"], 2);
    assert_eq!(gateway["status"]["url"], format!("http://{ingress}"));

    let downloader = sign_in(&namespace, ingress.parse().unwrap()).await;
    npm_install(&downloader, &widget()).await.expect_success();
    block_promptly(&namespace, &downloader).await;
    let path = file_path("default", &widget());
    eventually("both replicas to block", async || {
        downloader.get(&path).await.status == 403 && downloader.get(&path).await.status == 403
    })
    .await;
    npm_install(&downloader, &widget())
        .await
        .expect_failure()
        .expect_output("no-widget");

    let served = upgrade_under_load(&namespace, &upstream, &downloader).await;

    namespace
        .run("helm", &["uninstall", &namespace.name], "")
        .await;
    namespace
        .until("pods", |list| list["items"][0].is_null())
        .await;
    namespace.run("helm", &install, &values).await;
    namespace.until_reason(GATEWAY, "Available").await;
    // The same token, policy and ledger: the database and its key were kept.
    until_status(&downloader, &path, 403).await;
    assert_eq!(ledger_rows(&namespace).await, served);
}

/// Rolls every pod onto a new image and another kind of volume. Gives the number of downloads.
async fn upgrade_under_load(
    namespace: &Namespace,
    upstream: &Upstream,
    downloader: &Caller,
) -> usize {
    let steady = Npm.release("steady", "1.0.0");
    upstream.publish(&Npm, [&steady]);
    let (path, archive) = (file_path("default", &steady), Npm.archive(&steady));
    let pod_names = async || {
        let selector = "--selector=app.kubernetes.io/component=gateway";
        namespace
            .kubectl(&["get", "pods", selector, "--output=name"])
            .await
    };
    let old_pods = pod_names().await;
    let is_over = AtomicBool::new(false);
    let download = async || {
        let mut hits = Vec::new();
        while !is_over.load(Ordering::Relaxed) {
            let answer = downloader.get(&path).await.expect(200);
            assert_eq!(answer.body, archive);
            hits.push(answer.header("x-gateway-cache") == Some("HIT"));
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        hits
    };
    let upgrade = async {
        let changes =
            json!({"image": {"tag": "e2e-next"}, "gateway": {"spec": {"cacheVolume": {}}}});
        let arguments = [
            "upgrade",
            &namespace.name,
            &chart(),
            "--reuse-values",
            "--values=-",
        ];
        namespace
            .run("helm", &arguments, &changes.to_string())
            .await;
        namespace.until_reason(GATEWAY, "Available").await;
        for pod in old_pods.lines() {
            namespace.until(pod, Value::is_null).await;
        }
        is_over.store(true, Ordering::Relaxed);
    };
    let (first, second, ()) = tokio::join!(download(), download(), upgrade);
    let served = first.len() + second.len();
    println!("{served} downloads during the upgrade");
    assert_eq!(first.last(), Some(&true), "the new volumes hold the cache");
    assert_eq!(pod_names().await.lines().count(), 2);
    let caught_up = async || Some(ledger_rows(namespace).await).filter(|rows| *rows >= served);
    assert_eq!(
        wait_for(&format!("{served} ledger rows"), caught_up).await,
        served
    );
    served
}

async fn ledger_rows(namespace: &Namespace) -> usize {
    let sql = "SELECT count(*) FROM ledger WHERE package_name = '@acme/steady'";
    let psql = [
        "exec",
        "packages-postgresql-0",
        "--",
        "psql",
        "-U",
        "gateway",
        "-Atc",
        sql,
    ];
    namespace.kubectl(&psql).await.parse().unwrap()
}

fn load_images() {
    let mut script = Command::new(workspace().join("e2e/cluster/load-images"));
    script.args(["package-gateway", "package-gateway-operator"].map(built_program));
    assert!(
        script.status().unwrap().success(),
        "the images did not load"
    );
}

/// The stand-in registry listens on loopback. Pods reach it by taking this for their HTTP proxy,
/// which also leaves them no way to any other host.
async fn proxy_to(upstream: &Upstream, host: &str) -> SocketAddr {
    let listener = TcpListener::bind((host, 0)).await.unwrap();
    let (address, target) = (listener.local_addr().unwrap(), upstream.authority());
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut server = TcpStream::connect(&target).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
        }
    });
    address
}

fn values(upstream: &Upstream, proxy: SocketAddr, ingress: &str) -> Value {
    let variable = |name: &str, value: &str| json!({"name": name, "value": value});
    let mut env = Vec::from(["OSV_URL", "EPSS_URL", "KEV_URL"].map(|feed| variable(feed, "off")));
    env.extend(
        ["HTTP_PROXY", "HTTPS_PROXY"].map(|name| variable(name, &format!("http://{proxy}"))),
    );
    env.extend(ECOSYSTEMS.map(|ecosystem| {
        variable(
            &format!("DEFAULT_REMOTE_{}", ecosystem.to_uppercase()),
            &upstream.remote_url(ecosystem),
        )
    }));
    json!({
        "fullnameOverride": "packages",
        "image": {"repository": "package-gateway", "tag": "e2e", "pullPolicy": "Never"},
        "postgresql": {"image": "postgres-stand-in:e2e"},
        "redis": {"image": "redis-stand-in:e2e"},
        "gateway": {"spec": {"ingress": {}, "publicUrl": format!("http://{ingress}"), "env": env}},
    })
}

/// With the password that the operator generated. Gives a caller with the registry token.
async fn sign_in(namespace: &Namespace, ingress: SocketAddr) -> Caller {
    let generated = namespace.get("secret/packages-generated").await;
    let password = BASE64_STANDARD.decode(generated["data"]["admin-password"].as_str().unwrap());
    let credentials = json!({"email": "admin@localhost", "password": String::from_utf8(password.unwrap()).unwrap()});
    let anonymous = Caller::anonymous("http", ingress);
    until_status(&anonymous, "/readyz", 200).await;
    let session = anonymous
        .post("/api/auth/login", credentials)
        .await
        .expect(200);
    anonymous.with_token(&session.field("registryToken"))
}
