//! Logs, request ids and the listener's metrics.

mod logs;
mod metrics;
mod request_id;

pub use logs::{LogSettings, report_fatal, start_logging};
pub use metrics::{HttpMetrics, Surface};
pub use request_id::RequestId;
