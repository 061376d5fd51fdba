//! The feeds' gauges. They are worked out at each scrape, since a feed goes stale with no event.

use std::sync::Arc;

use gateway_model::Feed;
use prometheus::{
    IntGaugeVec, Opts,
    core::{Collector, Desc},
    proto::MetricFamily,
};

use super::{FeedStatus, Threats, status::FeedState};

/// None leaves the feed out of the gauge.
type Reading = fn(&FeedStatus) -> Option<i64>;

const GAUGES: [(&str, &str, Reading); 5] = [
    (
        "gateway_feed_usable",
        "1 while the feed is loaded and not stale.",
        |feed| Some((feed.state == FeedState::Fresh).into()),
    ),
    (
        "gateway_feed_age_seconds",
        "Time since the feed's last successful sync.",
        |feed| feed.age_seconds,
    ),
    (
        "gateway_feed_failing",
        "1 if the feed's last sync failed.",
        |feed| Some(feed.last_error.is_some().into()),
    ),
    (
        "gateway_feed_records",
        "Records that the feed holds.",
        |feed| Some(feed.records),
    ),
    (
        "gateway_feed_skipped_records",
        "Records of the feed that could not be read.",
        |feed| Some(feed.skipped),
    ),
];

pub(super) struct FeedMetrics {
    threats: Arc<Threats>,
    gauges: Vec<(IntGaugeVec, Reading)>,
}

impl FeedMetrics {
    pub(super) fn new(threats: Arc<Threats>) -> prometheus::Result<Self> {
        let gauges = GAUGES.into_iter().map(|(name, help, reading)| {
            IntGaugeVec::new(Opts::new(name, help), &["feed"]).map(|gauge| (gauge, reading))
        });
        let gauges = gauges.collect::<Result<_, _>>()?;
        Ok(Self { threats, gauges })
    }
}

impl Collector for FeedMetrics {
    fn desc(&self) -> Vec<&Desc> {
        self.gauges.iter().flat_map(|(it, _)| it.desc()).collect()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        for status in Feed::all().map(|feed| self.threats.status(feed)) {
            for (gauge, reading) in &self.gauges {
                if let Some(value) = reading(&status) {
                    gauge.with_label_values(&[&status.feed]).set(value);
                }
            }
        }
        let families = self.gauges.iter().flat_map(|(it, _)| it.collect());
        families.collect()
    }
}
