//! Logs, traces, request ids and the listener's metrics.

mod collector;
mod logs;
mod metrics;
mod request_fields;
mod request_id;
mod request_span;
mod trace_settings;
mod traces;

pub use logs::{LogSettings, report_fatal, start_logging};
pub use metrics::{HttpMetrics, Surface};
pub use request_id::RequestId;
pub use request_span::{record_answer, request_span};
pub use traces::Traces;
