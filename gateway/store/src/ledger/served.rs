use chrono::{DateTime, Utc};
use gateway_model::Ecosystem;

use crate::{Result, Store};

impl Store {
    /// The packages that the remotes with these keys have supplied, each in one spelling.
    pub async fn packages_served_from(
        &self,
        ecosystem: Ecosystem,
        remotes: &[&str],
        since: DateTime<Utc>,
    ) -> Result<Vec<String>> {
        let mut transaction = self.read().await?;
        transaction.keep_to_indexes().await?;
        let names = sqlx::query_scalar(
            "SELECT min(package_name) FROM ledger_facets AS facet, LATERAL (
                 SELECT package_key, package_name FROM ledger
                 WHERE facet_id = facet.id AND at >= $1 OFFSET 0
             ) found
             WHERE ecosystem = $2 AND remote = ANY($3) AND served GROUP BY package_key",
        );
        let names = names.bind(since).bind(ecosystem.as_str()).bind(remotes);
        Ok(names.fetch_all(transaction.sql()).await?)
    }
}
