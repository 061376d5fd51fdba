use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use url::Url;

use super::*;
use crate::{Repository, Upstream};

/// Reserves `secret/*`.
struct Virtual(Url, Vec<Arc<FakeUpstream>>);

impl Virtual {
    fn of<const N: usize>(remotes: [FakeUpstream; N]) -> Self {
        Self(GATEWAY.parse().unwrap(), remotes.map(Arc::new).into())
    }

    fn ask(&self, target: &str, body: &'static str) -> Result<Value, UpstreamError> {
        let Ok(Route::Service(service)) = classify(&Composer, target, &[]) else {
            panic!("{target} is no service");
        };
        let reply = block_on(service.answer(self, Bytes::from(body)))?.unwrap();
        Ok(serde_json::from_slice(&reply.body).unwrap())
    }

    fn heard_by_last(&self) -> String {
        format!("{:?}", self.1.last().unwrap().asked.lock().unwrap())
    }
}

#[async_trait]
impl Repository for Virtual {
    fn address(&self) -> &Url {
        &self.0
    }

    fn upstreams(&self) -> Vec<Arc<dyn Upstream>> {
        self.1.iter().map(|it| Arc::clone(it) as _).collect()
    }

    fn is_reserved(&self, name: &PackageName) -> bool {
        name.as_str().starts_with("secret/")
    }

    async fn catalogue(&self, _: &PackageName) -> Result<Option<Catalogue>, UpstreamError> {
        unreachable!("no Composer service asks for one")
    }
}

const AUDIT: &str = "api/security-advisories";
const FORM: &str = "packages%5B0%5D=acme%2Fdemo&packages[1]=secret/plan&packages[2]=open/lib";

fn ours() -> FakeUpstream {
    inline(&[entry("1.0.0", '1')]).internal()
}

fn public(report: Value) -> FakeUpstream {
    let root = json!({
        "metadata-url": "%package%.json",
        "search": "search?q=%query%",
        "list": "list",
        "security-advisories": {"metadata": true, "api-url": "audit"},
    });
    let results = json!([{"name": "secret/demo"}, {"name": "open/demo", "url": BASE}]);
    site(&[
        ("packages.json", root),
        ("audit", report),
        ("search?q=demo", json!({"results": results})),
        (
            "list",
            json!({"packageNames": ["open/demo", "secret/demo"]}),
        ),
    ])
}

#[test]
fn an_audit_tells_a_public_remote_no_internal_or_reserved_name() {
    let found = json!([{"advisoryId": "A"}]);
    let report = json!({"advisories": {"open/lib": found, "acme/demo": found}});
    let repository = Virtual::of([ours(), public(report)]);

    let report = repository.ask(AUDIT, FORM).unwrap();

    assert_eq!(report, json!({"advisories": {"open/lib": found}}));
    let heard = repository.heard_by_last();
    assert!(heard.contains("open%2Flib"), "{heard}");
    assert!(
        !heard.contains("secret") && !heard.contains("acme"),
        "{heard}"
    );
}

#[test]
fn an_audit_reads_metadata_where_a_remote_has_no_other_way() {
    let root = json!({"metadata-url": "%package%.json", "security-advisories": {"metadata": true}});
    let file = json!({"packages": {}, "security-advisories": [{"advisoryId": "A"}]});
    let repository = Virtual::of([site(&[("packages.json", root), ("open/lib.json", file)])]);
    let report = repository.ask(AUDIT, FORM).unwrap();
    assert_eq!(report["advisories"]["open/lib"][0]["advisoryId"], "A");
}

#[test]
fn an_audit_that_fails_is_not_a_clean_one() {
    let clean = Virtual::of([public(json!({"advisories": []}))]);
    assert_eq!(clean.ask(AUDIT, FORM), Ok(json!({"advisories": {}})));
    assert!(matches!(
        clean.ask(AUDIT, "{}"),
        Err(UpstreamError::BadRequest(_))
    ));
    for remote in [public(json!({"status": "error"})), ours(), site(&[])] {
        let outcome = Virtual::of([remote]).ask(AUDIT, FORM);
        assert!(matches!(
            outcome,
            Err(UpstreamError::Unsupported(_) | UpstreamError::Unreadable { .. })
        ));
    }
}

#[test]
fn audits_are_offered_unless_no_remote_has_any() {
    for (remote, is_offered) in [
        (ours(), false),
        (public(json!({})), true),
        (site(&[]), true),
    ] {
        let index = Virtual::of([remote]).ask("packages.json", "").unwrap();
        assert_eq!(index["metadata-url"], format!("{GATEWAY}p2/%package%.json"));
        assert_eq!(index["security-advisories"].is_object(), is_offered);
    }
}

#[test]
fn reserved_names_are_neither_searched_for_in_public_nor_believed() {
    let repository = Virtual::of([ours(), public(json!({}))]);
    let ask = |target| repository.ask(target, "").unwrap();
    assert_eq!(
        ask("search.json?q=demo&type=")["results"],
        json!([{"name": "acme/demo", "description": ""}, {"name": "open/demo"}])
    );
    let names = |target| ask(target)["packageNames"].clone();
    assert_eq!(
        names("packages/list.json"),
        json!(["acme/demo", "open/demo"])
    );
    assert_eq!(
        names("packages/list.json?vendor=acme"),
        json!(["acme/demo"])
    );

    ask("search.json?q=find+SECRET%2Fplan");
    ask("search.json?q=secret");
    ask("packages/list.json?filter=secret/*");
    assert!(!repository.heard_by_last().to_lowercase().contains("secret"));
}
