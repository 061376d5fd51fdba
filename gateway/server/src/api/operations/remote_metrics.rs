//! Metrics of each remote.

use gateway_upstream::{ErrorCause, LATENCY_BUCKETS, RemoteStats, SavedKind};
use prometheus::proto::{Bucket, Histogram, MetricType};

use super::families::Families;
use crate::{Gateway, remote_health::each_remote};

pub(super) fn add(families: &mut Families, gateway: &Gateway) {
    let rulebook = gateway.snapshots.configuration();
    for (repository, stats) in each_remote(gateway, rulebook.configuration()) {
        let ecosystem = ("ecosystem", repository.spec.ecosystem.as_str());
        let remote = ("remote", repository.spec.key.as_str());
        let labels = &[ecosystem, remote];

        let help = "Time from a request to a registry to its answer's headers, or to its failure.";
        let name = "gateway_upstream_response_seconds";
        let series = families.series(MetricType::HISTOGRAM, name, help, labels);
        series.set_histogram(latency(&stats));
        for (cause, errors) in ErrorCause::ALL.into_iter().zip(stats.errors) {
            families.counter(
                "gateway_upstream_errors_total",
                "Requests to a registry that failed.",
                &[ecosystem, remote, ("cause", cause.label())],
                errors,
            );
        }
        families.counter(
            "gateway_upstream_pauses_total",
            "Times that requests to a registry were paused.",
            labels,
            stats.pauses,
        );
        families.gauge(
            "gateway_upstream_paused",
            "1 while downloads from a registry are paused.",
            labels,
            stats.paused_for.is_some().into(),
        );
        families.counter(
            "gateway_upstream_received_bytes_total",
            "Bytes of documents and files that came from a registry.",
            labels,
            stats.received_bytes,
        );
        for kind in SavedKind::ALL {
            let labels = &[ecosystem, remote, ("kind", kind.label())];
            families.counter(
                "gateway_upstream_saved_requests_total",
                "Answers for which the registry was not asked.",
                labels,
                stats.saved_requests[kind as usize],
            );
            families.counter(
                "gateway_upstream_saved_bytes_total",
                "Bytes of the answers for which the registry was not asked.",
                labels,
                stats.saved_bytes[kind as usize],
            );
        }
    }
}

fn latency(stats: &RemoteStats) -> Histogram {
    let buckets = LATENCY_BUCKETS.into_iter().zip(stats.within);
    let buckets = buckets.map(|(bound, count)| {
        let mut bucket = Bucket::default();
        bucket.set_upper_bound(bound);
        bucket.set_cumulative_count(count);
        bucket
    });
    let mut histogram = Histogram::default();
    histogram.set_bucket(buckets.collect());
    histogram.set_sample_count(stats.requests);
    histogram.set_sample_sum(stats.latency.as_secs_f64());
    histogram
}
