use std::sync::Arc;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use gateway_model::{Ecosystem, PackageName, ThreatData, Version};
use gateway_protocols::{Catalogue, Repository, Upstream, UpstreamError};
use gateway_upstream::{Lease, Session};
use url::Url;

use super::{
    Search,
    check::Forecast,
    table::{Endpoint, Member, Table},
};
use crate::{Gateway, Problem, sightings::Sightings};

/// One request's dealings with one repository, under one configuration from start to end.
#[derive(Clone)]
pub struct Visit {
    pub(super) table: Arc<Table>,
    pub(super) endpoint: Arc<Endpoint>,
    /// How long all that this visit has read and decided stays true.
    pub(super) lease: Arc<Lease>,
    pub(super) sightings: Arc<Sightings>,
    /// Set to ask what would be decided at a later time.
    pub(super) forecast: Option<Arc<Forecast>>,
    /// A replay leaves no trace, not even a first sight.
    pub(super) is_replay: bool,
}

impl Visit {
    pub fn begin(gateway: &Gateway, ecosystem: Ecosystem, key: &str) -> Result<Self, Problem> {
        let table = Table::current(gateway);
        let endpoint = table.endpoint(ecosystem, key)?;
        let ttl = gateway.registries.upstreams.limits().metadata_ttl;
        Ok(Self {
            table,
            endpoint,
            lease: Arc::new(Lease::new(ttl, None)),
            sightings: Arc::clone(&gateway.sightings),
            forecast: None,
            is_replay: false,
        })
    }

    pub(super) fn threats(&self) -> &ThreatData {
        (self.forecast.as_ref()).map_or(&self.table.threats, |forecast| &forecast.threats)
    }

    pub(super) fn now(&self) -> DateTime<Utc> {
        (self.forecast.as_ref()).map_or_else(Utc::now, |forecast| forecast.moment)
    }

    pub(super) fn session(&self, member: &Member) -> Session {
        Session::new(Arc::clone(&member.remote), Arc::clone(&self.lease))
    }

    pub(super) fn upstream(&self, member: &Member) -> Arc<dyn Upstream> {
        Arc::new(self.session(member))
    }

    /// The console's package check, filled in.
    pub(super) fn check_url(
        &self,
        base: &Url,
        name: &PackageName,
        version: Option<&Version>,
    ) -> Url {
        let mut url = gateway_protocols::under(base, ["check"]);
        url.query_pairs_mut()
            .append_pair("ecosystem", name.ecosystem().as_str())
            .append_pair("package", name.as_str())
            .extend_pairs(version.map(|version| ("version", version.as_str())))
            .append_pair("repository", &self.endpoint.key);
        url
    }
}

#[async_trait]
impl Repository for Visit {
    fn address(&self) -> &Url {
        &self.endpoint.address
    }

    fn upstreams(&self) -> Vec<Arc<dyn Upstream>> {
        self.endpoint
            .members()
            .iter()
            .map(|member| self.upstream(member))
            .collect()
    }

    fn is_reserved(&self, name: &PackageName) -> bool {
        self.table.rulebook.reserved_by(name).is_some()
    }

    async fn catalogue(&self, name: &PackageName) -> Result<Option<Catalogue>, UpstreamError> {
        Ok(match self.search(name).await? {
            Search::Found(holders) => Some(self.catalogue_of(name, &holders).await),
            Search::Absent | Search::Reserved(_) => None,
        })
    }
}
