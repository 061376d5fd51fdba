//! What is peculiar to npm registries.

use gateway_e2e::{Fixture, Gateway, Release, Reply, Upstream, fixtures::Npm, gzip};
use serde_json::{Value, json};

const BULK: &str = "-/npm/v1/security/advisories/bulk";
const TREE: &str = "-/npm/v1/security/audits";

/// The virtual `all` searches an internal remote that has `@acme/secret`, then the public one.
/// `@corp/*` is reserved.
async fn with_internal_names() -> (Gateway, Upstream) {
    let (gateway, internal) = (Gateway::start().await, Upstream::start());
    internal.publish(&Npm, [&Npm.release("secret", "1.0.0")]);
    let visibility = json!({"visibility": "internal"});
    gateway.remote("npm", "ours", &internal, visibility).await;
    let members = ["ours", "default"];
    gateway.virtual_repository("npm", "all", &members).await;
    let namespace = json!({"ecosystem": "npm", "pattern": "@corp/*"});
    gateway.create("namespaces", namespace).await;
    (gateway, internal)
}

fn last_question(upstream: &Upstream) -> Value {
    serde_json::from_slice(&upstream.requests().pop().unwrap().body).unwrap()
}

#[tokio::test]
async fn an_audit_is_forwarded_without_our_names_and_never_passes_for_clean() {
    let (gateway, internal) = with_internal_names().await;
    let public = &gateway.upstream;
    let audit = |path: &str, body: &[u8]| {
        let call = gateway
            .downloader
            .request("POST", &Npm.path_in("all", path));
        call.header("content-encoding", "gzip").body(gzip(body))
    };
    let question = json!({"@acme/secret": ["1.0.0"], "@corp/x": ["1.0.0"], "left": ["2.0.0"]});
    let question = question.to_string().into_bytes();

    audit(BULK, &question).await.expect(502);
    for bad in [
        Reply::status(400),
        json!({"error": "no"}).into(),
        "<p>".into(),
    ] {
        public.put(&format!("/npm/{BULK}"), bad);
        audit(BULK, &question).await.expect(502);
    }
    let report = json!({"left": [{"id": 1}]});
    public.put(&format!("/npm/{BULK}"), report.clone());
    assert_eq!(audit(BULK, &question).await.expect(200).json(), report);
    assert_eq!(last_question(public), json!({"left": ["2.0.0"]}));
    audit(BULK, b"[").await.expect(400);
    audit(BULK, &vec![b' '; 17 << 20]).await.expect(413);

    let secret = json!({"version": "1.0.0", "dependencies": {"left": {"version": "2.0.0"}}});
    let tree = json!({"name": "shop", "dependencies": {"@acme/secret": secret}});
    let alias = "@concealed/0.invalid";
    public.put(
        &format!("/npm/{TREE}"),
        json!({"path": format!("{alias}>left")}),
    );
    let report = audit(TREE, tree.to_string().as_bytes()).await.expect(200);
    assert_eq!(report.field("path"), "@acme/secret>left");
    assert_eq!(
        last_question(public),
        json!({"name": "project", "dependencies": {alias: secret}})
    );

    // Without the internal remote, there is no telling which names are ours.
    internal.go_down().await;
    public.forget_requests();
    audit(BULK, br#"{"@acme/other": ["1.0.0"]}"#)
        .await
        .expect(502);
    assert!(public.requests().is_empty());
}

#[tokio::test]
async fn a_search_sends_no_reserved_name_in_public_and_takes_no_namesake_from_there() {
    let (gateway, internal) = with_internal_names().await;
    let results = |names: &[&str]| {
        let result = |name| json!({"package": {"name": name}});
        json!({"objects": names.iter().map(result).collect::<Vec<_>>()})
    };
    let (path, public) = ("/npm/-/v1/search", &gateway.upstream);
    internal.put(path, results(&["@corp/real"]));
    public.put(path, results(&["@corp/fake", "@acme/secret", "left"]));
    let search = async |text| {
        let path = format!("/npm/all/-/v1/search?text={text}");
        gateway.downloader.get(&path).await.expect(200).json()["objects"].take()
    };

    assert_eq!(
        search("%40corp%2Freal").await,
        results(&["@corp/real"])["objects"]
    );
    assert_eq!(public.hits(path), 0);
    assert_eq!(
        search("any").await,
        results(&["@corp/real", "left"])["objects"]
    );
}

#[tokio::test]
async fn each_form_of_a_document_has_its_own_tag_and_attestations_pass_through() {
    let gateway = Gateway::start().await;
    let (upstream, release) = (&gateway.upstream, Npm.release("widget", "1.0.0"));
    upstream.publish(&Npm, [&release]);
    let (path, attestations) = (
        "/npm/@acme/widget",
        "/npm/-/npm/v1/attestations/@acme/widget@1.0.0",
    );
    let mut document: Value = serde_json::from_slice(&upstream.reply(path).bytes()).unwrap();
    document["versions"]["1.0.0"]["dist"]["attestations"] =
        json!({"url": upstream.url(attestations)});
    upstream.put(path, document);
    upstream.put(attestations, json!({"attestations": [1]}));
    let get = || gateway.metadata(&Npm, "default", &release.name);
    let abbreviated = || get().header("accept", "application/vnd.npm.install-v1+json");

    let short = abbreviated().await.expect(200);
    let tag = short.header("etag").unwrap();

    assert!(short.header("vary").unwrap().contains("Accept,"));
    abbreviated().header("if-none-match", tag).await.expect(304);
    let full = get().header("if-none-match", tag).await.expect(200).json();
    assert!(full["time"]["1.0.0"].is_string() && short.json()["time"].is_null());
    let link = full["versions"]["1.0.0"]["dist"]["attestations"]["url"].as_str();
    let followed = gateway.downloader.get(link.unwrap()).await.expect(200);
    assert_eq!(followed.json(), json!({"attestations": [1]}));
    let (path, keys) = (
        "/npm/default/-/npm/v1/keys",
        json!({"keys": [{"keyid": "a"}]}),
    );
    upstream.put("/npm/-/npm/v1/keys", keys.clone());
    assert_eq!(gateway.downloader.get(path).await.expect(200).json(), keys);
}

#[tokio::test]
async fn a_document_of_92_mb_is_served_whole_and_read_once_for_many_downloads() {
    let gateway = Gateway::builder().env("METADATA_TTL", "10m").start().await;
    let (upstream, release) = (&gateway.upstream, Npm.release("widget", "1.0.0"));
    upstream.publish(&Npm, [&release]);
    let path = "/npm/@acme/widget";
    let mut document: Value = serde_json::from_slice(&upstream.reply(path).bytes()).unwrap();
    for patch in 1..=920 {
        let mut manifest = document["versions"]["1.0.0"].clone();
        manifest["readme"] = json!("README");
        document["versions"][format!("0.0.{patch}")] = manifest;
    }
    upstream.put(
        path,
        document.to_string().replace("README", &"x".repeat(100_000)),
    );
    let cooldown = json!({"conditions": {"youngerThan": "3d"}});
    gateway.policy("cooldown", cooldown).await;

    let downloads = (0..100).map(|_| gateway.download(&Npm, "default", &release).into_future());
    for download in futures::future::join_all(downloads).await {
        download.expect(200);
    }
    assert_eq!(upstream.hits(path), 1);

    let served = gateway
        .metadata(&Npm, "default", &release.name)
        .await
        .expect(200);
    assert!(served.body.len() > 92_000_000);
    assert_eq!(Npm.offered_versions(&served).len(), 921);
}

#[tokio::test]
async fn an_internal_remote_that_forwards_to_the_public_registry_lacks_the_package() {
    let (gateway, internal) = with_internal_names().await;
    let public = &gateway.upstream;
    let [reserved, open] = ["@corp/planned", "left"].map(|name| Release::new(name, "9.0.0"));
    public.publish(&Npm, [&reserved, &open]);
    for Release { name, .. } in [&reserved, &open] {
        let path = format!("/npm/{name}");
        internal.put(&path, Reply::redirect(&public.url(&path)));
    }

    gateway
        .metadata(&Npm, "all", &reserved.name)
        .await
        .expect(403);
    gateway.download(&Npm, "all", &reserved).await.expect(403);
    gateway.download(&Npm, "ours", &open).await.expect(404);
    assert!(public.requests().is_empty());

    gateway.download(&Npm, "all", &open).await.expect(200);
    assert_eq!(
        gateway.ledger("packageName=left", 1).await[0]["remote"],
        "default"
    );
}
