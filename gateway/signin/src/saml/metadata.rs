//! What the gateway has to know of an identity provider, and reading that from its metadata.

use base64::{Engine, prelude::BASE64_STANDARD};
use gateway_model::WithoutBom;
use saml_rs::{
    constants::Binding,
    crypto::keys::load_certificate,
    xml::{XmlLimits, dom},
};

use super::{find_all, select};

const MAX_DEPTH: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IdentityProvider {
    pub entity_id: String,
    /// Takes requests by redirect.
    pub sso_url: String,
    /// In base64. A response may be signed with any of them.
    pub certificates: Vec<String>,
}

pub(super) fn parse(xml: &str) -> Result<dom::Node, saml_rs::SamlError> {
    dom::parse_with_limits(xml, limits()).map(|document| document.root)
}

pub(super) fn limits() -> XmlLimits {
    XmlLimits {
        max_depth: MAX_DEPTH,
        ..XmlLimits::default()
    }
}

impl IdentityProvider {
    /// The error completes the sentence "The metadata …".
    pub fn from_metadata(xml: &str) -> Result<Self, String> {
        let root = parse(xml.without_bom().trim());
        let root = root.map_err(|error| format!("is not usable XML: {error}"))?;
        let entities = find_all(&root, "EntityDescriptor").into_iter();
        let providers: Vec<_> = entities
            .filter_map(|it| Some((it, *select(it, &["IDPSSODescriptor"]).first()?)))
            .collect();
        let [(entity, provider)] = providers[..] else {
            let count = providers.len();
            return Err(format!("describes {count} identity providers, not one"));
        };
        let sso_url = select(provider, &["SingleSignOnService"])
            .into_iter()
            .find(|service| service.attr("Binding") == Some(Binding::Redirect.urn()))
            .and_then(|service| service.attr("Location"))
            .ok_or("has no SingleSignOnService with the HTTP-Redirect binding")?;
        let certificates: Result<Vec<_>, _> = select(provider, &["KeyDescriptor"])
            .into_iter()
            .filter(|key| key.attr("use").is_none_or(|purpose| purpose == "signing"))
            .flat_map(|key| select(key, &["KeyInfo", "X509Data", "X509Certificate"]))
            .map(|certificate| check_certificate(&certificate.text))
            .collect();
        let certificates = certificates.map_err(|why| format!("has a certificate that {why}"))?;
        if certificates.is_empty() {
            return Err("has no signing certificate".to_owned());
        }
        Ok(Self {
            entity_id: entity.attr("entityID").ok_or("has no entityID")?.to_owned(),
            sso_url: sso_url.to_owned(),
            certificates,
        })
    }
}

/// Takes a certificate as PEM or bare base64, and gives it as base64 on one line.
pub fn check_certificate(text: &str) -> Result<String, &'static str> {
    let text = text.without_bom().trim();
    let text = text.trim_start_matches("-----BEGIN CERTIFICATE-----");
    let text = text.trim_end_matches("-----END CERTIFICATE-----");
    let bare: String = text.split_whitespace().collect();
    if BASE64_STANDARD.decode(&bare).is_err() || load_certificate(&bare).is_err() {
        return Err("is not one X.509 certificate, in PEM or base64");
    }
    Ok(bare)
}
