//! One waiver request for all of a file's blocks.

use serde_json::{Value, json};

use super::{check, columns, stocked};

const REQUESTS: &str = "/api/waiver-requests";

fn covering(further: &[(&str, &str)]) -> Value {
    let package = |(name, version): &(&str, &str)| json!({"ecosystem": "pypi", "packageName": name, "version": version});
    let mut request = package(&("bad", "1.0.0"));
    request["alsoCovers"] = further.iter().map(package).collect();
    request["reason"] = json!("no fix yet");
    request
}

#[tokio::test]
async fn its_approval_makes_every_exception_or_none() {
    let gateway = stocked().await;
    let admin = &gateway.admin;
    let developer = gateway
        .person("developer@example.com", "developer")
        .await
        .session;
    let ask = |further: &[(&str, &str)]| developer.post(REQUESTS, covering(further));
    let exceptions = async || admin.get("/api/admin/exceptions").await.json()["items"].clone();
    let too_many = vec![("good", "1.0.0"); 1000];
    assert_eq!(
        ask(&too_many).await.expect(400).field("field"),
        "alsoCovers"
    );
    let ranged = ask(&[("good", "1.0.0"), ("worse", ">=1")]).await;
    assert_eq!(ranged.expect(400).field("field"), "alsoCovers[1].version");

    let single = ask(&[]).await.expect(201).json();
    assert_eq!(single["alsoCovers"], json!([]));
    let further = [("worse", "1.0.0"), ("WORSE", "1.0")];
    let id = ask(&further).await.expect(201).field("id");
    ask(&further[..1]).await.expect(409);
    let found = admin.get(&format!("{REQUESTS}?search=wors")).await.json();
    assert_eq!(columns(&found["items"], &["id"]), json!([[id]]));

    let approve = || admin.post(&format!("{REQUESTS}/{id}/approve"), json!({}));
    let malware = json!({"ecosystem": "pypi", "packageName": "worse", "reason": "a false alarm"});
    let listed = gateway.create("malicious-packages", malware).await;
    assert_eq!(
        approve().await.expect(400).field("field"),
        "alsoCovers[0].version"
    );
    assert_eq!(exceptions().await, json!([]));
    gateway.delete("malicious-packages", &listed).await;

    let approved = approve().await.expect(200).json();
    let (ids, until) = (&approved["exceptionIds"], &approved["expiresAt"]);
    let made = columns(&exceptions().await, &["id", "packageName", "expiresAt"]);
    assert_eq!(
        made,
        json!([[ids[1], "worse", until], [ids[0], "bad", until]])
    );
    assert_eq!(approved["exceptionId"], ids[0]);
    let report = check(&developer, "a.txt", "bad==1.0.0\nworse==1.0.0").await;
    assert_eq!(report["summary"]["allowed"], 2);
    let audit = admin.get("/api/admin/audit-events?limit=3").await.json();
    let targets = json!([["bad@1.0.0 and 2 more"], ["worse@1.0.0"], ["bad@1.0.0"]]);
    assert_eq!(columns(&audit["items"], &["target"]), targets);
}
