//! The store on a real PostgreSQL, with a module for each topic.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod accounts;
mod audit;
mod exception_changes;
mod feeds;
mod ledger;
mod ledger_search;
mod owned_rows;
mod ownership;
mod pins;
mod policies;
mod releases;
mod repositories;
mod rollups;
mod schema;
mod served_packages;
mod support;
mod teams;
