//! The PostgreSQL that a gateway without `DATABASE_URL` runs for itself.

use std::{fs, path::PathBuf};

use gateway_e2e::{Gateway, eventually};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

/// Looks into `/proc`, where a process that nobody has reaped yet has no command line.
fn is_running(id: i32) -> bool {
    fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|command| !command.is_empty())
}

fn postmaster(gateway: &Gateway) -> i32 {
    let file = gateway.data_dir().join("postgres/data/postmaster.pid");
    let status = fs::read_to_string(file).unwrap();
    status.lines().next().unwrap().parse().unwrap()
}

/// The postmaster's process group, and its children, which each start a group of their own.
fn database_processes(gateway: &Gateway) -> Vec<i32> {
    let postmaster = postmaster(gateway).to_string();
    let belongs = |folder: PathBuf| {
        let stat = fs::read_to_string(folder.join("stat")).ok()?;
        let mut parent_and_group = stat.rsplit_once(") ")?.1.split(' ').skip(1).take(2);
        parent_and_group.find(|id| *id == postmaster)?;
        folder.file_name()?.to_str()?.parse().ok()
    };
    let folders = fs::read_dir("/proc").unwrap().flatten();
    let processes: Vec<i32> = folders.filter_map(|entry| belongs(entry.path())).collect();
    assert!(processes.len() > 2, "{processes:?}");
    processes
}

async fn all_end(processes: &[i32]) {
    let have_ended = async || !processes.iter().copied().any(is_running);
    eventually("PostgreSQL to end", have_ended).await;
}

#[tokio::test]
async fn it_lives_and_dies_with_the_gateway_and_keeps_its_data() {
    let folder = gateway_e2e::Scratch::new("private");
    // Too long for a socket address, and awkward for a shell.
    let data_dir = folder.path().join("it's a $long name, ".repeat(6).trim());
    let builder = Gateway::builder().without_env("DATABASE_URL");
    let mut gateway = builder.env("DATA_DIR", &data_dir).start().await;
    let rule = json!({"conditions": {"cvssMin": 9}});
    let id = gateway.policy("kept", rule).await;
    let policy = format!("/api/admin/policies/{id}");

    let refusal = gateway.replica().fail_to_start().await;
    assert!(refusal.contains("in use by another gateway"), "{refusal}");

    let processes = database_processes(&gateway);
    gateway.kill().await;
    all_end(&processes).await;
    gateway.restart().await;
    gateway.admin.get(&policy).await.expect(200);

    // This start has to wait for its predecessor's database to finish.
    gateway.kill().await;
    gateway.restart().await;
    gateway.admin.get(&policy).await.expect(200);

    let (crashed, processes) = (postmaster(&gateway), database_processes(&gateway));
    kill_process(Pid::from_raw(crashed).unwrap(), Signal::KILL).unwrap();
    all_end(&processes).await;
    let is_back = async || gateway.admin.get(&policy).await.status == 200;
    eventually("the database to be started again", is_back).await;

    let (last, processes) = (postmaster(&gateway), database_processes(&gateway));
    assert!(gateway.terminate().await.success());
    assert!(!is_running(last), "the gateway waits for its database");
    all_end(&processes).await;
}
