//! Links that travel through a real mail server.

use gateway_e2e::{ADMIN_EMAIL, ADMIN_PASSWORD, Gateway, Mail, Smtp, eventually};
use serde_json::json;

use super::{CHOSEN, ask_for_reset, audited, invite, set_password, standing, token_of};

fn link_in(mail: &Mail) -> &str {
    let mut lines = mail.body.lines();
    lines.find(|line| line.contains("/set-password#")).unwrap()
}

#[tokio::test]
async fn an_invitation_travels_over_starttls_and_works_once_on_any_replica() {
    let Some(smtp) = Smtp::start("starttls").await else {
        return;
    };
    let gateway = smtp.gateway().start().await;
    let replica = gateway.replica().start().await;

    let answer = invite(&gateway, " Pat@Example.org", "auditor").await;
    let answer = answer.expect(201);
    assert_eq!(answer.json()["emailed"], true, "{answer:?}");
    assert_eq!(answer.json()["user"]["invited"], true);
    assert!(!answer.text().contains("pgw_"));
    let mail = smtp.mail(0).await;
    assert_eq!(mail.recipients, ["pat@example.org"]);
    assert_eq!(mail.headers["from"], Smtp::SENDER);
    assert_eq!(
        mail.headers["subject"],
        "You are invited to Package Gateway"
    );
    assert!(mail.headers["message-id"].ends_with("@example.org>"));
    let link = link_in(&mail);
    assert!(link.starts_with(&gateway.url("/set-password#")));

    let is_hashed = format!(
        "SELECT sha256 = sha256('{}'::bytea) FROM password_links",
        token_of(link)
    );
    assert_eq!(gateway.database().sql(&is_hashed).await.trim(), "t");
    let early = gateway.sign_in("pat@example.org", CHOSEN).await.expect(401);
    let unknown = gateway.sign_in("nobody@example.org", CHOSEN).await;
    assert_eq!(early.body, unknown.body);

    let too_short = set_password(&replica, link, "short").await.expect(400);
    assert_eq!(too_short.field("field"), "password");
    let (here, there) = tokio::join!(
        set_password(&gateway, link, CHOSEN),
        set_password(&replica, link, CHOSEN)
    );
    let mut statuses = [here.status, there.status];
    statuses.sort_unstable();
    assert_eq!(statuses, [204, 400]);

    let session = replica.sign_in("pat@example.org", CHOSEN).await.expect(200);
    assert_eq!(session.json()["user"]["role"], "auditor");
    assert_eq!(session.json()["user"]["invited"], false);
    assert_eq!(
        audited(&gateway, "target=pat@example.org").await,
        [
            "user.created by admin@example.org",
            "user.invited by admin@example.org",
            "user.invitation_accepted by pat@example.org"
        ]
    );
    let logs = gateway.log() + &replica.log();
    assert!(!logs.contains("pgw_link_") && !logs.contains(Smtp::PASSWORD));
}

#[tokio::test]
async fn a_reset_travels_over_tls_and_ends_every_token_and_link() {
    let Some(smtp) = Smtp::start("tls").await else {
        return;
    };
    let gateway = smtp.gateway().start().await;
    let person = gateway.person("pat@example.org", "developer").await;

    for index in 0..2 {
        let asked = ask_for_reset(&gateway, "PAT@example.org");
        asked
            .header("x-forwarded-host", "elsewhere.example")
            .await
            .expect(202);
        smtp.mail(index).await;
    }
    let (first, second) = (smtp.mail(0).await, smtp.mail(1).await);
    assert_eq!(first.recipients, ["pat@example.org"]);
    assert!(link_in(&first).starts_with(&gateway.url("/")));
    assert_eq!(standing(&person.session).await, 200);

    // A stranger's later request has not spoilt the first link.
    set_password(&gateway, link_in(&first), CHOSEN)
        .await
        .expect(204);
    for mail in [&first, &second] {
        let again = set_password(&gateway, link_in(mail), "yet another").await;
        assert_eq!(again.expect(400).field("code"), "link_invalid");
    }
    assert_eq!(standing(&person.session).await, 401);
    assert_eq!(standing(&person.downloader).await, 401);
    for (password, status) in [(ADMIN_PASSWORD, 401), (CHOSEN, 200)] {
        gateway
            .sign_in("pat@example.org", password)
            .await
            .expect(status);
    }
    assert_eq!(
        audited(&gateway, "target=pat@example.org").await[1..],
        [
            "user.password_reset_requested by system",
            "user.password_reset_requested by system",
            "user.password_reset by pat@example.org"
        ]
    );
}

