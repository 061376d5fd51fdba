//! From an advisory's id to the versions in the ledger that it covers.

use std::collections::BTreeMap;

use gateway_model::{
    CveId, Ecosystem, FeedContent, OsvEntry, OsvIndex, OsvKind, PackageName, RecordedRelease,
    ThreatData,
};
use sqlx::FromRow;
use uuid::Uuid;

use super::{ExposureFinding, alerts::not_found};
use crate::{
    DownloadScope, Result, Store, Transaction, error::check_line, threats::affected_or_all,
};

const MAX_ID_CHARS: usize = 256;

/// What a record of OSV, a malware entry added here or an incident says about one package.
#[derive(FromRow)]
struct Mention {
    id: String,
    ecosystem: String,
    package: String,
    affected: String,
    aliases: String,
}

impl Store {
    /// `None` when no record has `id` as its id or as an alias, in any letter case.
    pub async fn recorded_releases_under(&self, id: &str) -> Result<Option<Vec<RecordedRelease>>> {
        check_line("advisory", id, MAX_ID_CHARS)?;
        let mentions = self.read().await?.mentions(id).await?;
        if mentions.is_empty() {
            return Ok(None);
        }
        let (mut packages, mut entries) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for mention in mentions {
            let Ok(ecosystem) = mention.ecosystem.parse::<Ecosystem>() else {
                continue;
            };
            let (package, affected) = (&mention.package, affected_or_all(&mention.affected));
            let entry = OsvEntry::new(&mention.id, OsvKind::Vulnerability, package, affected);
            packages.extend(PackageName::parse(ecosystem, package));
            entries.entry(ecosystem).or_default().push(entry);
        }
        // An index of just these records, so that a range means what it does to a download.
        let index = |(ecosystem, entries)| FeedContent::Osv(OsvIndex::new(ecosystem, entries));
        let threats = ThreatData::default().with_content(entries.into_iter().map(index));
        let mut releases = self.recorded_releases_of(&packages).await?;
        releases.retain(|it| threats.advisories(&it.name, &it.version).next().is_some());
        Ok(Some(releases))
    }

    /// The versions that an alert was raised for, whatever has become of its malware entry since.
    pub async fn recorded_releases_in_alert(
        &self,
        id: Uuid,
        scope: Option<&DownloadScope>,
    ) -> Result<Vec<RecordedRelease>> {
        let alert = self.read().await?.exposure_alert(id, scope).await?;
        let alert = match (alert, scope) {
            // The error about an unreadable alert would show a lead all of it.
            (alert, Some(_)) => alert.readable().ok_or_else(|| not_found(id))?,
            (alert, None) => alert.require()?,
        };
        let ExposureFinding {
            ecosystem,
            package_name,
            versions,
            incident_id,
            ..
        } = alert.finding;
        if let Some(incident) = incident_id {
            let releases = self.recorded_releases_under(&incident.to_string()).await?;
            return Ok(releases.unwrap_or_default());
        }
        let name = Vec::from_iter(PackageName::parse(ecosystem, &package_name));
        let mut releases = self.recorded_releases_of(&name).await?;
        releases.retain(|it| {
            versions
                .iter()
                .any(|version| version == it.version.as_str())
        });
        Ok(releases)
    }
}

impl Transaction {
    async fn mentions(&mut self, id: &str) -> Result<Vec<Mention>> {
        let id = id.to_ascii_lowercase();
        let mut mentions: Vec<Mention> = sqlx::query_as(
            r#"SELECT id, ecosystem, package, affected, aliases FROM osv_entries
               WHERE lower(id) = $1 OR strpos(lower(aliases COLLATE "C"), $2) > 0
               UNION ALL
               SELECT id::text, ecosystem, package, affected, '[]' FROM malware_entries
               WHERE id::text = $1
               UNION ALL
               SELECT id::text, ecosystem, package, affected, '[]' FROM incident_packages
               WHERE incident_id::text = $1"#,
        )
        .bind(&id)
        .bind(serde_json::to_string(&id)?)
        .fetch_all(self.sql())
        .await?;
        if id.parse::<CveId>().is_ok() && !mentions.is_empty() {
            mentions.extend(self.aliases_without_cve(&mentions).await?);
        }
        Ok(mentions)
    }

    /// Finds the records that have no CVE but share an alias with one of `mentions`. Policies treat
    /// those as the same vulnerability too.
    async fn aliases_without_cve(&mut self, mentions: &[Mention]) -> Result<Vec<Mention>> {
        let mut names = Vec::new();
        for mention in mentions {
            names.push(mention.id.clone());
            names.extend(serde_json::from_str::<Vec<String>>(&mention.aliases)?);
        }
        names.sort_unstable();
        names.dedup();
        let quoted = names.iter().map(serde_json::to_string);
        let quoted = quoted.collect::<Result<Vec<_>, _>>()?;
        let query = sqlx::query_as(
            r#"SELECT id, ecosystem, package, affected, aliases FROM osv_entries
               WHERE vulnerability AND strpos(aliases, '"CVE-') = 0 AND (id = ANY($1)
                   OR EXISTS (SELECT FROM unnest($2::text[]) name WHERE strpos(aliases, name) > 0))"#,
        );
        Ok(query.bind(names).bind(quoted).fetch_all(self.sql()).await?)
    }
}
