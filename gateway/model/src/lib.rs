//! Names, versions, policies, advisories and the decision itself.
