//! Fetches the records that have changed since they were stored.
//!
//! The top of the list is compared record by record, rather than against the time of the last
//! sync, so a record that is exported late or dated wrongly is not missed.

use chrono::{DateTime, Utc};
use futures::{StreamExt, stream};
use gateway_model::{Ecosystem, WithoutBom};
use gateway_store::FeedSummary;

use super::{MAX_RECORD_BYTES, is_id, record};
use crate::{FeedError, Location, SyncMethod, SyncReport, attempt::Attempt};

/// Some 10,000 lines: several times [`MAX_CHANGES`], so no change hides below them.
const LIST_BYTES: usize = 512 << 10;
/// Beyond this, one archive is cheaper than so many requests.
const MAX_CHANGES: usize = 2000;
const CONCURRENT_REQUESTS: usize = 8;

pub(super) async fn sync(
    attempt: &Attempt<'_>,
    ecosystem: Ecosystem,
    folder: &Location,
) -> Result<SyncReport, FeedError> {
    let earlier = attempt.earlier_summary();
    let changed = changed_ids(attempt, ecosystem, folder, earlier.published_at).await?;
    let (step, total) = (format!("fetching changes from {folder}"), changed.len());

    let fetches = changed.into_iter().map(|id| async move {
        let location = folder.child(&format!("{id}.json"));
        let json = fetch(attempt, &location, MAX_RECORD_BYTES + 1).await?;
        Ok::<_, FeedError>((id, record::parse(ecosystem, &json)))
    });
    let mut fetches = stream::iter(fetches)
        .buffer_unordered(CONCURRENT_REQUESTS)
        .enumerate();
    let (mut records, mut skipped) = (Vec::new(), 0);
    while let Some((done, fetched)) = fetches.next().await {
        match fetched? {
            (_, Ok(record)) => records.push(record),
            (id, Err(reason)) => {
                tracing::warn!(
                    feed = attempt.feed.key(),
                    id,
                    ?reason,
                    "skipped a bad record"
                );
                skipped += 1;
            }
        }
        (attempt.progress)(&step, done as u64 + 1, Some(total as u64));
    }
    if records.is_empty() && skipped > earlier.skipped {
        return Err(FeedError::unusable(folder, "no changed record is usable"));
    }

    let mut update = attempt.store.update_feed(attempt.feed).await?;
    update.put_osv(ecosystem, &records).await?;
    let (records, published_at) = update.osv_extent(ecosystem).await?;
    let summary = FeedSummary {
        read_whole: false,
        published_at,
        records,
        // The archive's bad records may lie further down the list than was read.
        skipped: skipped.max(earlier.skipped),
        ..earlier
    };
    update.commit(&summary).await?;
    Ok(SyncReport::new(SyncMethod::Incremental, &summary))
}

async fn changed_ids(
    attempt: &Attempt<'_>,
    ecosystem: Ecosystem,
    folder: &Location,
    newest_stored: Option<DateTime<Utc>>,
) -> Result<Vec<String>, FeedError> {
    let location = folder.child("modified_id.csv");
    (attempt.progress)(&format!("opening {location}"), 0, None);
    let mut list = fetch(attempt, &location, LIST_BYTES).await?;
    if list.len() == LIST_BYTES {
        list.truncate(list.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
    }
    let list = String::from_utf8_lossy(list.without_bom());
    let listed = parse_list(&list)
        .ok_or_else(|| FeedError::unusable(&location, "it is not a list of dates and ids"))?;
    let newest_listed = listed
        .iter()
        .map(|(modified, _)| modified.timestamp())
        .max();
    if newest_listed < newest_stored.map(|modified| modified.timestamp()) {
        let reason = "it is older than the records already stored";
        return Err(FeedError::unusable(&location, reason));
    }

    let ids: Vec<&str> = listed.iter().map(|(_, id)| *id).collect();
    let stored = attempt.store.osv_stamps(ecosystem, &ids).await?;
    let changed: Vec<String> = listed
        .into_iter()
        .filter(|(modified, id)| stored.get(*id).is_none_or(|it| it.is_older_than(*modified)))
        .map(|(_, id)| id.to_owned())
        .collect();
    if changed.len() > MAX_CHANGES {
        let reason = format!("it lists over {MAX_CHANGES} changes");
        return Err(FeedError::unusable(&location, reason));
    }
    Ok(changed)
}

/// `None` if the list is empty or any line is malformed, since skipping a line could hide a change.
pub(super) fn parse_list(text: &str) -> Option<Vec<(DateTime<Utc>, &str)>> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let listed = lines.map(|line| {
        let (modified, id) = line.split_once(',')?;
        Some((modified.parse().ok()?, id)).filter(|_| is_id(id))
    });
    listed
        .collect::<Option<Vec<_>>>()
        .filter(|listed| !listed.is_empty())
}

async fn fetch(
    attempt: &Attempt<'_>,
    location: &Location,
    max_bytes: usize,
) -> Result<Vec<u8>, FeedError> {
    let bytes = attempt.fetcher.start_of(location, max_bytes).await;
    bytes.map_err(|error| FeedError::unreadable(location, error))
}
