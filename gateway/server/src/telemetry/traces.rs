//! Exporting the spans of [`step!`](gateway_upstream::step) over OTLP.
//!
//! Spans wait in a bounded queue for the exporter's thread. A collector that is slow or away costs
//! spans, and never delays a request.

use std::{env, time::Duration};

use gateway_outbound::Outbound;
use gateway_upstream::STEP_TARGET;
use opentelemetry::{KeyValue, trace::TracerProvider};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::SdkTracerProvider,
};
use tracing::Subscriber;
use tracing_subscriber::{Layer, filter::dynamic_filter_fn, registry::LookupSpan};

use super::{collector::CollectorClient, trace_settings::TraceSettings};

const SERVICE_NAME: &str = "package-gateway";
const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Traces {
    provider: SdkTracerProvider,
    /// Without its path and credentials.
    collector: String,
}

impl Traces {
    /// `None` unless the standard variables ask for traces. To be called within the runtime.
    pub fn start(
        replica: Option<&str>,
        outbound: impl FnOnce() -> anyhow::Result<Outbound>,
    ) -> anyhow::Result<Option<Self>> {
        let Some(settings) = TraceSettings::read(&|name| env::var(name).ok())? else {
            return Ok(None);
        };
        let exporter = SpanExporter::builder()
            .with_http()
            .with_http_client(CollectorClient::new(&outbound()?, settings.timeout)?)
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(settings.endpoint.as_str())
            .with_timeout(settings.timeout)
            .build()?;
        let provider = SdkTracerProvider::builder()
            .with_resource(resource(replica))
            .with_batch_exporter(exporter)
            .build();
        Ok(Some(Self {
            provider,
            collector: settings.endpoint.origin().ascii_serialization(),
        }))
    }

    pub fn collector(&self) -> &str {
        &self.collector
    }

    /// Sends the spans that still wait.
    pub async fn flush(self) {
        let flush = move || self.provider.shutdown_with_timeout(FLUSH_TIMEOUT);
        if let Ok(Err(error)) = tokio::task::spawn_blocking(flush).await {
            tracing::warn!(%error, "could not export the last traces");
        }
    }

    /// Takes only our steps. Log lines and the spans of libraries stay out of traces.
    pub(super) fn layer<S>(&self) -> impl Layer<S> + use<S>
    where
        S: Subscriber + for<'span> LookupSpan<'span>,
    {
        // A static filter would not be asked again for a step, and could then apply to it the
        // answer that it gave to an earlier `enabled!`.
        let steps = dynamic_filter_fn(|it, _| it.target() == STEP_TARGET);
        tracing_opentelemetry::layer()
            .with_tracer(self.provider.tracer(SERVICE_NAME))
            .with_context_activation(false)
            .with_location(false)
            .with_target(false)
            .with_threads(false)
            .with_tracked_inactivity(false)
            .with_filter(steps)
    }
}

/// Later attributes replace earlier ones, so the variables override our defaults.
fn resource(replica: Option<&str>) -> Resource {
    let host = hostname::get().ok().and_then(|it| it.into_string().ok());
    let instance = replica.map(str::to_owned).or(host);
    let name = env::var("OTEL_SERVICE_NAME").ok();
    let name = name.filter(|it| !it.is_empty());
    Resource::builder_empty()
        .with_service_name(SERVICE_NAME)
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_attributes(instance.map(|it| KeyValue::new("service.instance.id", it)))
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_detector(Box::new(EnvResourceDetector::new()))
        .with_attributes(name.map(|it| KeyValue::new("service.name", it)))
        .build()
}
