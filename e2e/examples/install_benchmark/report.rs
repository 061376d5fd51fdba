//! The table of results.

use std::collections::BTreeMap;

use crate::{bench::Sample, registry::Ecosystem};

const HEADING: &str = "\
| Registry | Case | Seconds | Share of direct | Share of one cold job | Registry requests | File fetches | CPU, s: gateway, benchmark |
|---|---|---|---|---|---|---|---|";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Case {
    Direct,
    Cold,
    Cached,
    CachedVirtual,
    ConcurrentCold,
    Restarted,
    Later,
    LaterVirtual,
}

impl Case {
    pub const CONCURRENT_JOBS: usize = 20;

    fn title(self) -> String {
        match self {
            Self::Direct => "Direct".into(),
            Self::Cold => "Cold".into(),
            Self::Cached => "Cached, past `METADATA_TTL`".into(),
            Self::CachedVirtual => "The same through a virtual with an internal member".into(),
            Self::ConcurrentCold => format!("{} cold jobs at once", Self::CONCURRENT_JOBS),
            Self::Restarted => "Cached, after a restart".into(),
            Self::Later => "Cached, later".into(),
            Self::LaterVirtual => "Cached, later, through a virtual".into(),
        }
    }
}

#[derive(Default)]
pub struct Report(BTreeMap<(Ecosystem, Case), Vec<Sample>>);

impl Report {
    pub fn add(&mut self, ecosystem: Ecosystem, case: Case, sample: Sample) {
        let (name, title) = (ecosystem.title(), case.title());
        eprintln!("{name}: {title}: {:.2} s", sample.seconds);
        self.0.entry((ecosystem, case)).or_default().push(sample);
    }

    pub fn has(&self, ecosystem: Ecosystem, case: Case) -> bool {
        self.0.contains_key(&(ecosystem, case))
    }

    #[expect(clippy::cast_precision_loss, reason = "counts are in the thousands")]
    pub fn print(&self) {
        println!("{HEADING}");
        for (&(ecosystem, case), samples) in &self.0 {
            let share_of = |other| {
                let unit = Spread::of(&self.0[&(ecosystem, other)], |it| it.seconds).median;
                Spread::of(samples, |it| it.seconds / unit).format(2)
            };
            let cells = [
                ecosystem.title().to_owned(),
                case.title(),
                Spread::of(samples, |it| it.seconds).format(2),
                share_of(Case::Direct),
                if case == Case::ConcurrentCold {
                    share_of(Case::Cold)
                } else {
                    String::new()
                },
                Spread::of(samples, |it| it.requests.all as f64).format(0),
                Spread::of(samples, |it| it.requests.file_fetches as f64).format(0),
                format!(
                    "{:.2}, {:.2}",
                    Spread::of(samples, |it| it.gateway_cpu_seconds).median,
                    Spread::of(samples, |it| it.own_cpu_seconds).median
                ),
            ];
            println!("| {} |", cells.join(" | "));
        }
    }
}

struct Spread {
    least: f64,
    median: f64,
    most: f64,
}

impl Spread {
    fn of(samples: &[Sample], value: impl Fn(&Sample) -> f64) -> Self {
        let mut values: Vec<f64> = samples.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        Self {
            least: values[0],
            median: values[last / 2].midpoint(values[values.len() / 2]),
            most: values[last],
        }
    }

    fn format(&self, decimals: usize) -> String {
        let [least, median, most] =
            [self.least, self.median, self.most].map(|value| format!("{value:.decimals$}"));
        if least == most {
            median
        } else {
            format!("{median} ({least} to {most})")
        }
    }
}
