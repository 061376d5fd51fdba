use std::fs;

use gateway_e2e::{
    Gateway,
    fixtures::{Fixture, Npm},
    workspace,
};
use tempfile::TempDir;

/// The real document, with stand-ins for the files that the build would write.
fn built_console() -> TempDir {
    let folder = TempDir::new().unwrap();
    let document = workspace().join("gateway/console/index.html");
    fs::copy(document, folder.path().join("index.html")).unwrap();
    fs::create_dir(folder.path().join("assets")).unwrap();
    for name in ["assets/a.js", "assets/a.js.br", "assets/a.js.gz", "b.js"] {
        fs::write(folder.path().join(name), name).unwrap();
    }
    folder
}

#[tokio::test]
async fn the_console_is_served_under_the_prefix_and_shadows_nothing() {
    let console = built_console();
    let gateway = Gateway::builder()
        .env("PUBLIC_URL", "https://tools.example/packages/")
        .env("CONSOLE_DIR", console.path());
    let gateway = gateway.start().await;
    let get = |path: &str| gateway.anonymous.get(&format!("/packages{path}"));

    let mut nonces = Vec::new();
    for path in ["", "/", "/check?ecosystem=npm&package=a", "/admin/a/b"] {
        let page = get(path).await.expect(200);
        assert!(page.text().contains(r#"<base href="/packages/""#));
        assert_eq!(page.header("cache-control"), Some("no-store"));
        assert_eq!(page.header("referrer-policy"), Some("no-referrer"));
        let policy = page.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"));
        assert!(!policy.contains("unsafe"));
        let (_, nonce) = policy.split_once("'nonce-").unwrap();
        let nonce = nonce.split('\'').next().unwrap().to_owned();
        assert!(page.text().contains(&format!(r#"content="{nonce}""#)));
        assert!(!nonces.contains(&nonce));
        nonces.push(nonce);
    }

    for (accepted, coding, content) in [
        ("gzip, deflate, br", Some("br"), "assets/a.js.br"),
        ("br;q=0, GZIP;q=0.5", Some("gzip"), "assets/a.js.gz"),
        ("deflate", None, "assets/a.js"),
    ] {
        let asset = get("/assets/a.js").header("accept-encoding", accepted);
        let asset = asset.await.expect(200);
        assert_eq!(asset.header("content-encoding"), coding);
        assert_eq!(asset.text(), content);
        assert!(asset.header("cache-control").unwrap().contains("immutable"));
    }

    for path in [
        "/api/nothing",
        "/nmp/default/a",
        "/npm",
        "/assets/c.js",
        "/assets/..%2fb.js",
    ] {
        let answer = get(path).header("accept", "text/html").await.expect(404);
        assert_eq!(answer.field("code"), "not_found");
        assert_eq!(answer.header("cache-control"), Some("no-store"));
    }

    fs::remove_file(console.path().join("index.html")).unwrap();
    let text = get("/").await.expect(200).text();
    assert!(text.contains("no web console") && text.contains("/packages/api/docs"));
}

#[tokio::test]
async fn nothing_from_a_registry_can_run_in_the_origin_of_the_console() {
    let gateway = Gateway::builder().cache().start().await;
    let widget = Npm.release("widget", "1.0.0");
    gateway.upstream.publish(&Npm, [&widget]);
    for answer in [
        gateway.metadata(&Npm, "default", &widget.name).await,
        gateway.download(&Npm, "default", &widget).await,
        gateway.download(&Npm, "default", &widget).await,
    ] {
        let answer = answer.expect(200);
        let policy = answer.header("content-security-policy");
        assert_eq!(policy, Some("sandbox; default-src 'none'"));
        assert_eq!(answer.header("x-content-type-options"), Some("nosniff"));
    }
}
