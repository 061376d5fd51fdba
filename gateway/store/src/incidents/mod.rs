//! Incidents: a named list of malware, and everyone who was served any of it.
//!
//! An imported list blocks through malware entries of its own. Those who were served it are copied
//! from the ledger, and each stays open until it is marked as cleaned.

mod affected;
mod detection;
mod import;
mod lifecycle;
mod packages;
mod record;
mod report;
mod tokens;
mod tracking;

pub use self::{
    affected::{AffectedKind, AffectedParty, CleanupStatus},
    import::{ImportedExposure, ListEntry},
    packages::IncidentPackage,
    record::{Incident, IncidentStatus},
    report::ReportRow,
    tokens::Revocation,
};
