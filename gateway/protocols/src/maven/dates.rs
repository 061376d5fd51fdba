//! When a version was published. Maven's metadata does not say, so we ask the web server.

use chrono::{DateTime, NaiveDateTime, Utc};
use gateway_model::{Fact, Version};

use super::{artifact::Artifact, metadata::Metadata};
use crate::{Exchange, UpstreamError};

/// How directory pages write a time: Maven Central's way, and that of most web servers.
const PAGE_FORMATS: [&str; 2] = ["%Y-%m-%d %H:%M", "%d-%b-%Y %H:%M"];

pub(super) async fn published(
    artifact: Artifact<'_>,
    version: &Version,
) -> Result<Fact<DateTime<Utc>>, UpstreamError> {
    let upstream = artifact.upstream;
    let pom = upstream.exchange(artifact.pom_url(version).await?, Exchange::Head);
    let pom = pom.await?;
    if let Some(time) = pom.as_ref().and_then(|pom| pom.last_modified) {
        return Ok(Fact::Known(time));
    }
    if let Some(snapshot) = artifact.snapshot_metadata(version).await?
        && let Some(time) = Metadata::read(&snapshot)?.last_updated
    {
        return Ok(Fact::Known(time));
    }
    let page = upstream.document(artifact.url(&[""]), "text/html").await?;
    let time = page.and_then(|page| on_page(&String::from_utf8_lossy(&page.body), version));
    Ok(match (time, pom) {
        (Some(time), _) => Fact::Known(time),
        (None, Some(_)) => Fact::unavailable("the repository gives no time for this version"),
        (None, None) => Fact::unavailable("the repository has no POM for this version"),
    })
}

/// The time beside a version's folder on a directory page.
fn on_page(page: &str, version: &Version) -> Option<DateTime<Utc>> {
    let (_, rest) = page.split_once(&format!(">{version}/</a>"))?;
    let read = |format| NaiveDateTime::parse_and_remainder(rest.trim_start(), format).ok();
    let (time, _) = PAGE_FORMATS.into_iter().find_map(read)?;
    Some(time.and_utc())
}
