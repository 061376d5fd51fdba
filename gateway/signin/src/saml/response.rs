//! Checking a response.
//!
//! saml-rs checks the signature, status, issuer, audience, recipient, request and times. Before it
//! does, the document is held to its usual [`shape`].

use gateway_model::WithoutBom;
use saml_rs::{
    AcsEndpoint, AudienceValidationPolicy, EntityId, Saml, SamlError, SpConfig, SpValidationPolicy,
    XmlSignatureProfile,
    binding::{base64_decode, base64_encode},
    error::SubjectConfirmationReason,
    metadata::{Endpoint, IdpMetadataConfig},
    raw::{self, Binding, EntitySetting, HttpRequest},
    xml::dom::Node,
};

use super::{
    Assertion, AttributeNames, IdentityProvider, ServiceProvider,
    metadata::{limits, parse},
    request_id, select, shape,
};
use crate::{CLOCK_SKEW, Reason, SignInError};

/// Whether it answers no request, as when a person clicks the gateway's tile in a portal.
pub fn is_unsolicited(response: &str) -> bool {
    decode(response).is_ok_and(|(_, root)| root.attr("InResponseTo").is_none())
}

impl ServiceProvider {
    /// Checks the `SAMLResponse` to the request that [`Self::start`] made with `state`. This takes
    /// CPU time. The caller has to refuse an assertion whose id it has seen before.
    pub fn finish(
        &self,
        provider: &IdentityProvider,
        response: &str,
        state: &str,
        names: &AttributeNames,
    ) -> Result<Assertion, SignInError> {
        let (xml, root) = decode(response)?;
        shape::check(&xml, &root)?;
        self.verify(provider, &xml, state).map_err(explain)?;
        match select(&root, &["Assertion"])[..] {
            [assertion] => Assertion::read(assertion, names),
            _ => Err(Reason::InvalidResponse.because("there is no assertion")),
        }
    }

    fn verify(&self, provider: &IdentityProvider, xml: &str, state: &str) -> Result<(), SamlError> {
        // A signature over the whole response is one over its assertion too.
        let validation = SpValidationPolicy {
            xml_signatures: XmlSignatureProfile::StrictRsaSha2,
            audience: AudienceValidationPolicy::Validate,
            ..SpValidationPolicy::recommended()
        };
        let config = SpConfig::builder(EntityId::try_new(self.entity_id.as_str())?)
            .acs_endpoint(AcsEndpoint::post(self.acs.as_str())?)
            .validation(validation)
            .build()?;
        let mut ours = Saml::sp(config)?.raw_service_provider().clone();
        let skew = CLOCK_SKEW.num_milliseconds();
        ours.setting.clock_drifts = (-skew, skew);
        ours.setting.xml_limits = limits();

        let theirs = IdpMetadataConfig {
            entity_id: provider.entity_id.clone(),
            signing_certs: provider.certificates.clone(),
            single_sign_on_service: vec![Endpoint::new(Binding::Redirect, &provider.sso_url)],
            ..IdpMetadataConfig::default()
        };
        let theirs = raw::IdentityProvider::from_config(&theirs, EntitySetting::default())?;
        let form = vec![("SAMLResponse".to_owned(), base64_encode(xml.as_bytes()))];
        let (request, id) = (HttpRequest::post(form), request_id(state));
        ours.parse_login_response_with_request_id(&theirs, Binding::Post, &request, &id)
            .map(drop)
    }
}

fn decode(response: &str) -> Result<(String, Node), SignInError> {
    let xml = String::from_utf8(base64_decode(response).map_err(explain)?)
        .map_err(|_| Reason::InvalidResponse.because("the response is not UTF-8"))?;
    let xml = xml.without_bom().to_owned();
    let root = parse(&xml).map_err(explain)?;
    Ok((xml, root))
}

fn explain(error: SamlError) -> SignInError {
    use SamlError as Error;

    let reason = match &error {
        Error::SignatureMissing | Error::AssertionSignatureRequired => Reason::Unsigned,
        Error::CertificateMismatch => {
            let detail = "it is signed with an unknown certificate; import the metadata again";
            return Reason::BadSignature.because(detail);
        }
        Error::AlgorithmUnsupported => {
            let detail = "it must be signed with RSA, SHA-256 or stronger, and exclusive C14N";
            return Reason::BadSignature.because(detail);
        }
        Error::SignatureVerification { .. } | Error::Crypto(_) => Reason::BadSignature,
        Error::PotentialWrappingAttack
        | Error::SignedReferenceMismatch
        | Error::ReferenceResolution { .. } => Reason::Wrapped,
        Error::StatusNotSuccess { .. } => Reason::ProviderRefused,
        Error::IssuerMismatch { .. } => Reason::WrongIssuer,
        Error::AudienceMismatch { .. } => Reason::WrongAudience,
        Error::DestinationMismatch { .. } => Reason::WrongRecipient,
        Error::InResponseToMismatch { .. } => Reason::WrongRequest,
        Error::TimeWindowInvalid { .. } => Reason::Expired,
        Error::SubjectConfirmationInvalid { reason } => match reason {
            SubjectConfirmationReason::TimeWindowInvalid => Reason::Expired,
            SubjectConfirmationReason::RecipientMismatch => Reason::WrongRecipient,
            SubjectConfirmationReason::InResponseToMismatch => Reason::WrongRequest,
            _ => Reason::InvalidResponse,
        },
        _ => Reason::InvalidResponse,
    };
    reason.because(error)
}
