//! `ETag` and `If-Match`, for everything that can be edited.
//!
//! The route table adds this to each path that has both `GET` and `PUT`, and to the paths below it.
//! A handler needs nothing but to write through a `Change`.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use gateway_store::{Editable, EventType, Precondition};
use http::{HeaderMap, HeaderValue, Method, header};
use utoipa::{
    PartialSchema,
    openapi::{
        self, Paths, Required,
        path::{ParameterBuilder, ParameterIn},
    },
};

use crate::{Gateway, Problem};

const POLICY_ORDER: &[EventType] = &[
    EventType::PoliciesReordered,
    EventType::PolicyCreated,
    EventType::PolicyUpdated,
    EventType::PolicyDeleted,
];

/// The paths whose content is changed by audit entries that do not carry its id.
const CHANGED_BY: [(&str, &[EventType]); 5] = [
    ("/api/admin/policies", POLICY_ORDER),
    ("/api/admin/policies/reorder", POLICY_ORDER),
    ("/api/admin/policies/{id}", &[EventType::PoliciesReordered]),
    (
        "/api/admin/signin-settings",
        &[EventType::SignInSettingsChanged],
    ),
    (
        "/api/artifact-cache/settings",
        &[EventType::ArtifactCacheSettingsChanged],
    ),
];

/// What the requests of one route are about.
#[derive(Debug, Clone, Copy)]
pub struct Resource {
    /// Which segment of the path is the record's id.
    id_segment: Option<usize>,
    events: &'static [EventType],
    /// False for a path below the record's own, which may show something else.
    has_etag: bool,
}

impl Resource {
    pub fn at(path: &str, paths: &Paths) -> Option<Self> {
        let id_segment = path.split('/').position(|segment| segment == "{id}");
        let own_path = path.split_inclusive("{id}").next()?;
        let listed = CHANGED_BY.iter().find(|(it, _)| *it == own_path);
        let item = paths.paths.get(own_path)?;
        // SCIM has its own protocol for versions, which its discovery document declines.
        let is_record = id_segment.is_some()
            && item.get.is_some()
            && item.put.is_some()
            && !path.starts_with("/api/scim/");
        (is_record || listed.is_some()).then(|| Self {
            id_segment,
            events: listed.map(|(_, events)| *events).unwrap_or_default(),
            has_etag: own_path == path,
        })
    }

    fn subject(&self, path: &str) -> Editable {
        let id = (self.id_segment).and_then(|index| path.split('/').nth(index)?.parse().ok());
        let events = self.events;
        Editable { id, events }
    }
}

pub async fn apply(
    State((gateway, resource)): State<(Arc<Gateway>, Resource)>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let subject = resource.subject(request.uri().path());
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let expected = expected_versions(request.headers())?;
        let work = next.run(request);
        return Ok(match expected {
            Some(versions) => Precondition { subject, versions }.enforce(work).await,
            None => work.await,
        });
    }
    if !resource.has_etag {
        return Ok(next.run(request).await);
    }
    let version = gateway.store.version_of(subject).await?;
    let mut response = next.run(request).await;
    if response.status().is_success() {
        let etag = HeaderValue::try_from(format!("\"{version}\"")).map_err(Problem::internal)?;
        response.headers_mut().insert(header::ETAG, etag);
    }
    Ok(response)
}

/// `None` if any version will do. A tag that is not ours matches none.
fn expected_versions(headers: &HeaderMap) -> Result<Option<Vec<i64>>, Problem> {
    let malformed = || {
        let reason = r#"must be the ETag of an earlier answer, with its quotes, such as "42""#;
        Problem::invalid("If-Match", reason)
    };
    let mut versions: Option<Vec<i64>> = None;
    for value in headers.get_all(header::IF_MATCH) {
        let tags = value.to_str().map_err(|_| malformed())?.split(',');
        for tag in tags.map(str::trim) {
            if tag == "*" {
                return Ok(None);
            }
            // A proxy that compresses an answer marks its tag as weak. It is still our version.
            let quoted = tag.strip_prefix("W/").unwrap_or(tag);
            let text = quoted.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
            let version = text.ok_or_else(malformed)?.parse::<i64>().ok();
            versions.get_or_insert_default().extend(version);
        }
    }
    Ok(versions)
}

/// Adds `If-Match` to the OpenAPI operations that replace or delete a record.
pub fn describe(paths: &mut Paths) {
    let conditional: Vec<_> = (paths.paths.keys())
        .filter(|path| Resource::at(path, paths).is_some_and(|it| it.has_etag))
        .cloned()
        .collect();
    let parameter = ParameterBuilder::new()
        .name("If-Match")
        .parameter_in(ParameterIn::Header)
        .required(Required::False)
        .description(Some(
            "The `ETag` that came with the record. If it has changed since, the answer is 412.",
        ))
        .schema(Some(String::schema()))
        .build();
    let items = paths.paths.iter_mut();
    for (_, item) in items.filter(|(path, _)| conditional.contains(path)) {
        for operation in [&mut item.put, &mut item.delete].into_iter().flatten() {
            let parameters = operation.parameters.get_or_insert_default();
            parameters.push(openapi::RefOr::T(parameter.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expected(values: &[&'static str]) -> Result<Option<Vec<i64>>, Problem> {
        let header = |value: &&'static str| (header::IF_MATCH, HeaderValue::from_static(value));
        expected_versions(&values.iter().map(header).collect())
    }

    #[test]
    fn if_match_is_a_list_of_tags() {
        assert_eq!(expected(&[]).unwrap(), None);
        assert_eq!(expected(&["*"]).unwrap(), None);
        let several = expected(&[r#""1", W/"2""#, r#""3""#]);
        assert_eq!(several.unwrap(), Some(vec![1, 2, 3]));
    }

    #[test]
    fn a_tag_that_cannot_match_never_passes_for_none() {
        assert_eq!(expected(&[r#""other""#]).unwrap(), Some(Vec::new()));
        for malformed in ["", "7", r#""7"#, r#"""#] {
            assert!(expected(&[malformed]).is_err(), "{malformed}");
        }
    }
}
