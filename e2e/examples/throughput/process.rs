//! Where the servers run, and what they use.

use std::fs;

/// Command prefixes. PostgreSQL has no core of its own, so it has first call on both.
pub const AS_SERVER: [&str; 6] = ["nice", "-n", "15", "taskset", "-c", "0"];
pub const AS_CLIENT: [&str; 6] = ["nice", "-n", "15", "taskset", "-c", "1"];

/// Linux reports times in hundredths of a second, whatever its own tick is.
const TICKS_A_SECOND: f64 = 100.0;

/// User and system time of a process and of all its children, ended ones too.
pub fn cpu_seconds(id: u32) -> f64 {
    let read = |file| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
    let stat = read("stat".to_owned());
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let times = after_name.split_whitespace().skip(11).take(4);
    let own: f64 = times.filter_map(|ticks| ticks.parse::<f64>().ok()).sum();
    let children = read(format!("task/{id}/children"));
    let children = children.split_whitespace().flat_map(str::parse);
    own / TICKS_A_SECOND + children.map(cpu_seconds).sum::<f64>()
}
