//! FIRST's daily file: a comment with its date, a header, then `cve,epss,percentile` rows.

use chrono::{DateTime, Utc};
use gateway_model::{CveId, EpssScores};

use crate::{
    ContentError, FeedError, SyncMethod, SyncReport,
    attempt::{Attempt, Parsed},
};

pub(crate) async fn sync(attempt: &Attempt<'_>) -> Result<SyncReport, FeedError> {
    let Some((scores, summary)) = attempt.read_whole(parse).await? else {
        return attempt.confirm_unchanged().await;
    };
    let mut update = attempt.store.update_feed(attempt.feed).await?;
    update.replace_epss(&scores).await?;
    update.commit(&summary).await?;
    Ok(SyncReport::new(SyncMethod::Whole, &summary))
}

fn parse(bytes: &[u8]) -> Result<Parsed<EpssScores>, ContentError> {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let comments = lines.clone().take_while(|line| line.starts_with('#'));
    let published_at = comments.flat_map(cells).find_map(score_date);

    let mut rows = lines.filter(|line| !line.starts_with('#'));
    let header: Vec<&str> = cells(rows.next().unwrap_or_default()).collect();
    let column = |name: &str| {
        let position = header.iter().position(|it| it.eq_ignore_ascii_case(name));
        position.ok_or_else(|| format!("its header has no {name} column"))
    };
    let (cve, epss) = (column("cve")?, column("epss")?);
    let score = |row: &str| -> Option<(CveId, f64)> {
        // A row that is short of a cell may have been cut in the middle of its score.
        cells(row).nth(header.len() - 1)?;
        let probability = cells(row).nth(epss)?.parse().ok()?;
        let cve = cells(row).nth(cve)?.parse().ok()?;
        (0.0..=1.0)
            .contains(&probability)
            .then_some((cve, probability))
    };

    let (mut scores, mut records, mut skipped) = (Vec::new(), 0, 0);
    for row in rows {
        match score(row) {
            Some(score) => {
                scores.push(score);
                records += 1;
            }
            None => skipped += 1,
        }
    }
    Ok(Parsed {
        content: scores.into_iter().collect(),
        published_at,
        records,
        skipped,
    })
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split(',').map(|cell| cell.trim().trim_matches('"'))
}

fn score_date(cell: &str) -> Option<DateTime<Utc>> {
    let date = cell.trim_start_matches('#').strip_prefix("score_date:")?;
    date.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(parsed: &Parsed<EpssScores>, cve: &str) -> Option<f64> {
        parsed.content.get(cve.parse().unwrap())
    }

    #[test]
    fn reads_the_date_in_both_published_forms() {
        for zone in ["+0000", "Z"] {
            let text = format!(
                "#model_version:v1,score_date:2024-01-13T00:00:00{zone}\n\
                 cve,epss,percentile\nCVE-2020-0001,0.25,0.9\n"
            );
            let date = parse(text.as_bytes()).unwrap().published_at.unwrap();
            assert_eq!(date.to_rfc3339(), "2024-01-13T00:00:00+00:00");
        }
    }

    #[test]
    fn finds_columns_by_name_however_a_spreadsheet_saved_them() {
        let parsed = parse(b"\"EPSS\",\"CVE\"\r\n1e-3,\"cve-2020-0001\"\r\n\r\n").unwrap();
        assert_eq!(score(&parsed, "CVE-2020-0001"), Some(0.001));
        assert_eq!((parsed.records, parsed.skipped), (1, 0));
    }

    #[test]
    fn counts_and_skips_bad_rows() {
        let text = "cve,epss,percentile\nCVE-2020-0001,NaN,1\nCVE-2020-0002,1.5,1\nnope,0.5,1\n\
                    CVE-2020-0003,0.5,1\nCVE-2020-0004,0.";
        let parsed = parse(text.as_bytes()).unwrap();
        assert_eq!((parsed.records, parsed.skipped), (1, 4));
        assert_eq!(score(&parsed, "CVE-2020-0003"), Some(0.5));
    }

    #[test]
    fn refuses_a_page_that_is_not_the_feed() {
        let error = parse(b"<html>Please sign in</html>").unwrap_err();
        assert_eq!(error.to_string(), "its header has no cve column");
    }
}
