use http::{HeaderMap, HeaderName, HeaderValue, header};

const X_GATEWAY_CACHE: HeaderName = HeaderName::from_static("x-gateway-cache");

/// Where a package file came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheResult {
    Hit,
    /// From the registry, and stored on the way.
    Miss,
    /// From the registry, and not stored by this request.
    Bypass,
}

impl CacheResult {
    pub const ALL: [Self; 3] = [Self::Hit, Self::Miss, Self::Bypass];

    pub const fn label(self) -> &'static str {
        match self {
            Self::Hit => "hit",
            Self::Miss => "miss",
            Self::Bypass => "bypass",
        }
    }

    /// `None` for a response that is not a package file.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let value = headers.get(X_GATEWAY_CACHE)?;
        Self::ALL
            .into_iter()
            .find(|result| result.header_value() == value)
    }

    /// Adds the headers that every package file carries. A shared cache in front of the gateway
    /// would serve the file with no decision, so it is told to keep nothing.
    pub(crate) fn mark(self, headers: &mut HeaderMap) {
        headers.insert(X_GATEWAY_CACHE, self.header_value());
        let private = const { HeaderValue::from_static("private, no-cache") };
        headers.insert(header::CACHE_CONTROL, private);
    }

    fn header_value(self) -> HeaderValue {
        match self {
            Self::Hit => const { HeaderValue::from_static("HIT") },
            Self::Miss => const { HeaderValue::from_static("MISS") },
            Self::Bypass => const { HeaderValue::from_static("BYPASS") },
        }
    }
}
