//! The gateway's own addresses in a sign-in. All come from `PUBLIC_URL`, none from a request.

use gateway_signin::saml::ServiceProvider;
use gateway_store::SsoProtocol;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::auth::SIGN_IN_PAGE;

/// It has to fit in a cookie.
const MAX_RETURN_PATH_BYTES: usize = 1000;

/// What to tell a provider about the gateway.
#[derive(Debug, Serialize, ToSchema)]
pub struct GatewayUrls {
    /// Begins a sign-in.
    #[schema(value_type = String)]
    pub start: Url,
    /// OIDC's redirect URI, or SAML's assertion consumer service.
    #[schema(value_type = String)]
    pub callback: Url,
    /// SAML only: the gateway's metadata. The address is also its entity ID.
    #[schema(value_type = Option<String>)]
    pub metadata: Option<Url>,
    /// Ends a sign-in of either kind.
    #[serde(skip)]
    pub finish: Url,
}

impl GatewayUrls {
    pub fn new(public_url: &Url, key: &str, protocol: SsoProtocol) -> Self {
        let at = |group, leaf| {
            let mut url = public_url.clone();
            if let Ok(mut path) = url.path_segments_mut() {
                path.pop_if_empty()
                    .extend(["api", "auth", group, key, leaf]);
            }
            url
        };
        let (callback, metadata) = match protocol {
            SsoProtocol::Oidc => (at("sso", "callback"), None),
            SsoProtocol::Saml => (at("saml", "acs"), Some(at("saml", "metadata"))),
        };
        Self {
            start: at("sso", "start"),
            callback,
            metadata,
            finish: at("sso", "callback"),
        }
    }

    pub fn service_provider(&self) -> Option<ServiceProvider> {
        Some(ServiceProvider {
            entity_id: self.metadata.clone()?,
            acs: self.callback.clone(),
        })
    }
}

/// A page of the console, as a path under `PUBLIC_URL` without its first `/`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ReturnPath(String);

impl ReturnPath {
    /// Whatever would lead anywhere else leads to the console's first page.
    pub fn new(public_url: &Url, wanted: &str) -> Self {
        let url = (wanted.strip_prefix('/')).and_then(|path| public_url.join(path).ok());
        let path = url.as_ref().map(Url::as_str);
        let path = path.and_then(|url| url.strip_prefix(public_url.as_str()));
        let is_page = |path: &&str| {
            path.len() <= MAX_RETURN_PATH_BYTES
                && !path.starts_with('/')
                && !path.starts_with("api/")
        };
        Self(path.filter(is_page).unwrap_or_default().to_owned())
    }

    pub fn url(&self, public_url: &Url) -> String {
        format!("{public_url}{}", self.0)
    }

    /// The sign-in page, which shows the reason and leads here after the next try.
    pub fn after_failure(&self, public_url: &Url, code: &str) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.append_pair("error", code);
        if !self.0.is_empty() {
            query.append_pair("next", &format!("/{}", self.0));
        }
        format!("{public_url}{SIGN_IN_PAGE}?{}", query.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_return_path_stays_in_the_console() {
        for base in ["https://gw.example/", "https://gw.example/tools/gw/"] {
            let public_url = Url::parse(base).unwrap();
            let leads_to = |wanted| ReturnPath::new(&public_url, wanted).url(&public_url);
            assert_eq!(leads_to("/check?a=%2F#b"), format!("{base}check?a=%2F#b"));
            assert_eq!(leads_to("/a\r\nb"), format!("{base}ab"));
            let long = format!("/{}", "a".repeat(MAX_RETURN_PATH_BYTES + 1));
            for wanted in [
                "",
                "https://other.example/",
                "/https://other.example/",
                "///other.example",
                "/\\\\other.example",
                "/javascript:alert(1)",
                "/.//other.example",
                "/x/../api/auth/sso/a/start",
                &long,
            ] {
                assert_eq!(leads_to(wanted), base, "{wanted}");
            }
        }
        let prefixed = Url::parse("https://gw.example/tools/gw/").unwrap();
        for wanted in ["/../other", "/%2e%2e/other", "//other"] {
            assert_eq!(ReturnPath::new(&prefixed, wanted).0, "", "{wanted}");
        }
    }
}
