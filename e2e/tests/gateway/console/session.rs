use gateway_e2e::{ADMIN_EMAIL, ADMIN_PASSWORD, Answer, Call, Gateway, eventually};
use serde_json::json;

const SESSION: &str = "/api/auth/session";

fn sign_in(gateway: &Gateway) -> Call {
    let credentials = json!({"email": ADMIN_EMAIL, "password": ADMIN_PASSWORD});
    gateway.anonymous.post(SESSION, credentials)
}

fn from_console(call: Call) -> Call {
    call.header("x-requested-with", "console")
}

fn cookie_in(answer: &Answer) -> String {
    let cookie = answer.header("set-cookie").unwrap();
    cookie.split(';').next().unwrap().to_owned()
}

async fn new_cookie(gateway: &Gateway) -> String {
    cookie_in(&from_console(sign_in(gateway)).await.expect(204))
}

fn identity(gateway: &Gateway, cookie: &str) -> Call {
    (gateway.anonymous.get("/api/auth/me")).header("cookie", cookie)
}

#[tokio::test]
async fn the_cookie_is_good_only_for_the_api_and_only_from_the_console() {
    let gateway = Gateway::builder().env("PUBLIC_URL", "https://tools.example/packages/");
    let gateway = gateway.start().await;
    let browser = &gateway.anonymous;

    assert_eq!(sign_in(&gateway).await.field("code"), "cross_site");
    let answer = from_console(sign_in(&gateway)).await.expect(204);
    let cookie = cookie_in(&answer);
    let attributes = "Path=/packages/; Max-Age=3600; HttpOnly; SameSite=Strict; Secure";
    assert_eq!(
        answer.header("set-cookie").unwrap(),
        format!("{cookie}; {attributes}")
    );

    let among_others = format!("language=en; {cookie}; theme=dark");
    let session = browser.get(SESSION).header("cookie", among_others).await;
    assert_eq!(session.json()["user"]["email"], ADMIN_EMAIL);
    assert_eq!(browser.get(SESSION).await.json(), json!({"user": null}));

    let change = || {
        let call = browser.post("/api/admin/service-accounts", json!({"name": "ci"}));
        call.header("cookie", &cookie)
    };
    for refused in [
        change(),
        from_console(change()).header("sec-fetch-site", "same-site"),
        identity(&gateway, &cookie).header("sec-fetch-site", "cross-site"),
        browser.delete(SESSION).header("cookie", &cookie),
    ] {
        assert_eq!(refused.await.expect(403).field("code"), "cross_site");
    }
    from_console(change()).await.expect(201);

    let download = browser.get("/npm/default/demo").header("cookie", &cookie);
    assert_eq!(download.await.expect(401).field("code"), "token_missing");
    let registry_token = format!("__Secure-pgw_session={}", gateway.downloader.token());
    identity(&gateway, &registry_token).await.expect(401);
    let planted = format!("{}; {cookie}", new_cookie(&gateway).await);
    identity(&gateway, &planted).await.expect(401);
    let with_both = gateway.downloader.get("/api/auth/me");
    with_both.header("cookie", &cookie).await.expect(403);
}

#[tokio::test]
async fn signing_out_ends_one_session_on_every_replica_and_a_new_password_ends_all() {
    let gateway = Gateway::start().await;
    let replica = gateway.replica().start().await;
    let (leaving, staying) = (new_cookie(&gateway).await, new_cookie(&gateway).await);
    identity(&replica, &leaving).await.expect(200);

    let sign_out = gateway.anonymous.delete(SESSION).header("cookie", &leaving);
    let answer = from_console(sign_out).await.expect(204);
    assert!(answer.header("set-cookie").unwrap().contains("Max-Age=0;"));
    identity(&gateway, &leaving).await.expect(401);
    eventually("the other replica to refuse it", async || {
        identity(&replica, &leaving).await.status == 401
    })
    .await;
    identity(&gateway, &staying).await.expect(200);

    let passwords = json!({"currentPassword": ADMIN_PASSWORD, "newPassword": "another password"});
    let change = gateway.anonymous.post("/api/auth/password", passwords);
    let answer = from_console(change).header("cookie", &staying).await;
    let renewed = cookie_in(&answer.expect(204));
    identity(&gateway, &staying).await.expect(401);
    identity(&gateway, &renewed).await.expect(200);
}
