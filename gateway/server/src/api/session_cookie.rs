//! The console's session: a session token in a cookie that scripts cannot read.
//!
//! A browser attaches a cookie by itself, so two things keep other pages from using it.
//! `SameSite=Strict` stops other sites, and [`refuse_other_origins`] stops other origins of the
//! same site. Only the REST API accepts the cookie; downloads do not.

use std::sync::Arc;

use gateway_store::User;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use url::Url;

use crate::{
    Gateway, Problem,
    auth::{Access, Principal, SESSION_LIFETIME},
    cookies::cookies_in,
};

/// The `Set-Cookie` value that signs `user` in to the console.
pub fn session_cookie(gateway: &Gateway, user: &User) -> Result<HeaderValue, Problem> {
    let token = gateway.auth.tokens.sign(&Principal::session(user))?;
    set_cookie(&gateway.public_url, &token, SESSION_LIFETIME.as_secs())
}

/// The `Set-Cookie` value that makes a browser forget its session.
pub fn expired_cookie(gateway: &Gateway) -> Result<HeaderValue, Problem> {
    set_cookie(&gateway.public_url, "", 0)
}

fn set_cookie(public_url: &Url, token: &str, seconds: u64) -> Result<HeaderValue, Problem> {
    let (name, path) = (cookie_name(public_url), public_url.path());
    let mut cookie =
        format!("{name}={token}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Strict");
    if public_url.scheme() == "https" {
        cookie.push_str("; Secure");
    }
    let mut value = HeaderValue::try_from(cookie).map_err(Problem::internal)?;
    value.set_sensitive(true);
    Ok(value)
}

/// With either prefix, browsers refuse the name from plain HTTP. `__Host-`, which allows no path,
/// also refuses it from a sibling domain.
fn cookie_name(public_url: &Url) -> &'static str {
    match (public_url.scheme(), public_url.path()) {
        ("https", "/") => "__Host-pgw_session",
        ("https", _) => "__Secure-pgw_session",
        _ => "pgw_session",
    }
}

/// A session cookie as it came, not yet verified.
pub struct SentCookie<'a> {
    gateway: &'a Gateway,
    headers: &'a HeaderMap,
    token: &'a str,
}

impl<'a> SentCookie<'a> {
    /// Also `None` if the request has an `Authorization` header, which takes precedence, or two
    /// session cookies, one of which a sibling domain may have planted.
    pub fn find(gateway: &'a Gateway, headers: &'a HeaderMap) -> Option<Self> {
        if headers.contains_key(header::AUTHORIZATION) {
            return None;
        }
        let name = cookie_name(&gateway.public_url);
        let mut named = cookies_in(headers).filter(|(sent, _)| *sent == name);
        let (_, token) = named.next()?;
        named.next().is_none().then_some(Self {
            gateway,
            headers,
            token,
        })
    }

    pub fn authorize(&self, method: &Method, access: Access) -> Result<Arc<Principal>, Problem> {
        refuse_other_origins(method, self.headers)?;
        self.gateway.auth.authorize_session(self.token, access)
    }

    /// Whose session it is, unless it has ended.
    pub fn session(&self) -> Option<Arc<Principal>> {
        (self
            .gateway
            .auth
            .authorize_session(self.token, Access::SignedIn))
        .ok()
    }
}

/// Browsers say where a request comes from in `Sec-Fetch-Site`, but only over HTTPS. So a change
/// also needs a header that another origin cannot add without a CORS grant, and we give none.
pub fn refuse_other_origins(method: &Method, headers: &HeaderMap) -> Result<(), Problem> {
    let site = headers.get("sec-fetch-site");
    let message = if site.is_some_and(|site| site != "same-origin" && site != "none") {
        "The console's session cannot be used from another site."
    } else if !method.is_safe() && !headers.contains_key("x-requested-with") {
        "A change with the console's session needs an X-Requested-With header. \
         Other programs send a token in the Authorization header."
    } else {
        return Ok(());
    };
    Err(Problem::new(StatusCode::FORBIDDEN, "cross_site", message))
}
