use std::{pin::pin, sync::Arc};

use futures::StreamExt;
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject},
    runtime::{
        WatchStreamExt,
        reflector::{ObjectRef, Store, store::Writer},
        watcher::{self, Event, watcher},
    },
};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::{Object, is_deleted};
use crate::telemetry::Metrics;

/// Which objects to cache, and which of their changes wake the stages.
pub struct Watch {
    pub resource: ApiResource,
    config: watcher::Config,
    specs_only: bool,
}

impl Watch {
    pub fn new(resource: ApiResource) -> Self {
        Self {
            resource,
            config: watcher::Config::default(),
            specs_only: false,
        }
    }

    pub fn fields(mut self, selector: &str) -> Self {
        self.config = self.config.fields(selector);
        self
    }

    /// Ignores changes to the status alone, such as the operator's own writes.
    pub fn specs_only(mut self) -> Self {
        self.specs_only = true;
        self
    }
}

/// The objects of one kind, kept current until this is dropped. A new list replaces the old one
/// only once it is complete.
pub struct Reflector {
    resource: ApiResource,
    store: Store<DynamicObject>,
    is_listed: watch::Receiver<bool>,
    _task: AbortOnDropHandle<()>,
}

impl Reflector {
    pub(super) fn start(
        api: Api<DynamicObject>,
        watch: Watch,
        changes: &watch::Sender<()>,
        metrics: &Arc<Metrics>,
    ) -> Self {
        let Watch {
            resource,
            config,
            specs_only,
        } = watch;
        let mut writer = Writer::new(resource.clone());
        let (listed, is_listed) = watch::channel(false);
        let errors = metrics.watch_errors.with_label_values(&[&resource.kind]);
        let (store, kind, changes) = (writer.as_reader(), resource.clone(), changes.clone());
        let follow = async move {
            let mut events = pin!(watcher(api, config).default_backoff());
            while let Some(event) = events.next().await {
                let event = match event {
                    Ok(event) if specs_only => {
                        event.modify(|object| object.metadata.managed_fields = None)
                    }
                    Ok(event) => event,
                    Err(error) => {
                        errors.inc();
                        tracing::warn!(kind = kind.kind, %error, "could not watch");
                        continue;
                    }
                };
                let has_changed = match &event {
                    Event::Init | Event::InitApply(_) => false,
                    Event::Apply(new) if specs_only => (writer.as_reader())
                        .get(&ObjectRef::from_obj_with(new, kind.clone()))
                        .is_none_or(|old| differs_in_spec(&old, new)),
                    Event::Apply(_) | Event::Delete(_) | Event::InitDone => true,
                };
                writer.apply_watcher_event(&event);
                if matches!(event, Event::InitDone) {
                    listed.send_replace(true);
                }
                if has_changed {
                    changes.send_replace(());
                }
            }
        };
        Self {
            resource,
            store,
            is_listed,
            _task: AbortOnDropHandle::new(tokio::spawn(follow)),
        }
    }

    pub async fn listed(&self) {
        if self
            .is_listed
            .clone()
            .wait_for(|listed| *listed)
            .await
            .is_err()
        {
            std::future::pending::<()>().await;
        }
    }

    pub fn all(&self) -> Vec<Object> {
        self.store.state()
    }

    pub fn get(&self, namespace: Option<&str>, name: &str) -> Option<Object> {
        let mut reference = ObjectRef::new_with(name, self.resource.clone());
        reference.namespace = namespace.map(str::to_owned);
        self.store.get(&reference)
    }
}

fn differs_in_spec(old: &DynamicObject, new: &DynamicObject) -> bool {
    old.metadata.uid != new.metadata.uid
        || old.metadata.generation != new.metadata.generation
        || old.labels() != new.labels()
        || is_deleted(old) != is_deleted(new)
}
