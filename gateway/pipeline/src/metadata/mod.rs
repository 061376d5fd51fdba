//! Answering requests for metadata, from replies that clients share.
//!
//! Where teams' rules or rights bear on a package, it is judged once for each audience, and only
//! a fingerprint of the result is kept. The reply is kept under that fingerprint. So any number of
//! teams that see the same versions share one copy, which is rendered once.

mod key;
mod outcome;
mod package;
mod rendered;
mod repository;
mod steered;

use std::sync::Arc;

use bytes::Bytes;
use gateway_model::{Decision, Finding, Guard, PackageName};
use gateway_protocols::{PackageView, Service, UpstreamError};
use gateway_upstream::{Memo, Workers};
use http::{Response, request::Parts};

use self::{
    key::ReplyKey,
    outcome::{Outcome, Remembered},
    repository::ServiceView,
};
use crate::{
    context::Context,
    denial::Denial,
    message::{Body, Request},
    record,
};

/// A reply depends on its key, and on all that was read and decided to make it.
pub(crate) struct Replies(Memo<ReplyKey, Remembered>);

/// A request whose answer is made from its body, such as an audit. That answer is not shared.
pub struct Question {
    context: Context,
    service: Box<dyn Service>,
}

impl Replies {
    pub fn new(capacity: u64, workers: Workers) -> Self {
        Self(Memo::new(capacity, workers))
    }

    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    pub async fn package(
        &self,
        context: &Context,
        request: &Request<'_>,
        name: PackageName,
        view: Box<dyn PackageView>,
    ) -> Result<Response<Body>, Denial> {
        let endpoint = &context.endpoint;
        let is_hidden = |finding: &Finding| {
            finding.guard == Guard::Namespace && endpoint.hides_reservations(name.ecosystem())
        };
        match self.package_outcome(context, &name, view.into()).await? {
            Outcome::Found(rendered) => Ok(rendered.answer(request.head)),
            Outcome::Refused(finding) if !is_hidden(&finding) => {
                Err(refuse_name(context, request, &name, finding))
            }
            Outcome::Refused(_) | Outcome::Absent => {
                Err(endpoint.not_found(format!("such metadata of {name}")))
            }
        }
    }

    pub async fn service(
        &self,
        context: &Context,
        request: &Parts,
        service: Box<dyn Service>,
    ) -> Result<Response<Body>, Denial> {
        let Some(key) = (service.cache_key()).map(|it| ReplyKey::of_service(context, &it)) else {
            let question = Question::new(context.clone(), service);
            return question.answer(request, Bytes::new()).await;
        };
        let service = Arc::from(service);
        let make = move |context| render_service(context, Arc::clone(&service), Bytes::new());
        respond(context, request, self.shared(context, key, make).await?)
    }

    async fn package_outcome(
        &self,
        context: &Context,
        name: &PackageName,
        view: Arc<dyn PackageView>,
    ) -> Result<Outcome, UpstreamError> {
        let view_key = view.cache_key();
        let render = |expected| {
            let (name, view) = (name.clone(), Arc::clone(&view));
            move |context| package::render(context, name.clone(), Arc::clone(&view), expected)
        };
        if key::differs_by_caller(context, name) {
            let (key, owned) = (ReplyKey::of_package(context, name, None), name.clone());
            let judge = move |context| package::judge(context, owned.clone());
            if let Some(own) = self.shared(context, key, judge).await?.fingerprint {
                let key = ReplyKey::of_catalogue(context, name, &view_key, own);
                let shared = self.shared(context, key, render(Some(own))).await?;
                if shared.fingerprint == Some(own) {
                    return Ok(shared.outcome);
                }
            }
        }
        let key = ReplyKey::of_package(context, name, Some(&view_key));
        Ok(self.shared(context, key, render(None)).await?.outcome)
    }

    async fn shared<F>(
        &self,
        context: &Context,
        key: ReplyKey,
        make: impl Fn(Context) -> F + Clone + Send + Sync + 'static,
    ) -> Result<Remembered, UpstreamError>
    where
        F: Future<Output = Result<Remembered, UpstreamError>> + Send + 'static,
    {
        let (remotes, owned) = (&context.endpoint.remotes, context.clone());
        let make = move |reader| make(owned.with_reader(reader));
        context.reader.memoized(&self.0, key, remotes, make).await
    }
}

impl Question {
    pub(crate) fn new(context: Context, service: Box<dyn Service>) -> Self {
        Self { context, service }
    }

    /// `body` is already decompressed.
    pub async fn answer(self, request: &Parts, body: Bytes) -> Result<Response<Body>, Denial> {
        let Self { context, service } = self;
        let render = render_service(context.clone(), service.into(), body);
        let answer = context.services.upstreams.workers().run(render).await?;
        respond(&context, request, answer)
    }
}

/// Records the refusal of a package as a whole: it is reserved, or the caller may not read it.
pub(crate) fn refuse_name(
    context: &Context,
    request: &Request<'_>,
    name: &PackageName,
    finding: Finding,
) -> Denial {
    let denial = Denial::Blocked(context.explain(name, None, &finding));
    let (decision, status) = (Decision::blocked(finding), denial.status());
    let (repository, name) = (&context.endpoint.key, name.as_str().into());
    let entry = record::of_package(request, repository, name, &decision, status);
    context.services.ledger.record(entry);
    denial
}

async fn render_service(
    context: Context,
    service: Arc<dyn Service>,
    body: Bytes,
) -> Result<Remembered, UpstreamError> {
    let is_shared = service.cache_key().is_some();
    let repository = ServiceView {
        address: context.address(),
        context,
        is_shared,
    };
    let reply = service.answer(&repository, body).await?;
    Ok(Outcome::of(&repository.context.services.settings, reply)?.into())
}

fn respond(
    context: &Context,
    request: &Parts,
    answer: Remembered,
) -> Result<Response<Body>, Denial> {
    match answer.outcome {
        Outcome::Found(rendered) => Ok(rendered.answer(request)),
        Outcome::Absent | Outcome::Refused(_) => {
            Err(context.endpoint.not_found("such document".to_owned()))
        }
    }
}
