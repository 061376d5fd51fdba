//! Which requests are paused together, and the pace of those to an API.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use moka::sync::Cache;
use tokio::{sync::Mutex, time::sleep_until};
use url::Origin;

use super::request::Purpose;
use crate::breaker::{Breaker, Pause};

const MAX_ORIGINS: u64 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    /// The index and the files. While they are paused, so is the API.
    Packages,
    /// Searches, audits and facts. They have a limit of their own, so their failures pause no
    /// download.
    Api,
}

pub(super) struct Lanes {
    /// For each origin, so that a package hosted on a dead server pauses no other.
    origins: Cache<Origin, Breakers>,
    /// Counts the failures of [`Purpose::Monitoring`] instead.
    monitoring: Arc<Breaker>,
    api_interval: Option<Duration>,
    /// Waiters get it in the order in which they came.
    next_api_request: Mutex<Instant>,
}

#[derive(Clone, Default)]
struct Breakers {
    packages: Arc<Breaker>,
    api: Arc<Breaker>,
}

impl Lanes {
    pub fn new(api_interval: Option<Duration>) -> Self {
        Self {
            origins: Cache::new(MAX_ORIGINS),
            monitoring: Arc::default(),
            api_interval,
            next_api_request: Mutex::new(Instant::now()),
        }
    }

    pub fn admit_monitoring(&self) -> Result<(), Pause> {
        self.monitoring.admit(Instant::now())
    }

    /// The breaker to which the request's outcome is to be reported.
    pub fn admit(
        &self,
        origin: Origin,
        lane: Lane,
        purpose: Purpose,
    ) -> Result<Arc<Breaker>, Pause> {
        let Breakers { packages, api } = self.origins.get_with(origin, Breakers::default);
        let now = Instant::now();
        let own = match lane {
            Lane::Packages => packages,
            Lane::Api => packages.check(now).map(|()| api)?,
        };
        match purpose {
            Purpose::Serving => own.admit(now).map(|()| own),
            Purpose::Monitoring => own.check(now).map(|()| Arc::clone(&self.monitoring)),
        }
    }

    /// What is left of the longest pause of an index or of files.
    pub fn longest_pause(&self) -> Option<Duration> {
        let now = Instant::now();
        let pauses = (self.origins.iter()).filter_map(|(_, it)| it.packages.check(now).err());
        pauses
            .map(|(Pause::Failing(left) | Pause::Asked(left))| left)
            .max()
    }

    /// Waits for the next turn at the API. A request that a pause will refuse does not wait.
    pub async fn pace(&self, origin: Origin) {
        let Some(interval) = self.api_interval else {
            return;
        };
        let mut next = self.next_api_request.lock().await;
        let Breakers { packages, api } = self.origins.get_with(origin, Breakers::default);
        let now = Instant::now();
        if packages.check(now).and(api.check(now)).is_ok() {
            sleep_until((*next).into()).await;
            *next = Instant::now() + interval;
        }
    }
}

#[cfg(test)]
mod tests {
    use url::Url;

    use super::*;

    #[test]
    fn a_pause_of_the_api_spares_packages_but_not_the_reverse() {
        let origin = |text| Url::parse(text).unwrap().origin();
        let (here, elsewhere) = (origin("https://a.example"), origin("https://b.example"));
        for (paused, purpose, admitted) in [
            (Lane::Api, Purpose::Serving, [true, false]),
            (Lane::Packages, Purpose::Serving, [false, false]),
            (Lane::Packages, Purpose::Monitoring, [true, true]),
        ] {
            let lanes = Lanes::new(None);
            let breaker = lanes.admit(here.clone(), paused, purpose).unwrap();
            breaker.hold(Instant::now(), Duration::from_hours(1));
            let admits = |at: &Origin| {
                [Lane::Packages, Lane::Api]
                    .map(|lane| lanes.admit(at.clone(), lane, Purpose::Serving).is_ok())
            };
            assert_eq!(admits(&here), admitted, "{paused:?} {purpose:?}");
            assert_eq!(admits(&elsewhere), [true, true]);
        }
    }
}
