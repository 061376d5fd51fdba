//! Metrics whose values are read at each scrape, so that a deleted record leaves no series behind.

use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};

#[derive(Default)]
pub(super) struct Families(Vec<MetricFamily>);

pub(super) type Labels<'a> = &'a [(&'a str, &'a str)];

#[expect(clippy::cast_precision_loss, reason = "Prometheus has only floats")]
impl Families {
    pub fn counter(&mut self, name: &str, help: &str, labels: Labels<'_>, value: u64) {
        let mut counter = Counter::default();
        counter.set_value(value as f64);
        let series = self.series(MetricType::COUNTER, name, help, labels);
        series.set_counter(counter);
    }

    pub fn gauge(&mut self, name: &str, help: &str, labels: Labels<'_>, value: u64) {
        let mut gauge = Gauge::default();
        gauge.set_value(value as f64);
        let series = self.series(MetricType::GAUGE, name, help, labels);
        series.set_gauge(gauge);
    }

    /// Adds a series that has no value yet.
    pub fn series(
        &mut self,
        kind: MetricType,
        name: &str,
        help: &str,
        labels: Labels<'_>,
    ) -> &mut Metric {
        let known = self.0.iter().position(|family| family.name() == name);
        let position = known.unwrap_or_else(|| {
            let mut family = MetricFamily::default();
            family.set_field_type(kind);
            family.set_name(name.to_owned());
            family.set_help(help.to_owned());
            self.0.push(family);
            self.0.len() - 1
        });
        let pairs = labels.iter().map(|&(name, value)| {
            let mut pair = LabelPair::default();
            pair.set_name(name.to_owned());
            pair.set_value(value.to_owned());
            pair
        });
        let all = self.0[position].mut_metric();
        all.push(Metric::from_label(pairs.collect()));
        all.last_mut().expect("one has just been added")
    }

    pub fn into_vec(self) -> Vec<MetricFamily> {
        self.0
    }
}
