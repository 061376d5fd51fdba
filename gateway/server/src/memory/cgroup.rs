//! The memory limit of this process's control group, in version 1 or 2.

use std::{fs, path::Path};

/// Version 1 writes "no limit" as a number near 2⁶³.
const UNLIMITED_FROM: u64 = 1 << 60;

/// The lowest limit of the group and its ancestors. `root` is the root of the file system.
pub(super) fn limit(root: &Path) -> Option<u64> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    (groups.lines().filter_map(|line| limit_of(root, line))).min()
}

/// A container usually has its own group mounted as the top one, while `line` can still give the
/// host's path. That path is then not there, and the top is one of its ancestors.
fn limit_of(root: &Path, line: &str) -> Option<u64> {
    let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
    let (mount, file) = if controllers.is_empty() {
        ("sys/fs/cgroup", "memory.max")
    } else if controllers.split(',').any(|it| it == "memory") {
        ("sys/fs/cgroup/memory", "memory.limit_in_bytes")
    } else {
        return None;
    };
    let read = |group: &Path| -> Option<u64> {
        let text = fs::read_to_string(root.join(mount).join(group).join(file)).ok()?;
        text.trim().parse().ok().filter(|it| *it < UNLIMITED_FROM)
    };
    let group = Path::new(group.trim_start_matches('/'));
    group.ancestors().filter_map(read).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_lowest_limit_on_a_host_and_in_a_container() {
        const V1: &str = "5:cpu:/x\n4:memory:/pod/app\n0::/\n";
        const NONE: &str = "9223372036854771712\n";
        let cases: [(&str, &[(&str, &str)], _); 6] = [
            ("0::/\n", &[("memory.max", "500\n")], Some(500)),
            ("0::/\n", &[("memory.max", "max\n")], None),
            (
                "0::/pod/app\n",
                &[("pod/app/memory.max", "700"), ("pod/memory.max", "600")],
                Some(600),
            ),
            (V1, &[("memory/memory.limit_in_bytes", "400\n")], Some(400)),
            (
                V1,
                &[
                    ("memory/memory.limit_in_bytes", NONE),
                    ("memory/pod/app/memory.limit_in_bytes", "300\n"),
                ],
                Some(300),
            ),
            (V1, &[("memory/memory.limit_in_bytes", NONE)], None),
        ];
        for (groups, files, expected) in cases {
            let root = tempfile::tempdir().unwrap();
            let write = |path: &str, text: &str| {
                let path = root.path().join(path);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, text).unwrap();
            };
            write("proc/self/cgroup", groups);
            for (file, text) in files {
                write(&format!("sys/fs/cgroup/{file}"), text);
            }
            assert_eq!(limit(root.path()), expected, "{files:?}");
        }
    }
}
