//! The addresses of the public registries, to which an internal remote may not pass us on.
//!
//! GitLab and pypiserver answer for a package that they lack with a redirect to the public registry.
//! Following it would send a reserved name there, and bring back a stranger's package as our own.

use parking_lot::RwLock;
use url::Url;

#[derive(Debug, Default)]
pub(crate) struct PublicRegistries(RwLock<Vec<Url>>);

impl PublicRegistries {
    pub fn replace(&self, addresses: impl IntoIterator<Item = Url>) {
        *self.0.write() = addresses.into_iter().collect();
    }

    pub fn cover(&self, url: &Url) -> bool {
        self.0.read().iter().any(|address| lies_under(url, address))
    }
}

/// By path as well: one artifact manager can hold both a mirror and our own packages.
fn lies_under(url: &Url, address: &Url) -> bool {
    let folder = address.path().trim_end_matches('/');
    let below = url.path().strip_prefix(folder);
    url.origin() == address.origin()
        && below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_covers_what_lies_under_it() {
        let public = PublicRegistries::default();
        let addresses = ["https://registry.example/", "https://hub.example/mirror"];
        public.replace(addresses.map(|address| address.parse().unwrap()));
        for (url, is_covered) in [
            ("https://registry.example/demo", true),
            ("https://registry.example:8443/demo", false),
            ("https://hub.example/mirror/demo?page=1", true),
            ("https://hub.example/mirror-blobs/demo", false),
            ("https://hub.example/ours/demo", false),
        ] {
            assert_eq!(public.cover(&url.parse().unwrap()), is_covered, "{url}");
        }
    }
}
