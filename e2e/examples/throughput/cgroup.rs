//! A memory limit for the gateway, as a container has.

use std::{fs, path::PathBuf, process};

pub struct MemoryLimit {
    megabytes: u64,
    /// A group of version 1, inside our own. With version 2, systemd makes the group.
    group: Option<PathBuf>,
}

impl MemoryLimit {
    pub fn new(megabytes: u64) -> Self {
        let groups = fs::read_to_string("/proc/self/cgroup").expect("read our cgroups");
        let own = groups.lines().find_map(|it| it.split_once(":memory:/"));
        let group = own.map(|(_, own)| {
            let name = format!("throughput-{}", process::id());
            let group = PathBuf::from("/sys/fs/cgroup/memory").join(own).join(name);
            fs::create_dir(&group).expect("make a cgroup, which only root may");
            let set = |file, value: u64| fs::write(group.join(file), value.to_string());
            set("memory.limit_in_bytes", megabytes * 1_000_000).expect("set the limit");
            set("memory.swappiness", 0).expect("turn swapping off");
            group
        });
        Self { megabytes, group }
    }

    /// A command that executes its remaining arguments under the limit.
    pub fn wrapper(&self) -> Vec<String> {
        let Some(group) = &self.group else {
            let limit = format!("--property=MemoryMax={}", self.megabytes * 1_000_000);
            let no_swap = "--property=MemorySwapMax=0";
            let command = ["systemd-run", "--scope", "--quiet", &limit, no_swap];
            return command.map(String::from).into();
        };
        let members = group.join("cgroup.procs").display().to_string();
        let command = ["sh", "-c", r#"echo $$ > "$0" && exec "$@""#, &members];
        command.map(String::from).into()
    }
}

/// It has to outlive the gateway: only an empty group can be removed.
impl Drop for MemoryLimit {
    fn drop(&mut self) {
        if let Some(group) = &self.group {
            fs::remove_dir(group).ok();
        }
    }
}
