//! CISA's Known Exploited Vulnerabilities catalogue, in its JSON form.

use gateway_model::{CveId, KevCatalog};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    ContentError, FeedError, SyncMethod, SyncReport,
    attempt::{Attempt, Parsed},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Catalog<'a> {
    date_released: Option<String>,
    #[serde(borrow)]
    vulnerabilities: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(rename = "cveID")]
    cve: String,
}

pub(crate) async fn sync(attempt: &Attempt<'_>) -> Result<SyncReport, FeedError> {
    let Some((catalog, summary)) = attempt.read_whole(parse).await? else {
        return attempt.confirm_unchanged().await;
    };
    let mut update = attempt.store.update_feed(attempt.feed).await?;
    update.replace_kev(&catalog).await?;
    update.commit(&summary).await?;
    Ok(SyncReport::new(SyncMethod::Whole, &summary))
}

fn parse(bytes: &[u8]) -> Result<Parsed<KevCatalog>, ContentError> {
    let catalog: Catalog<'_> = serde_json::from_slice(bytes)?;
    let mut parsed = Parsed {
        content: KevCatalog::new(),
        published_at: catalog.date_released.and_then(|date| date.parse().ok()),
        records: 0,
        skipped: 0,
    };
    for item in catalog.vulnerabilities {
        match cve_of(item) {
            Some(cve) => parsed.records += i64::from(parsed.content.insert(cve)),
            None => parsed.skipped += 1,
        }
    }
    Ok(parsed)
}

fn cve_of(item: &RawValue) -> Option<CveId> {
    let item: Item = serde_json::from_str(item.get()).ok()?;
    item.cve.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CATALOG: &str = r#"{"dateReleased": "2025-08-25T17:04:19.9796Z", "vulnerabilities": [
        {"cveID": "CVE-2020-0001"}, {"cveID": "soon"}, {"product": "x"}, 7]}"#;

    #[test]
    fn counts_and_skips_bad_items() {
        let parsed = parse(CATALOG.as_bytes()).unwrap();
        assert_eq!(parsed.content, ["CVE-2020-0001".parse().unwrap()].into());
        assert_eq!((parsed.records, parsed.skipped), (1, 3));
        assert_eq!(parsed.published_at.unwrap().timestamp(), 1_756_141_459);
    }

    #[test]
    fn refuses_a_catalogue_cut_off_anywhere() {
        for end in 0..CATALOG.len() {
            assert!(parse(&CATALOG.as_bytes()[..end]).is_err(), "{end}");
        }
    }
}
