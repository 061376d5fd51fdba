use clap::Args;
use gateway_feeds::{Location, Source};
use gateway_model::{Ecosystem, Feed, Span};

const PUBLIC_OSV: &str = "https://storage.googleapis.com/osv-vulnerabilities";
const PUBLIC_EPSS: &str = "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz";
const PUBLIC_KEV: &str =
    "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json";

#[derive(Debug, Clone, Args)]
pub struct FeedSettings {
    /// Folder that holds each OSV ecosystem's all.zip: an HTTP(S) or file URL, or off.
    #[arg(long, env, default_value = PUBLIC_OSV)]
    osv_url: Source,

    /// The ecosystems to sync from OSV, comma-separated [default: all].
    #[arg(long, env, value_delimiter = ',', value_parser = ecosystem)]
    osv_ecosystems: Vec<Ecosystem>,

    /// How often to sync OSV.
    #[arg(long, env, default_value = "30m")]
    osv_sync_interval: Span,

    /// How long after its last successful sync OSV's data may be relied on.
    #[arg(long, env, default_value = "3d")]
    osv_max_age: Span,

    /// The file of EPSS scores: an HTTP(S) or file URL, or off.
    #[arg(long, env, default_value = PUBLIC_EPSS)]
    epss_url: Source,

    /// How often to sync EPSS.
    #[arg(long, env, default_value = "6h")]
    epss_sync_interval: Span,

    /// How long after their last successful sync EPSS scores may be relied on.
    #[arg(long, env, default_value = "7d")]
    epss_max_age: Span,

    /// The file of CISA's KEV catalogue: an HTTP(S) or file URL, or off.
    #[arg(long, env, default_value = PUBLIC_KEV)]
    kev_url: Source,

    /// How often to sync KEV.
    #[arg(long, env, default_value = "1h")]
    kev_sync_interval: Span,

    /// How long after its last successful sync the KEV catalogue may be relied on.
    #[arg(long, env, default_value = "7d")]
    kev_max_age: Span,
}

/// The feeds that share their settings and one job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FeedGroup {
    Osv,
    Epss,
    Kev,
}

impl FeedGroup {
    pub const ALL: [Self; 3] = [Self::Osv, Self::Epss, Self::Kev];

    pub fn of(feed: Feed) -> Self {
        match feed {
            Feed::Osv(_) => Self::Osv,
            Feed::Epss => Self::Epss,
            Feed::Kev => Self::Kev,
        }
    }

    pub fn job_kind(self) -> &'static str {
        match self {
            Self::Osv => "osv-sync",
            Self::Epss => "epss-sync",
            Self::Kev => "kev-sync",
        }
    }

    pub fn url_variable(self) -> &'static str {
        match self {
            Self::Osv => "OSV_URL",
            Self::Epss => "EPSS_URL",
            Self::Kev => "KEV_URL",
        }
    }
}

impl FeedSettings {
    /// None for a feed that this replica does not sync.
    pub(super) fn location(&self, feed: Feed) -> Option<&Location> {
        let chosen = &self.osv_ecosystems;
        match feed {
            Feed::Osv(ecosystem) if !chosen.is_empty() && !chosen.contains(&ecosystem) => None,
            Feed::Osv(_) => self.osv_url.location(),
            Feed::Epss => self.epss_url.location(),
            Feed::Kev => self.kev_url.location(),
        }
    }

    pub(super) fn max_age(&self, feed: Feed) -> Span {
        match feed {
            Feed::Osv(_) => self.osv_max_age,
            Feed::Epss => self.epss_max_age,
            Feed::Kev => self.kev_max_age,
        }
    }

    pub(super) fn sync_interval(&self, group: FeedGroup) -> Span {
        match group {
            FeedGroup::Osv => self.osv_sync_interval,
            FeedGroup::Epss => self.epss_sync_interval,
            FeedGroup::Kev => self.kev_sync_interval,
        }
    }
}

fn ecosystem(text: &str) -> Result<Ecosystem, gateway_model::UnknownEcosystem> {
    text.trim().to_ascii_lowercase().parse()
}
