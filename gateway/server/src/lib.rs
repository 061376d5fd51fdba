//! A firewall between package managers and registries.
//!
//! [`startup`] builds one [`Gateway`] and hands it to the [`listener`], which sends package
//! managers' requests to [`registry`] and all others to [`api`].

pub mod api;
pub mod artifacts;
pub mod auth;
pub mod cli;
pub mod client_address;
mod cookies;
pub mod deliveries;
mod expiry_notices;
pub mod exposure;
mod invalid_setting;
pub mod jobs;
pub mod ledger;
pub mod listener;
pub mod mail;
pub mod memory;
pub mod password_resets;
pub mod peers;
pub mod pipeline;
pub mod problem;
pub mod registry;
pub mod remote_health;
pub mod request_body;
pub mod response_body;
pub mod settings;
pub mod snapshots;
pub mod sso;
mod startup;
pub mod state;
pub mod telemetry;
pub mod threats;
pub mod uploads;

pub use invalid_setting::InvalidSetting;
pub use problem::Problem;
pub use state::Gateway;
