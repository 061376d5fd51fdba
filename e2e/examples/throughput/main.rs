//! Measures the gateway beside nginx and Verdaccio, and prints Markdown tables. `e2e/throughput`
//! installs and builds what it needs; `docs/performance.md` has the method.

mod cgroup;
mod exceptions;
mod footprint;
mod kept;
mod large_documents;
mod load;
mod miss;
mod options;
mod ours;
mod process;
mod race;
mod registry;
mod rivals;
mod rules;
mod teams;

use clap::Parser;
use gateway_e2e::{Upstream, generated_feeds, workspace};

use crate::{
    cgroup::MemoryLimit,
    load::Work,
    options::{Options, Scenario, Schedule},
    ours::Ours,
    race::Entrant,
    registry::Registry,
    rivals::Rival,
    rules::RuleSet,
};

const MIB: usize = 1 << 20;

#[tokio::main]
async fn main() {
    let options = Options::parse();
    let schedule = options.schedule;

    let feeds = workspace().join("target/generated-feeds");
    if !feeds.join("kev.json").exists() {
        generated_feeds::write(&feeds).expect("write the feeds");
    }
    let registry = Registry(Upstream::start());
    let start = async |program, rules| Ours::start(program, &registry, &feeds, rules, None).await;
    let (program, limit) = (&options.program, options.memory_limit.map(MemoryLimit::new));
    let ours = Ours::start(program, &registry, &feeds, RuleSet::USUAL, limit.as_ref()).await;
    let mut entrants = vec![Entrant::Ours(&ours)];
    let (mut baseline, mut nginx) = (None, None);
    if let Some(program) = &options.baseline {
        let baseline = baseline.insert(start(program, RuleSet::USUAL).await);
        baseline.title = "Baseline";
        entrants.push(Entrant::Ours(baseline));
    }
    if !options.only_baseline {
        entrants.push(Entrant::Rival(nginx.insert(Rival::nginx(&registry).await)));
    }
    let small = Work::new("16 KiB hits over 1,000 files", 64, registry.small_files(1));
    let large = [
        Work::new("1 MiB hits", 8, registry.files("medium", 100, MIB)),
        Work::new("64 MiB hits", 8, registry.files("large", 2, 64 * MIB)),
    ];
    let mut notes = Vec::new();
    if options.wants(Scenario::Memory) {
        notes.push(footprint::idle(&ours, "after syncing the feeds").await);
    }

    println!("{}", race::HEADING);
    if options.wants(Scenario::Small) {
        let (mut entrants, mut verdaccio) = (entrants.clone(), None);
        if !options.only_baseline {
            let verdaccio = verdaccio.insert(Rival::verdaccio(&registry).await);
            entrants.push(Entrant::Rival(verdaccio));
        }
        race::run(&small, &entrants, schedule).await;
    }
    if options.wants(Scenario::Wide) {
        let title = "16 KiB hits over 41,000 files";
        let wide = Work::new(title, 64, registry.small_files(41));
        race::run(&wide, &entrants, schedule).await;
        // Metadata lasts 30 s, so in a short round either few files are judged afresh, or most.
        let whole_lifetimes = Work {
            title: "The same, in rounds of 30 s",
            ..wide
        };
        let long_rounds = Schedule {
            seconds: 30,
            ..schedule
        };
        race::run(&whole_lifetimes, &entrants, long_rounds).await;
    }
    if options.wants(Scenario::Large) {
        for work in &large {
            race::run(work, &entrants, schedule).await;
        }
    }
    if options.wants(Scenario::Documents) {
        for work in registry.steered_documents(&ours.gateway).await {
            race::run(&work, &entrants, schedule).await;
        }
    }
    if options.wants(Scenario::Rules) {
        let crowded = start(&options.program, RuleSet::MANY).await;
        race::run(&small, &[Entrant::Ours(&crowded), entrants[0]], schedule).await;
    }
    if options.wants(Scenario::Teams) {
        let mut without = start(&options.program, RuleSet::USUAL).await;
        let mut with = start(&options.program, RuleSet::USUAL).await;
        teams::race(&small, &mut without, &mut with, schedule).await;
    }
    if options.wants(Scenario::Kept) {
        let mut without = start(&options.program, RuleSet::USUAL).await;
        let mut with = start(&options.program, RuleSet::USUAL).await;
        notes.push(kept::race(&small, &mut without, &mut with, schedule).await);
    }
    if options.wants(Scenario::Exceptions) {
        let ours = start(&options.program, RuleSet::USUAL).await;
        notes.extend(exceptions::measure(&ours, &small).await);
    }
    if options.wants(Scenario::Miss) {
        notes.push(miss::added_to_first_byte(&ours, &registry).await);
    }
    if options.wants(Scenario::Sustained) {
        notes.push(race::sustain(&small, &ours).await);
    }
    if options.wants(Scenario::ColdDocuments) {
        notes.push(large_documents::many(&ours.gateway).await);
        notes.push(large_documents::huge(&ours.gateway).await);
    }
    if options.wants(Scenario::Memory) {
        for work in [&small, &large[0], &large[1]] {
            notes.push(footprint::crowded(&ours, work).await);
        }
        notes.push(footprint::idle(&ours, "after all of the above").await);
    }

    println!("\n| Measurement | Result |\n|---|---|");
    for (measurement, result) in notes {
        println!("| {measurement} | {result} |");
    }
}

/// A measurement's name and its result.
type Note = (String, String);
