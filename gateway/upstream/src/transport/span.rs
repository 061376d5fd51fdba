//! The span of one exchange with a registry. No trace header is sent: a registry learns nothing of
//! our traces.

use tracing::{Span, field::Empty};
use url::Url;

use super::{Transport, request::Request};
use crate::step;

impl Transport {
    pub(super) fn exchange_span(&self, request: &Request) -> Span {
        let method = request.method.as_str();
        step!(
            "upstream",
            otel.name = %format_args!("{method} {}", self.key),
            otel.kind = "client",
            http.request.method = method,
            server.address = request.url.host_str(),
            server.port = request.url.port_or_known_default().map(i64::from),
            gateway.remote = &*self.key,
            gateway.remote.path = path_below(&self.base, &request.url),
            http.response.status_code = Empty,
            otel.status_description = Empty,
        )
    }
}

/// Only this much of an address is shown. The remote's own path may hold an entitlement token, and
/// any other address may be signed.
fn path_below<'u>(base: &Url, url: &'u Url) -> Option<&'u str> {
    let rest = url.path().strip_prefix(base.path().trim_end_matches('/'))?;
    (url.origin() == base.origin() && rest.starts_with('/')).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_path_below_the_remotes_address_is_shown() {
        let base = Url::parse("https://a.example/s3cret/npm/").unwrap();
        for (url, shown) in [
            ("https://a.example/s3cret/npm/x?sig=1", Some("/x")),
            ("https://a.example/s3cret/npm-other/x", None),
            ("https://a.example/signed/x", None),
            ("https://b.example/s3cret/npm/x", None),
        ] {
            assert_eq!(path_below(&base, &url.parse().unwrap()), shown, "{url}");
        }
    }
}
