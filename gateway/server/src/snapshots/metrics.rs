use prometheus::{Gauge, IntGauge, Registry};

use super::Snapshots;

pub(super) struct Metrics {
    age: Gauge,
    generation: IntGauge,
}

impl Metrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let age = Gauge::new(
            "gateway_snapshot_age_seconds",
            "Time since the configuration and revocations were last known to be current.",
        )?;
        let generation = IntGauge::new(
            "gateway_configuration_generation",
            "The generation of the configuration that this replica decides from.",
        )?;
        registry.register(Box::new(age.clone()))?;
        registry.register(Box::new(generation.clone()))?;
        Ok(Self { age, generation })
    }

    pub fn observe(&self, snapshots: &Snapshots) {
        self.age.set(snapshots.age().as_secs_f64());
        self.generation.set(snapshots.configuration_generation());
    }
}
