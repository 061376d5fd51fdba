//! Metrics of the HTTP listener. Label lookups happen once, at start.

use std::time::Duration;

use gateway_model::Ecosystem;
use http::StatusCode;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Registry,
};

const STATUS_CLASSES: [&str; 4] = ["2xx", "3xx", "4xx", "5xx"];
const LATENCY_BUCKETS: [f64; 9] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];

/// The part of the gateway that a request is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Surface {
    Registry(Ecosystem),
    Api,
    /// Probes, metrics and pages.
    Other,
}

pub struct HttpMetrics {
    registries: [Series; Ecosystem::ALL.len()],
    api: Series,
    other: Series,
    pub open_connections: IntGauge,
}

struct Series {
    requests: [IntCounter; STATUS_CLASSES.len()],
    latency: Histogram,
}

impl HttpMetrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let requests = IntCounterVec::new(
            Opts::new("gateway_http_requests_total", "Requests answered."),
            &["surface", "status"],
        )?;
        let latency = HistogramVec::new(
            HistogramOpts::new(
                "gateway_http_response_seconds",
                "Time from a request's headers to its answer's headers.",
            )
            .buckets(LATENCY_BUCKETS.to_vec()),
            &["surface"],
        )?;
        let open_connections =
            IntGauge::new("gateway_http_open_connections", "Open client connections.")?;
        let build = IntGauge::with_opts(
            Opts::new("gateway_build_info", "The running version.")
                .const_label("version", env!("CARGO_PKG_VERSION")),
        )?;
        build.set(1);
        registry.register(Box::new(requests.clone()))?;
        registry.register(Box::new(latency.clone()))?;
        registry.register(Box::new(open_connections.clone()))?;
        registry.register(Box::new(build))?;

        let series = |surface: &str| Series {
            requests: STATUS_CLASSES.map(|class| requests.with_label_values(&[surface, class])),
            latency: latency.with_label_values(&[surface]),
        };
        Ok(Self {
            registries: Ecosystem::ALL.map(|ecosystem| series(ecosystem.as_str())),
            api: series("api"),
            other: series("other"),
            open_connections,
        })
    }

    pub fn record(&self, surface: Surface, status: StatusCode, latency: Duration) {
        let series = match surface {
            Surface::Registry(ecosystem) => &self.registries[ecosystem.index()],
            Surface::Api => &self.api,
            Surface::Other => &self.other,
        };
        series.requests[usize::from(status.as_u16() / 100).clamp(2, 5) - 2].inc();
        series.latency.observe(latency.as_secs_f64());
    }
}
