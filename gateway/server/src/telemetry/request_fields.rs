//! Keeps a request's ids on the JSON log lines that are written within one of its steps.
//!
//! A JSON line shows only the innermost span, which is a step while traces are on.

use gateway_upstream::STEP_TARGET;
use tracing::{Event, Subscriber};
use tracing_subscriber::{
    Layer,
    fmt::{FormattedFields, format::JsonFields},
    layer::Context,
    registry::LookupSpan,
};

type Fields = FormattedFields<JsonFields>;

/// Must come before the layer that writes the lines.
pub(super) struct RequestFields;

impl<S: Subscriber + for<'span> LookupSpan<'span>> Layer<S> for RequestFields {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let Some(innermost) = context.event_span(event) else {
            return;
        };
        let mut scope = innermost.scope();
        let Some(request) = scope.find(|span| span.metadata().target() != STEP_TARGET) else {
            return;
        };
        let fields = (request.extensions().get::<Fields>()).map(|it| it.fields.clone());
        if let Some(fields) = fields.filter(|_| request.id() != innermost.id()) {
            innermost.extensions_mut().replace(Fields::new(fields));
        }
    }
}
