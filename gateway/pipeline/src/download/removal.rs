//! Noticing that a registry has removed the version of a cached file.

use std::{sync::Arc, time::Duration};

use gateway_protocols::{Listing, PackageFile, Upstream};
use gateway_upstream::{Freshness, Session};
use tokio::time::timeout;

use crate::{context::Context, fallback::LISTING_WAIT, table::Member};

/// Only where the cache follows the listing. A recent listing that has the version settles it at
/// once. Otherwise the registry is asked, and if it is slow or down its last answer stands.
pub(super) async fn is_removed(context: &Context, member: &Member, file: &PackageFile) -> bool {
    if !file.name.ecosystem().capabilities().cache_follows_listing {
        return false;
    }
    let lacks_version = |listing: Option<Arc<Listing>>| {
        listing.is_none_or(|listing| listing.release(&file.version).is_none())
    };
    let kept = Session::new(
        Arc::clone(&member.remote),
        context.reader.fork(Freshness::Kept),
    );
    let (mut is_removed, mut holds_for) = (false, Duration::ZERO);
    let asking = async {
        is_removed = lacks_version(kept.listing(&file.name).await.ok()?);
        let age = kept.reader().dependencies().lifetime().age();
        match context.services.settings.listing_max_age.checked_sub(age) {
            Some(left) if !is_removed => holds_for = left,
            _ => is_removed = lacks_version(kept.afresh().listing(&file.name).await.ok()?),
        }
        Some(())
    };
    timeout(LISTING_WAIT, asking).await.ok();
    context.dependencies().absorb(kept.reader().dependencies());
    context.dependencies().expire_within(holds_for);
    is_removed
}
