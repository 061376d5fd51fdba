//! The route table. A route can be added only together with who may call it, and that one
//! declaration drives both the guard in front of the handler and the OpenAPI document.

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::Response,
    routing::MethodRouter,
};
use http::{HeaderValue, Method, StatusCode, Uri, header};
use utoipa::{
    OpenApi as _,
    openapi::{
        self, Content, OpenApi, PathItem, Ref, RefOr,
        path::{Operation, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_axum::router::UtoipaMethodRouter;

use super::{
    conditional::{self, Resource},
    session_cookie::SentCookie,
};
use crate::{
    Gateway, Problem,
    auth::{self, Access, Topics, scope_for},
    problem::ProblemBody,
    request_body,
};

const SECURITY_SCHEME: &str = "token";

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Package Gateway",
        description = "Sign in with `POST /api/auth/login`, then choose Authorize and paste the \
                       `token` of the answer."
    ),
    components(schemas(ProblemBody))
)]
struct BaseDocument;

#[must_use]
pub struct Routes {
    routes: Vec<Route>,
    document: OpenApi,
}

struct Route {
    path: String,
    handlers: MethodRouter<Arc<Gateway>>,
    admission: Admission,
}

/// What the guard checks before a handler sees the request.
struct Admission {
    access: Access,
    /// What an API token needs, if one may call the route.
    scope: Option<String>,
    /// The documented query parameters, for a route that refuses all others.
    query_parameters: Option<Vec<String>>,
}

impl Default for Routes {
    fn default() -> Self {
        Self::new()
    }
}

impl Routes {
    pub fn new() -> Self {
        let mut document = BaseDocument::openapi();
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        let components = document.components.get_or_insert_default();
        components.add_security_scheme(SECURITY_SCHEME, bearer);
        Self {
            routes: Vec::new(),
            document,
        }
    }

    /// Adds the handlers of one path, as given by [`utoipa_axum::routes!`].
    pub fn route(mut self, access: Access, route: UtoipaMethodRouter<Arc<Gateway>>) -> Self {
        let (schemas, mut paths, handlers) = route;
        assert_eq!(paths.paths.len(), 1, "give each path a call of its own");
        for (path, item) in &mut paths.paths {
            let scope = scope_for(access, path);
            let mut query_parameters = Vec::new();
            for operation in operations(item) {
                query_parameters.extend(query_parameters_of(operation));
                describe_access(operation, access, scope.as_deref());
            }
            let admission = Admission {
                access,
                scope,
                query_parameters: path.starts_with("/api/").then_some(query_parameters),
            };
            self.routes.push(Route {
                path: path.clone(),
                handlers: handlers.clone(),
                admission,
            });
        }
        self.document.paths.merge(paths);
        let components = self.document.components.get_or_insert_default();
        components.schemas.extend(schemas);
        self
    }

    /// Lets the route just added take undocumented query parameters, as others may send it some.
    pub fn taking_any_query(mut self) -> Self {
        if let Some(route) = self.routes.last_mut() {
            route.admission.query_parameters = None;
        }
        self
    }

    /// Adds something that is served but is no part of the documented API, such as a page.
    pub fn page(
        mut self,
        access: Access,
        path: &str,
        handlers: MethodRouter<Arc<Gateway>>,
    ) -> Self {
        self.routes.push(Route {
            path: path.to_owned(),
            handlers,
            admission: Admission {
                access,
                scope: None,
                query_parameters: None,
            },
        });
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.routes.extend(other.routes);
        self.document.merge(other.document);
        self
    }

    pub(super) fn into_document(mut self) -> OpenApi {
        conditional::describe(&mut self.document.paths);
        self.document
    }

    pub(super) fn into_router(self, gateway: &Arc<Gateway>) -> Router {
        let scopes = self.routes.iter();
        let topics = Topics::of(scopes.filter_map(|it| it.admission.scope.as_deref()));
        let guarded = self
            .routes
            .into_iter()
            .fold(Router::new(), |router, route| {
                let mut handlers = route.handlers;
                if let Some(resource) = Resource::at(&route.path, &self.document.paths) {
                    let state = (Arc::clone(gateway), resource);
                    let layer = middleware::from_fn_with_state(state, conditional::apply);
                    handlers = handlers.route_layer(layer);
                }
                let state = (Arc::clone(gateway), Arc::new(route.admission));
                let guard = middleware::from_fn_with_state(state, guard);
                router.route(&route.path, handlers.route_layer(guard))
            });
        guarded
            .method_not_allowed_fallback(refuse_method)
            .fallback(refuse_path)
            .layer(Extension(Arc::new(topics)))
            .layer(middleware::map_request(linger))
            .layer(middleware::map_response(add_safety_headers))
            .with_state(Arc::clone(gateway))
    }
}

