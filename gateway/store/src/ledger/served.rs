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
        let names = sqlx::query_scalar(
            "SELECT min(package_name) FROM ledger
             WHERE at >= $1 AND ecosystem = $2 AND remote = ANY($3) AND status < 400
             GROUP BY package_key",
        );
        let names = names.bind(since).bind(ecosystem.as_str()).bind(remotes);
        Ok(names.fetch_all(transaction.sql()).await?)
    }
}
