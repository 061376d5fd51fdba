//! Checks what identity providers assert: OIDC, SAML and workload tokens.
