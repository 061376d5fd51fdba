use gateway_store::{Progress, Queue, ReceiverKind};
use prometheus::{IntCounterVec, IntGaugeVec, Opts, Registry};

pub(crate) struct Metrics {
    events: IntCounterVec,
    failures: IntCounterVec,
    pending: IntGaugeVec,
    limit: IntGaugeVec,
    lag: IntGaugeVec,
}

impl Metrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let counter = |name: &str, help: &str, labels: &[&str]| {
            let counter = IntCounterVec::new(Opts::new(name, help), labels)?;
            registry
                .register(Box::new(counter.clone()))
                .map(|()| counter)
        };
        let gauge = |name: &str, help: &str| {
            let gauge = IntGaugeVec::new(Opts::new(name, help), &["kind", "id"])?;
            registry.register(Box::new(gauge.clone())).map(|()| gauge)
        };
        Ok(Self {
            events: counter(
                "gateway_delivery_events_total",
                "Events that this replica has delivered or given up.",
                &["kind", "result"],
            )?,
            failures: counter(
                "gateway_delivery_failures_total",
                "Times that this replica found a receiver failing.",
                &["kind"],
            )?,
            pending: gauge(
                "gateway_delivery_pending_events",
                "Events that wait for a receiver.",
            )?,
            limit: gauge(
                "gateway_delivery_queue_limit_events",
                "How many may wait before the oldest are given up.",
            )?,
            lag: gauge(
                "gateway_delivery_lag_seconds",
                "How long the oldest of them has waited.",
            )?,
        })
    }

    pub fn count(&self, kind: ReceiverKind, progress: &Progress) {
        let kind = kind.as_str();
        for (result, events) in [
            ("delivered", progress.delivered),
            ("dropped", progress.dropped),
        ] {
            self.events
                .with_label_values(&[kind, result])
                .inc_by(events.into());
        }
        let failures = self.failures.with_label_values(&[kind]);
        failures.inc_by(progress.pause.is_some().into());
    }

    pub fn count_overflow(&self, kind: ReceiverKind, events: u64) {
        let labels = [kind.as_str(), "overflowed"];
        self.events.with_label_values(&labels).inc_by(events);
    }

    pub fn show(&self, queues: &[Queue]) {
        for gauge in [&self.pending, &self.limit, &self.lag] {
            gauge.reset();
        }
        for queue in queues {
            let id = queue.id.to_string();
            let labels = [queue.kind.as_str(), id.as_str()];
            self.pending.with_label_values(&labels).set(queue.pending);
            self.limit.with_label_values(&labels).set(queue.queue_limit);
            self.lag.with_label_values(&labels).set(queue.lag_seconds);
        }
    }
}