fn operations(item: &mut PathItem) -> impl Iterator<Item = &mut Operation> {
    [
        &mut item.get,
        &mut item.post,
        &mut item.put,
        &mut item.patch,
        &mut item.delete,
    ]
    .into_iter()
    .flatten()
}

fn query_parameters_of(operation: &Operation) -> impl Iterator<Item = String> {
    let parameters = operation.parameters.iter().flatten();
    parameters.filter_map(|parameter| match parameter {
        RefOr::T(it) if it.parameter_in == ParameterIn::Query => Some(it.name.clone()),
        _ => None,
    })
}

fn describe_access(operation: &mut Operation, access: Access, scope: Option<&str>) {
    let mut problem = openapi::Response::new("An error; `code` says which.");
    let (media_type, schema) = match access {
        Access::Scim => ("application/scim+json", None),
        _ => ("application/json", Some(Ref::from_schema_name("Problem"))),
    };
    let body = Content::new(schema);
    problem.content.insert(media_type.into(), body.into());
    let responses = &mut operation.responses.responses;
    responses.insert("default".into(), problem.into());
    if access == Access::Anyone {
        return;
    }
    operation.security = Some(vec![SecurityRequirement::new(SECURITY_SCHEME, [""; 0])]);
    let needs = format!("Needs {}.", access.requirement(scope));
    operation.description = Some(match operation.description.take() {
        Some(description) => format!("{description}\n\n{needs}"),
        None => needs,
    });
}

async fn guard(
    State((gateway, admission)): State<(Arc<Gateway>, Arc<Admission>)>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if admission.access == Access::ServiceAccount
        && let Some(workload) =
            auth::admit_workload(&gateway.store, &gateway.workloads, request.headers()).await?
    {
        request.extensions_mut().insert(Arc::new(workload));
    } else if admission.access != Access::Anyone {
        let principal = match SentCookie::find(&gateway, request.headers()) {
            Some(cookie) => cookie.authorize(request.method(), admission.access)?,
            None => {
                gateway
                    .auth
                    .authorize(
                        request.headers(),
                        admission.access,
                        admission.scope.as_deref(),
                    )
                    .await?
            }
        };
        request.extensions_mut().insert(principal);
    }
    if let (Some(known), Some(query)) = (&admission.query_parameters, request.uri().query()) {
        refuse_unknown_parameters(query, known)?;
    }
    Ok(next.run(request).await)
}

/// Otherwise a misspelt filter would be ignored, and the answer would look filtered.
fn refuse_unknown_parameters(query: &str, known: &[String]) -> Result<(), Problem> {
    let unknown = url::form_urlencoded::parse(query.as_bytes())
        .find(|(name, _)| !known.iter().any(|known| known == name));
    let Some((name, _)) = unknown else {
        return Ok(());
    };
    let reason = match known {
        [] => "this endpoint takes no query parameters".to_owned(),
        known => format!("unknown query parameter; use {}", known.join(", ")),
    };
    Err(Problem::invalid(name, reason))
}

async fn refuse_method(method: Method, uri: Uri) -> Problem {
    let message = format!("{} does not take {method}.", uri.path());
    Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "method_not_allowed",
        message,
    )
}

async fn refuse_path(State(gateway): State<Arc<Gateway>>, uri: Uri) -> Problem {
    let (path, base) = (uri.path(), &gateway.public_url);
    Problem::not_found(format!(
        "Nothing is served at {path}. The API reference is at {base}api/docs."
    ))
}

async fn linger(request: Request) -> Request {
    request.map(request_body::lingering)
}

async fn add_safety_headers(mut response: Response) -> Response {
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        let entry = response.headers_mut().entry(name);
        entry.or_insert(HeaderValue::from_static(value));
    }
    response
}
