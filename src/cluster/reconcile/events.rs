//! Warning Events. Losing one fails nothing.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::ObjectReference;
use kube::Client;
use kube::runtime::events::{Event, EventType, Recorder, Reporter};
use parking_lot::Mutex;

use crate::cluster::cause;
use crate::controllers::Reference;
use crate::knative::keys::US;

/// The API server's limit.
const MAX_NOTE: usize = 1024;
const MAX_RECORDERS: usize = 256;

pub struct Events {
    client: Client,
    reporter: Reporter,
    /// One for each note, since a `Recorder` counts any Event of the same reason as a repeat, and drops its note.
    recorders: Mutex<HashMap<String, Recorder>>,
}

impl Events {
    pub fn new(client: Client, host: String) -> Self {
        Self { client, reporter: Reporter { controller: US.into(), instance: Some(host) }, recorders: Mutex::default() }
    }

    pub async fn warn(&self, about: &Reference, reason: &str, note: &str) {
        let [api_version, kind, namespace, name, uid] =
            [about.kind.api_version(), about.kind.name(), &about.namespace, &about.name, &about.uid]
                .map(|text| Some(text.into()));
        let regarding = ObjectReference { api_version, kind, namespace, name, uid, ..ObjectReference::default() };
        let note = &note[..note.floor_char_boundary(MAX_NOTE)];
        let event = Event {
            type_: EventType::Warning,
            reason: reason.into(),
            note: Some(note.into()),
            action: "Reconcile".into(),
            secondary: None,
        };
        if let Err(error) = self.recorder_of(note).publish(&event, &regarding).await {
            let (namespace, name) = (&*about.namespace, &*about.name);
            tracing::warn!(kind = about.kind.name(), namespace, name, cause = cause(&error), "lost an Event");
        }
    }

    fn recorder_of(&self, note: &str) -> Recorder {
        let mut recorders = self.recorders.lock();
        if recorders.len() >= MAX_RECORDERS {
            recorders.clear();
        }
        recorders
            .entry(note.into())
            .or_insert_with(|| Recorder::new(self.client.clone(), self.reporter.clone()))
            .clone()
    }
}
