//! Far past each limit. `errors` has the wording of a refusal just past it.

use futures::future::join_all;
use gateway_e2e::{
    Database, Fixture, Gateway, Reply, Upstream,
    fixtures::{Maven, Npm},
    gzip, wait_for,
};
use serde_json::json;

use super::{fleet::Fleet, socket::Socket};

const MIB: usize = 1 << 20;
const DEPTH: usize = 200_000;
const POLICIES: &str = "/api/admin/policies";
const AUDIT: &str = "/npm/default/-/npm/v1/security/advisories/bulk";

/// 256 MiB of spaces in a few hundred kilobytes.
fn bomb() -> Vec<u8> {
    gzip(&vec![b' '; MIB]).repeat(256)
}

fn nested(opening: &str, closing: &str) -> String {
    opening.repeat(DEPTH) + &closing.repeat(DEPTH)
}

async fn oversized_bodies(gateway: &Gateway) {
    let piece = " ".repeat(MIB);
    for (caller, path) in [(&gateway.admin, POLICIES), (&gateway.downloader, AUDIT)] {
        let request = format!("POST {path}");
        let announced = "Content-Length: 1000000000000\r\nExpect: 100-continue\r\n\r\n";
        let mut asking = Socket::begin(caller, &request, announced).await;
        assert_eq!(asking.status().await, 413);

        // A client that reads only once it has sent all still learns why.
        let mut sending =
            Socket::begin(caller, &request, "Transfer-Encoding: chunked\r\n\r\n").await;
        for _ in 0..32 {
            assert!(sending.send(&format!("{MIB:x}\r\n{piece}\r\n")).await);
        }
        assert_eq!(sending.status().await, 413);
    }
    let audit = gateway.downloader.request("POST", AUDIT).body(bomb());
    let refusal = audit.header("content-encoding", "gzip").await.expect(413);
    assert_eq!(refusal.field("code"), "too_large");
}

async fn oversized_headers(gateway: &Gateway) {
    let request = format!("GET {POLICIES}");
    let many = "X-Filler: a\r\n".repeat(200) + "\r\n";
    let endless = format!("X-Filler: {}", "a".repeat(140_000));
    for headers in [many, endless] {
        let mut socket = Socket::begin(&gateway.admin, &request, &headers).await;
        assert_eq!(socket.status().await, 431);
    }
}

async fn deep_nesting(gateway: &Gateway) {
    let deep = nested("[", "]");
    let policy = gateway.admin.request("POST", POLICIES);
    let refusal = policy
        .body(format!(r#"{{"conditions": {{"allOf": {deep}}}}}"#))
        .await;
    assert_eq!(refusal.expect(400).field("code"), "invalid_request");
    let audit = gateway.downloader.request("POST", AUDIT).body(deep.clone());
    audit.await.expect(400);

    let name = Maven.name("deep");
    let xml = format!("<metadata>{}</metadata>", nested("<a>", "</a>"));
    gateway
        .upstream
        .put(&format!("/maven/{}", Maven.metadata_path(&name)), xml);
    let refusal = gateway.metadata(&Maven, "default", &name).await.expect(502);
    assert!(refusal.text().contains("nest"), "{refusal:?}");

    // Fields that no decision needs are passed on unparsed, however deep.
    let document = format!(r#"{{"name": "deep", "versions": {{}}, "extra": {deep}}}"#);
    gateway.upstream.put("/npm/deep", document);
    gateway.metadata(&Npm, "default", "deep").await.expect(200);
}

async fn hostile_lockfiles(gateway: &Gateway) {
    let deep = nested("[", "]");
    let laughs = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let laughs = format!("a0: &a0 x\n{}", laughs.collect::<String>());
    for (filename, content, status) in [
        (
            "package-lock.json",
            format!(r#"{{"packages": {deep}}}"#),
            400,
        ),
        ("pnpm-lock.yaml", format!("packages: {deep}"), 400),
        ("pnpm-lock.yaml", laughs, 400),
        ("Cargo.lock", format!("package = {deep}"), 400),
        ("requirements.txt", "#".repeat(40 * MIB), 413),
    ] {
        let check = gateway.downloader.check_lockfile(filename, content);
        check.await.expect(status);
    }
}

#[tokio::test]
async fn bodies_headers_and_nesting_are_refused_in_bounded_memory() {
    let fleet = Fleet::start(Gateway::builder()).await;
    let gateway = &fleet.caching.gateway;
    let abuse = async {
        oversized_bodies(gateway).await;
        oversized_headers(gateway).await;
        deep_nesting(gateway).await;
        hostile_lockfiles(gateway).await;
    };
    fleet.caching.within_memory(128, abuse).await;
    fleet.finish().await;
}

#[tokio::test]
async fn many_endless_and_explosive_documents_at_once_take_the_memory_of_a_few() {
    let fleet = Fleet::start(Gateway::builder().env("METADATA_MAX_MB", "32")).await;
    let (gateway, hostile) = (&fleet.caching.gateway, Upstream::start());
    gateway.remote("npm", "hostile", &hostile, json!({})).await;
    let endless = Reply::generated(1 << 40).chunked();
    let explosive = Reply::ok(bomb()).header("content-encoding", "gzip");

    // Each held whole, 24 documents would take 768 MB.
    let abuse = async {
        for reply in [endless, explosive] {
            hostile.fail_with(reply);
            let ask = |number| gateway.metadata(&Npm, "hostile", &format!("p{number}"));
            for refusal in join_all((0..24).map(|number| ask(number).into_future())).await {
                assert!(refusal.expect(502).text().contains("METADATA_MAX_MB"));
            }
        }
    };
    fleet.caching.within_memory(512, abuse).await;
    fleet.finish().await;
}

#[tokio::test]
async fn past_max_connections_requests_get_503_and_probes_pass() {
    let limited = Gateway::builder().env("MAX_CONNECTIONS", "40");
    let fleet = Fleet::on(Database::create().await, Gateway::builder(), limited).await;
    let crowded = &fleet.streaming;
    crowded.traffic.may_fail();

    let mut idle = Vec::new();
    let refusal = wait_for("every connection to be taken", async || {
        for _ in 0..50 {
            idle.push(Socket::open(&crowded.gateway.anonymous).await);
        }
        let answer = crowded.gateway.admin.get(POLICIES).await;
        (answer.status == 503).then_some(answer)
    });
    let refusal = refusal.await;
    assert!(refusal.field("error").contains("MAX_CONNECTIONS"));
    assert_eq!(refusal.header("retry-after"), Some("1"));
    crowded.expect_green_probes().await;
    fleet.round().await;

    drop(idle);
    fleet.finish().await;
}
