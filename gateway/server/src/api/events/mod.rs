//! Reading the Decision Ledger and the Audit Log.

mod blind_spots;
mod dashboard;
mod export;
mod ledger_query;
mod search;

pub use self::ledger_query::LedgerQuery;
use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(search::routes())
        .merge(export::routes())
        .merge(dashboard::routes())
}
