//! Metrics of the memory budget.

use std::fs;

use super::families::Families;
use crate::Gateway;

pub(super) fn add(families: &mut Families, gateway: &Gateway) {
    let budget = gateway.settings.memory.budget();
    let waiting = gateway.pipeline.upstreams().work_memory().waiting();
    let mut gauge = |name, help, value| families.gauge(name, help, &[], value);
    gauge(
        "gateway_memory_budget_bytes",
        "The memory budget.",
        budget.total,
    );
    gauge(
        "gateway_memory_limit_bytes",
        "The container's memory limit, or 0 if it has none.",
        budget.container_limit.unwrap_or(0),
    );
    gauge(
        "gateway_memory_waiting_jobs",
        "Parsing and rendering that waits for memory.",
        waiting as u64,
    );
    if let Some(bytes) = resident_bytes() {
        let help = "Memory that the process holds, without mapped files.";
        gauge("gateway_memory_resident_bytes", help, bytes);
    }
    for part in gateway.pipeline.memory_use() {
        let labels = &[("part", part.part)];
        let help = "What a part of the budget holds.";
        families.gauge("gateway_memory_part_used_bytes", help, labels, part.used);
        let help = "The most that a part of the budget may hold.";
        families.gauge("gateway_memory_part_limit_bytes", help, labels, part.limit);
    }
}

/// Mapped files are left out, since the kernel drops those before it ends a container. `None` on
/// other systems than Linux.
fn resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|it| it.strip_prefix("RssAnon:"))?;
    let kibibytes: u64 = line.trim().strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes << 10)
}
