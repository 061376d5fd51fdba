//! Measures the gateway beside nginx and Verdaccio, and prints Markdown tables. `e2e/throughput`
//! installs and builds what it needs; `docs/performance.md` has the method.
//!
//! Usage: `throughput <path of package-gateway> [scenario]...`

mod footprint;
mod load;
mod miss;
mod ours;
mod process;
mod race;
mod registry;
mod rivals;
mod rules;

use std::{env, fs, process::ExitCode};

use gateway_e2e::{Upstream, generated_feeds, workspace};

use crate::{
    load::Work, ours::Ours, race::Entrant, registry::Registry, rivals::Rival, rules::RuleSet,
};

const SCENARIOS: [&str; 8] = [
    "small",
    "wide",
    "large",
    "documents",
    "rules",
    "miss",
    "sustained",
    "memory",
];
const MIB: usize = 1 << 20;

#[tokio::main]
async fn main() -> ExitCode {
    let mut arguments = env::args().skip(1);
    let program = arguments.next().and_then(|it| fs::canonicalize(it).ok());
    let chosen: Vec<String> = arguments.collect();
    let known = chosen.iter().all(|name| SCENARIOS.contains(&name.as_str()));
    let Some(program) = program.filter(|_| known) else {
        let scenarios = SCENARIOS.join("|");
        eprintln!("usage: throughput <path of package-gateway> [{scenarios}]...");
        return ExitCode::from(2);
    };
    let wanted = |name| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);

    let feeds = workspace().join("target/generated-feeds");
    if !feeds.join("kev.json").exists() {
        generated_feeds::write(&feeds).expect("write the feeds");
    }
    let registry = Registry(Upstream::start());
    let start = async |rules| Ours::start(&program, &registry, &feeds, rules).await;
    let ours = start(RuleSet::USUAL).await;
    let nginx = Rival::nginx(&registry).await;
    let pair = [Entrant::Ours(&ours), Entrant::Rival(&nginx)];
    let small = Work::new("16 KiB hits over 1,000 files", 64, registry.small_files(1));
    let large = [
        Work::new("1 MiB hits", 8, registry.files("medium", 100, MIB)),
        Work::new("64 MiB hits", 8, registry.files("large", 2, 64 * MIB)),
    ];
    let mut notes = Vec::new();
    if wanted("memory") {
        notes.push(footprint::idle(&ours, "after syncing the feeds").await);
    }

    println!("{}", race::HEADING);
    if wanted("small") {
        let verdaccio = Rival::verdaccio(&registry).await;
        race::run(&small, &[pair[0], pair[1], Entrant::Rival(&verdaccio)]).await;
    }
    if wanted("wide") {
        let title = "16 KiB hits over 41,000 files";
        let wide = Work::new(title, 64, registry.small_files(41));
        race::run(&wide, &pair).await;
        // Metadata lasts 30 s, so in a short round either few files are judged afresh, or most.
        let whole_lifetimes = Work {
            title: "The same, in rounds of 30 s",
            round_seconds: 30,
            ..wide
        };
        race::run(&whole_lifetimes, &pair).await;
    }
    if wanted("large") {
        for work in &large {
            race::run(work, &pair).await;
        }
    }
    if wanted("documents") {
        for work in registry.steered_documents(&ours).await {
            race::run(&work, &pair).await;
        }
    }
    if wanted("rules") {
        let crowded = start(RuleSet::MANY).await;
        race::run(&small, &[Entrant::Ours(&crowded), pair[0]]).await;
    }
    if wanted("miss") {
        notes.push(miss::added_to_first_byte(&ours, &registry).await);
    }
    if wanted("sustained") {
        notes.push(race::sustain(&small, &ours).await);
    }
    if wanted("memory") {
        for work in [&small, &large[0], &large[1]] {
            notes.push(footprint::crowded(&ours, work).await);
        }
        notes.push(footprint::idle(&ours, "after all of the above").await);
    }

    println!("\n| Measurement | Result |\n|---|---|");
    for (measurement, result) in notes {
        println!("| {measurement} | {result} |");
    }
    ExitCode::SUCCESS
}

/// A measurement's name and its result.
type Note = (String, String);
