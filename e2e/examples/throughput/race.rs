//! Servers doing the same work in turn, round after round.

use std::time::Instant;

use crate::{
    Note,
    load::{Tally, Target, Work},
    options::Schedule,
    ours::Ours,
    process::cpu_seconds,
    rivals::Rival,
};

pub const HEADING: &str = "\
| Work | Server | CPU per request, µs | First row's lead | Requests a second | p99, ms | PostgreSQL per request, µs |
|---|---|---|---|---|---|---|";

/// In requests a second, when files come from the disk.
const SLOWEST_RATE: usize = 6000;
/// Twice the life of cached metadata, so that fetching it again and deciding again are counted.
const SUSTAINED_SECONDS: u32 = 60;

#[derive(Clone, Copy)]
pub enum Entrant<'a> {
    Ours(&'a Ours),
    Rival(&'a Rival),
}

struct Round {
    tally: Tally,
    micros: f64,
    postgres_micros: Option<f64>,
}

impl<'a> Entrant<'a> {
    fn title(self) -> &'static str {
        match self {
            Self::Ours(ours) => ours.title,
            Self::Rival(rival) => rival.title,
        }
    }

    fn target(self) -> &'a Target {
        match self {
            Self::Ours(ours) => &ours.target,
            Self::Rival(rival) => &rival.target,
        }
    }

    /// The unmeasured start asks for every path, which brings back what has expired or left the
    /// page cache since this server's last turn.
    async fn round(self, work: &Work, seconds: u32) -> Round {
        let lead_in = 1 + work.paths.len() / SLOWEST_RATE;
        let lead_in = lead_in.try_into().expect("a few seconds");
        self.target().load(work, lead_in).await;
        match self {
            Self::Ours(ours) => our_round(ours, work, seconds).await,
            Self::Rival(rival) => {
                let before = cpu_seconds(rival.daemon.id());
                let tally = rival.target.load(work, seconds).await;
                Round {
                    micros: (cpu_seconds(rival.daemon.id()) - before) * 1e6 / tally.requests,
                    postgres_micros: None,
                    tally,
                }
            }
        }
    }
}

/// The time that counts runs until the last ledger row is written.
async fn our_round(ours: &Ours, work: &Work, seconds: u32) -> Round {
    let processes = [ours.gateway.process_id(), ours.postgres.process_id()];
    let (counted, before) = (ours.settle().await, processes.map(cpu_seconds));
    let tally = ours.target.load(work, seconds).await;
    let (counts, after) = (ours.settle().await, processes.map(cpu_seconds));
    assert!(
        !work.is_of_files() || counts.hits - counted.hits >= tally.requests,
        "not every download was a hit"
    );
    let micros = |process: usize| (after[process] - before[process]) * 1e6 / tally.requests;
    Round {
        micros: micros(0),
        postgres_micros: Some(micros(1)),
        tally,
    }
}

/// Prints each server's median round.
pub async fn run(work: &Work, entrants: &[Entrant<'_>], schedule: Schedule) {
    let mut results: Vec<Vec<Round>> = Vec::new();
    for entrant in entrants {
        entrant.target().warm(work).await;
        results.push(Vec::new());
    }
    let mut order: Vec<_> = entrants.iter().zip(&mut results).collect();
    for _ in 0..schedule.rounds {
        for (entrant, rounds) in &mut order {
            rounds.push(entrant.round(work, schedule.seconds).await);
        }
        // Otherwise a machine that is slowing down or speeding up would favour the first server.
        order.reverse();
    }
    let mut first = None;
    for (entrant, mut rounds) in entrants.iter().zip(results) {
        if let Entrant::Ours(ours) = entrant {
            ours.check_that_every_download_has_a_row().await;
        }
        rounds.sort_by(|a, b| a.micros.total_cmp(&b.micros));
        let Round {
            tally,
            micros,
            postgres_micros,
        } = &rounds[rounds.len() / 2];
        println!(
            "| {} | {} | {micros:.1} ({:.1} to {:.1}) | {:.2} | {:.0} | {:.1} | {} |",
            work.title,
            entrant.title(),
            rounds[0].micros,
            rounds[rounds.len() - 1].micros,
            micros / *first.get_or_insert(*micros),
            tally.requests / tally.seconds,
            tally.p99_millis,
            postgres_micros.map_or_else(String::new, |micros| format!("{micros:.1}")),
        );
    }
}

pub async fn sustain(work: &Work, ours: &Ours) -> Note {
    ours.target.warm(work).await;
    let started = Instant::now();
    let round = our_round(ours, work, SUSTAINED_SECONDS).await;
    let seconds = started.elapsed().as_secs_f64();
    ours.check_that_every_download_has_a_row().await;
    let result = format!(
        "{:.0} rows, none missing, the last after {seconds:.1} s: {:.0} a second. \
         Per request, {:.1} µs, and {:.1} µs in PostgreSQL",
        round.tally.requests,
        round.tally.requests / seconds,
        round.micros,
        round.postgres_micros.unwrap_or_default(),
    );
    (format!("{}, for {SUSTAINED_SECONDS} s", work.title), result)
}
