use std::collections::BTreeSet;

use gateway_e2e::{Fixture, Gateway, Reply, Upstream, eventually, fixtures::Npm, wait_for};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::any_value::Value as Attribute,
    trace::v1::{Span, span::SpanKind, status::StatusCode},
};
use prost::Message;
use serde_json::{Value, json};

const CALLERS_SPAN: &str = "00f067aa0ba902b7";
const REMOTE_TOKEN: &str = "token-of-the-remote";

fn trace_id(number: u8) -> String {
    hex::encode([number; 16])
}

fn traceparent(number: u8, flags: &str) -> String {
    format!("00-{}-{CALLERS_SPAN}-{flags}", trace_id(number))
}

fn exported(collector: &Upstream) -> Vec<Span> {
    (collector.requests().into_iter())
        .map(|it| ExportTraceServiceRequest::decode(it.body).unwrap())
        .flat_map(|it| it.resource_spans)
        .flat_map(|it| it.scope_spans)
        .flat_map(|it| it.spans)
        .collect()
}

struct Trace(Vec<Span>);

impl Trace {
    /// The root is exported last, since each span keeps its parent open.
    async fn wait(collector: &Upstream, number: u8) -> Self {
        wait_for("a whole trace", async || {
            let mut spans = exported(collector);
            spans.retain(|it| it.trace_id == [number; 16]);
            let is_root = |it: &Span| hex::encode(&it.parent_span_id) == CALLERS_SPAN;
            spans.iter().any(is_root).then_some(Self(spans))
        })
        .await
    }

    /// Each span's name after those of its ancestors below the root.
    fn paths(&self) -> BTreeSet<String> {
        self.0.iter().map(|it| self.path_of(it)).collect()
    }

    fn path_of(&self, span: &Span) -> String {
        match self.0.iter().find(|it| it.span_id == span.parent_span_id) {
            Some(parent) => format!("{}/{}", self.path_of(parent), span.name),
            None => String::new(),
        }
    }

    fn of_kind(&self, kind: SpanKind) -> Vec<&Span> {
        self.0.iter().filter(|it| it.kind() == kind).collect()
    }
}

fn attribute(span: &Span, key: &str) -> Value {
    let pair = span.attributes.iter().find(|it| it.key == key);
    match pair.and_then(|it| it.value.clone()?.value) {
        Some(Attribute::StringValue(text)) => text.into(),
        Some(Attribute::IntValue(number)) => number.into(),
        _ => Value::Null,
    }
}

fn log_lines(gateway: &Gateway, message: &str) -> Vec<Value> {
    let log = gateway.log();
    let lines = log.lines().filter_map(|it| serde_json::from_str(it).ok());
    lines
        .filter(|it: &Value| it["message"] == message)
        .collect()
}

