use http::{HeaderMap, HeaderName, HeaderValue, header};

const X_GATEWAY_CACHE: HeaderName = HeaderName::from_static("x-gateway-cache");

/// Where a package file came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheResult {
    Hit,
    /// From the registry, and stored on the way.
    Miss,
    /// From the registry, and not stored.
    Bypass,
}

impl CacheResult {
    pub(super) const ALL: [Self; 3] = [Self::Hit, Self::Miss, Self::Bypass];

    pub(super) const fn label(self) -> &'static str {
        match self {
            Self::Hit => "hit",
            Self::Miss => "miss",
            Self::Bypass => "bypass",
        }
    }

    pub fn is_hit(headers: &HeaderMap) -> bool {
        headers.get(X_GATEWAY_CACHE).is_some_and(|it| it == "HIT")
    }

    /// Adds the headers that every package file carries. A shared cache in front of the gateway
    /// would serve the file with no decision, so it is told to keep nothing.
    pub fn mark(self, headers: &mut HeaderMap) {
        let result = match self {
            Self::Hit => const { HeaderValue::from_static("HIT") },
            Self::Miss => const { HeaderValue::from_static("MISS") },
            Self::Bypass => const { HeaderValue::from_static("BYPASS") },
        };
        headers.insert(X_GATEWAY_CACHE, result);
        let private = const { HeaderValue::from_static("private, no-cache") };
        headers.insert(header::CACHE_CONTROL, private);
    }
}
