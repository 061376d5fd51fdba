//! The licences of releases that were served, for an inventory.

use std::sync::Arc;

use gateway_model::{Caller, Evidence, FactKind, PackageName, Relative, ReleaseId, Version};
use gateway_protocols::Upstream;
use gateway_upstream::{Purpose, Session};

use crate::{
    candidate::Candidate,
    context::{Context, Services},
    evidence::Sources,
    facts::Wanted,
    table::Table,
};

/// What a release declares. `None` if it declares nothing.
pub type License = Option<Arc<str>>;

/// A release, and where it came from.
#[derive(Clone)]
pub struct ServedFrom {
    pub name: PackageName,
    pub version: Version,
    /// The key of the remote that supplied it.
    pub remote: String,
}

impl ServedFrom {
    /// What its facts are stored under. Those of an internal release are not stored.
    pub(crate) fn public_id(&self, table: &Table) -> Option<ReleaseId> {
        let (_, member) = table.route_to(self.name.ecosystem(), &self.remote)?;
        (!member.is_internal()).then(|| member.remote.release_id(&self.name, &self.version))
    }
}

/// `None` if the registry cannot say. The licence of a public release is kept for all replicas.
pub(crate) async fn read(
    services: &Arc<Services>,
    table: &Arc<Table>,
    served: &ServedFrom,
) -> Option<License> {
    let (name, version) = (&served.name, &served.version);
    let (endpoint, member) = table.route_to(name.ecosystem(), &served.remote)?;
    let place = (name.ecosystem(), &*endpoint.key);
    let context = Context::open(services, table, &Caller::default(), place).ok()?;
    // The name may have been reserved since it was served.
    if !member.may_have(name) || (!member.is_internal() && context.is_reserved(name)) {
        return None;
    }
    // As monitoring, so that failures of these requests never pause downloads.
    let reader = context.reader.clone().with_purpose(Purpose::Monitoring);
    let session = Session::new(Arc::clone(&member.remote), reader);
    let listing = if member.remote.protocol().lists_facts() {
        Some(session.listing(name).await.ok()??)
    } else {
        None
    };
    let candidate = Candidate {
        listing: listing.as_ref(),
        ..Candidate::new(member, name, version)
    };
    if let Some(release) = candidate.release()
        && let Some(license) = release.facts.license.known()
    {
        let wanted = Wanted::listed(candidate, release, None);
        services.facts.keep(&wanted, &release.facts);
        return Some(license.clone());
    }
    let sources = Sources {
        context: &context,
        threats: &table.threats,
        notes_sightings: false,
    };
    let (fact, mut evidence) = ((Relative::Itself, FactKind::License), Evidence::default());
    Box::pin(sources.gather(&session, candidate, fact, &mut evidence)).await;
    evidence.itself.license.known().cloned()
}