#[tokio::test]
async fn a_download_continues_its_callers_trace_through_every_step() {
    let collector = Upstream::start();
    collector.put("/v1/traces", Reply::status(200));
    let mut gateway = (Gateway::builder().cache())
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url(""))
        .env("OTEL_EXPORTER_OTLP_HEADERS", "x-tenant=builds")
        .env("OTEL_BSP_SCHEDULE_DELAY", "20")
        .start()
        .await;
    let remote = gateway.repository_id("npm", "default").await;
    let auth = json!({"auth": {"token": REMOTE_TOKEN}});
    gateway.update("repositories", &remote, auth).await;
    let widget = Npm.release("widget", "1.0.0");
    gateway.upstream.publish(&Npm, [&widget]);
    let download = |number, flags| {
        let call = gateway.download(&Npm, "default", &widget);
        call.header("traceparent", traceparent(number, flags))
    };

    let answer = download(1, "01").await.expect(200);
    let miss = Trace::wait(&collector, 1).await;
    let paths = miss.paths();
    for path in [
        "/authenticate",
        "/classify",
        "/resolve",
        "/judge",
        "/acquire/transfer/queue",
        "/acquire/transfer/GET default",
        "/acquire/send",
        "/record",
    ] {
        assert!(paths.contains(path), "{path} is not among {paths:#?}");
    }
    let root = miss.of_kind(SpanKind::Server)[0];
    assert_eq!(root.name, "GET /npm");
    assert_eq!(attribute(root, "gateway.cache"), "miss");
    assert_eq!(attribute(root, "http.response.status_code"), 200);
    let id = answer.header("x-request-id").unwrap();
    assert_eq!(attribute(root, "gateway.request_id"), id);
    let asked = gateway.upstream.requests();
    assert_eq!(miss.of_kind(SpanKind::Client).len(), asked.len());
    assert!(asked.iter().all(|it| it.header("traceparent").is_none()));

    // The caller has chosen not to sample these. They leave a ruling that the next one uses.
    for _ in 0..3 {
        download(2, "00").await.expect(200);
    }
    download(3, "01").await.expect(200);
    let hit = Trace::wait(&collector, 3).await;
    assert!(hit.paths().contains("/send") && hit.of_kind(SpanKind::Client).is_empty());

    // The fifth failure logs the pause from a task that has only a step's span.
    gateway.upstream.fail_with(Reply::status(500));
    for name in ["a", "b", "c", "d", "e"] {
        let call = gateway.metadata(&Npm, "default", name);
        call.header("traceparent", traceparent(4, "01")).await;
    }
    let failed = Trace::wait(&collector, 4).await;
    for kind in [SpanKind::Server, SpanKind::Client] {
        let status = failed.of_kind(kind)[0].status.as_ref().unwrap();
        assert_eq!(status.code(), StatusCode::Error);
    }
    for message in ["pausing requests to a registry", "answered"] {
        let line = log_lines(&gateway, message).pop().unwrap();
        assert_eq!(line["span"]["traceId"], trace_id(4), "{line}");
        assert!(line["span"]["id"].is_string(), "{line}");
    }

    let garbled = gateway.download(&Npm, "default", &widget);
    garbled.header("traceparent", "00-x").await.expect(200);
    gateway.anonymous.get("/healthz").await.expect(200);
    gateway.terminate().await;
    let spans = exported(&collector);
    let is_own_trace = |it: &&Span| it.name == "GET /npm" && it.parent_span_id.is_empty();
    assert_eq!(spans.iter().filter(is_own_trace).count(), 1);
    assert!(spans.iter().all(|it| it.trace_id != [2; 16]));
    for request in collector.requests() {
        assert_eq!(request.header("x-tenant"), Some("builds"));
        let text = String::from_utf8_lossy(&request.body);
        for unwanted in [REMOTE_TOKEN, "pgw_", "healthz"] {
            assert!(!text.contains(unwanted), "{unwanted}");
        }
    }
}

#[tokio::test]
async fn neither_a_failing_collector_nor_a_wrong_variable_stops_a_download() {
    let collector = Upstream::start();
    collector.put("/v1/traces", Reply::status(401));
    let endpoint = collector.url("").replace("://", "://me:hidden@");
    let mut gateway = Gateway::builder()
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
        .env("OTEL_BSP_SCHEDULE_DELAY", "20")
        .start()
        .await;
    let widget = Npm.release("widget", "1.0.0");
    gateway.upstream.publish(&Npm, [&widget]);
    let until = async |gateway: &Gateway, what, holds: &dyn Fn() -> bool| {
        eventually(what, async || {
            gateway.download(&Npm, "default", &widget).await.expect(200);
            holds()
        })
        .await;
    };

    until(&gateway, "three exports", &|| {
        collector.requests().len() > 2
    })
    .await;
    let warnings = log_lines(&gateway, "cannot export traces");
    assert_eq!(warnings.len(), 1);
    assert!(warnings[0]["error"].as_str().unwrap().contains("401"));
    collector.put("/v1/traces", Reply::status(200));
    let has_recovered = || !log_lines(&gateway, "exporting traces again").is_empty();
    until(&gateway, "the recovery", &has_recovered).await;
    assert!(!gateway.log().contains("hidden"));

    gateway.set_env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
    gateway.restart().await;
    gateway.download(&Npm, "default", &widget).await.expect(200);
    let error = log_lines(&gateway, "traces are off")[0]["error"].to_string();
    assert!(error.contains("OTEL_EXPORTER_OTLP_PROTOCOL: must be http/protobuf"));
}