#[tokio::test]
async fn asking_for_a_reset_reveals_no_account_and_is_throttled() {
    let Some(mut smtp) = Smtp::start("none").await else {
        return;
    };
    let mut gateway = smtp.gateway().start().await;
    let disabled = gateway.person("disabled@example.org", "developer").await;
    gateway
        .update("users", &disabled.id, json!({"disabled": true}))
        .await;
    invite(&gateway, "invited@example.org", "developer")
        .await
        .expect(201);

    // An answer that waited for the mail would come only after that had failed.
    smtp.freeze();
    let mut answers = Vec::new();
    for _ in 0..5 {
        for name in ["nobody", "disabled", "invited", "admin"] {
            let answer = ask_for_reset(&gateway, &format!("{name}@example.org")).await;
            let mut answer = answer.expect(202);
            answer.headers.remove("date");
            answer.headers.remove("x-request-id");
            answers.push((answer.headers, answer.body));
        }
    }
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert!(!gateway.log().contains("could not send mail"));
    smtp.thaw();
    for email in [ADMIN_EMAIL, "nobody@example.org"] {
        let refused = ask_for_reset(&gateway, email).await.expect(429);
        assert!(refused.header("retry-after").is_some());
    }

    // Stopping waits for the mail that is under way.
    smtp.mail(3).await;
    assert!(gateway.terminate().await.success());
    let mails = smtp.mails().into_iter();
    let recipients: Vec<_> = mails.flat_map(|mail| mail.recipients).collect();
    assert_eq!(recipients[1..], [ADMIN_EMAIL; 3]);
}

#[tokio::test]
async fn mail_that_cannot_go_safely_does_not_go_and_the_admin_gets_the_link() {
    let (Some(smtp), Some(plain)) = (Smtp::start("starttls").await, Smtp::start("none").await)
    else {
        return;
    };
    for (builder, reason) in [
        (smtp.gateway().env("SMTP_PASSWORD", "a wrong one"), "535"),
        (smtp.gateway().without_env("EXTRA_CA_FILE"), "certificate"),
        (plain.gateway().without_env("SMTP_TLS"), "STARTTLS"),
    ] {
        let gateway = builder.start().await;
        let answer = invite(&gateway, "pat@example.org", "developer").await;
        let answer = answer.expect(201);
        assert_eq!(answer.json()["emailed"], false);
        assert!(answer.field("emailError").contains(reason), "{answer:?}");
        set_password(&gateway, &answer.field("url"), CHOSEN)
            .await
            .expect(204);

        ask_for_reset(&gateway, "pat@example.org").await.expect(202);
        eventually("the unsent link to be forgotten", async || {
            let links = gateway
                .database()
                .sql("SELECT count(*) FROM password_links");
            gateway.log().matches("could not send mail").count() == 2 && links.await.trim() == "0"
        })
        .await;
    }
    assert!(smtp.mails().is_empty() && plain.mails().is_empty());
}

#[tokio::test]
async fn mail_settings_that_cannot_work_stop_the_start() {
    let complete = Gateway::builder()
        .env("SMTP_HOST", "127.0.0.1")
        .env("SMTP_FROM", Smtp::SENDER)
        .env("SMTP_USERNAME", Smtp::USERNAME)
        .env("SMTP_PASSWORD", Smtp::PASSWORD);
    for (variable, value) in [
        ("SMTP_HOST", ""),
        ("SMTP_HOST", "smtp://127.0.0.1:25"),
        ("SMTP_FROM", ""),
        ("SMTP_FROM", "nobody"),
        ("SMTP_USERNAME", ""),
        ("SMTP_TLS", "none"),
        ("INVITATION_LIFETIME", "31d"),
    ] {
        let refusal = complete.clone().env(variable, value).fail_to_start().await;
        assert!(refusal.contains(&format!("{variable}: ")), "{refusal}");
        assert!(!refusal.contains(Smtp::PASSWORD));
    }
}
