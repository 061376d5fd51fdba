//! The pipeline in one process: real upstreams and a real cache, with no listener and no database.
//!
//! No test measures time. To show that an answer does not wait for a registry, the registry hangs.
//! To show that a registry is not asked, its requests are counted.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod absences;
mod builds;
mod changed_content;
mod earlier_releases;
mod facts;
mod harness;
mod held_fixes;
mod hits;
mod large_documents;
mod lookalike_rates;
mod lookalikes;
mod malware_reports;
mod monitoring;
mod names;
mod odd_files;
mod properties;
mod removals;
mod rendering;
mod sharing;
mod slow_readers;
mod teams;
mod undated;
mod verification;
