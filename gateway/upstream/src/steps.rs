//! Spans for the steps of a request's trace.

/// The target of [`step!`](crate::step). The server enables it only while it exports traces.
pub const STEP_TARGET: &str = "step";

/// A span of the trace, with the arguments of [`tracing::info_span`]. While traces are off it does
/// nothing, and its fields are not evaluated.
///
/// The fields go to the collector, so none may hold a credential, a query or a signed address.
/// Give numbers as `i64`: others are exported as text.
#[macro_export]
macro_rules! step {
    ($($span:tt)+) => {
        ::tracing::info_span!(target: $crate::STEP_TARGET, $($span)+)
    };
}
