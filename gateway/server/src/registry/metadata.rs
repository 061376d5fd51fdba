//! Answering requests for metadata, from replies that clients share.

use std::sync::Arc;

use axum::{body::Body, response::Response};
use bytes::Bytes;
use gateway_model::{Decision, Finding, PackageName};
use gateway_protocols::{PackageView, Reply, Service, UpstreamError};
use gateway_upstream::{Dated, DecodeError, Memo, Workers, gunzip};
use http::header;
use uuid::Uuid;

use super::{Call, Denial, Search, Visit, rendered::Rendered};
use crate::{Problem, request_body};

/// The largest question that a client may post, such as an audit's list of packages.
const MAX_BODY_BYTES: usize = 16 << 20;

pub(super) struct Replies {
    memo: Memo<ReplyKey, Outcome>,
    workers: Workers,
}

#[derive(PartialEq, Eq, Hash)]
struct ReplyKey {
    table: u64,
    repository: Uuid,
    package: Option<Box<str>>,
    view: Box<str>,
}

#[derive(Clone)]
enum Outcome {
    Found(Arc<Rendered>),
    Absent,
    Reserved(Finding),
    Failed(UpstreamError),
}

impl Replies {
    pub fn new(capacity: u64, workers: Workers) -> Self {
        let weight = |outcome: &Outcome| match outcome {
            Outcome::Found(rendered) => rendered.weight(),
            _ => 0,
        };
        Self {
            memo: Memo::new(capacity, workers.clone(), weight),
            workers,
        }
    }

    /// `make` does all its reading through `visit`, whose lease then says how long the reply holds.
    async fn shared<F>(
        &self,
        visit: &Visit,
        (package, view): (Option<Box<str>>, Box<str>),
        make: impl FnOnce(Visit) -> F,
    ) -> Outcome
    where
        F: Future<Output = Outcome> + Send + 'static,
    {
        let key = ReplyKey {
            table: visit.table.serial,
            repository: visit.endpoint.id,
            package,
            view,
        };
        let dated = || {
            let (lease, outcome) = (Arc::clone(&visit.lease), make(visit.clone()));
            async move {
                match outcome.await {
                    failed @ Outcome::Failed(_) => {
                        Dated::lasting(std::time::Duration::ZERO, failed)
                    }
                    value => Dated {
                        value,
                        lifetime: lease.lifetime(),
                    },
                }
            }
        };
        self.memo.get(key, None, dated).await.value
    }
}

impl Call<'_> {
    pub(super) async fn package(
        &self,
        name: PackageName,
        view: Box<dyn PackageView>,
    ) -> Result<Response, Denial> {
        let key = (Some(name.as_str().into()), view.cache_key().into());
        let make = |visit| render(visit, name.clone(), view);
        match self
            .gateway
            .registries
            .replies
            .shared(&self.visit, key, make)
            .await
        {
            Outcome::Reserved(finding) if !self.is_probe_for_our_name() => {
                let denial = self.blocked(&name, None, &finding);
                self.record(&name, None, &Decision::blocked(finding), denial.status());
                Err(denial)
            }
            outcome => self.respond(outcome, &format!("such metadata of {name}")),
        }
    }

    pub(super) async fn service(
        &self,
        service: Box<dyn Service>,
        body: Body,
    ) -> Result<Response, Denial> {
        let body = if service.takes_body() {
            self.read(body).await?
        } else {
            Bytes::new()
        };
        let key = service
            .cache_key()
            .filter(|_| !service.takes_body())
            .map(Box::from);
        let make = |visit: Visit| async move { service.answer(&visit, body).await.into() };
        let replies = &self.gateway.registries.replies;
        let outcome = match key {
            Some(key) => replies.shared(&self.visit, (None, key), make).await,
            None => replies.workers.run(make(self.visit.clone())).await,
        };
        self.respond(outcome, "such document")
    }

    fn respond(&self, outcome: Outcome, what: &str) -> Result<Response, Denial> {
        match outcome {
            Outcome::Found(rendered) => Ok(rendered.answer(self.request)),
            Outcome::Failed(error) => Err(error.into()),
            Outcome::Absent | Outcome::Reserved(_) => {
                let key = &self.visit.endpoint.key;
                Err(Problem::not_found(format!("Repository {key} has no {what}.")).into())
            }
        }
    }

    async fn read(&self, body: Body) -> Result<Bytes, Problem> {
        let sent = request_body::read(body, MAX_BODY_BYTES).await?;
        match self
            .request
            .headers
            .get(header::CONTENT_ENCODING)
            .map(http::HeaderValue::as_bytes)
        {
            None | Some(b"identity") => Ok(sent),
            Some(coding) if coding.eq_ignore_ascii_case(b"gzip") => {
                let plain = async move { gunzip(&sent, MAX_BODY_BYTES as u64) };
                self.gateway
                    .registries
                    .replies
                    .workers
                    .run(plain)
                    .await
                    .map_err(|error| match error {
                        DecodeError::TooLarge(_) => request_body::too_large(MAX_BODY_BYTES),
                        DecodeError::Corrupt(_) => Problem::invalid("body", error),
                    })
            }
            Some(_) => Err(Problem::invalid(
                "Content-Encoding",
                "must be gzip, or absent",
            )),
        }
    }
}

async fn render(visit: Visit, name: PackageName, view: Box<dyn PackageView>) -> Outcome {
    let reservation = match visit.search(&name).await {
        Ok(Search::Found(holders)) => {
            return view
                .render(&visit.catalogue_of(&name, &holders).await)
                .await
                .into();
        }
        Ok(Search::Absent) => None,
        Ok(Search::Reserved(finding)) => Some(finding),
        Err(error) => return Outcome::Failed(error),
    };
    let upstreams: Vec<_> = visit
        .askable(&name)
        .iter()
        .map(|it| visit.upstream(it))
        .collect();
    match (view.render_unlisted(&upstreams).await, reservation) {
        (Ok(None), Some(finding)) => Outcome::Reserved(finding),
        (reply, _) => reply.into(),
    }
}

impl From<Result<Option<Reply>, UpstreamError>> for Outcome {
    fn from(reply: Result<Option<Reply>, UpstreamError>) -> Self {
        match reply {
            Ok(Some(reply)) => Self::Found(Arc::new(Rendered::new(reply))),
            Ok(None) => Self::Absent,
            Err(error) => Self::Failed(error),
        }
    }
}
