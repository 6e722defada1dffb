//! Asks the API server whether it would take a Pod.

use std::time::Duration;

use kube::api::{PostParams, Request};
use kube::{Api, Client};
use tokio::time::{Instant, sleep_until, timeout};

use super::pace::Pace;
use super::{Raw, api_of, cause, post_params};
use crate::knative::Kind;
use crate::rules::stock::Pod;

/// Twenty a second.
const SPACING: Duration = Duration::from_millis(50);
/// Inside the 10 s that the API server gives us.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct DryRun {
    client: Client,
    pace: Pace,
}

impl DryRun {
    pub fn new(client: Client) -> Self {
        Self { client, pace: Pace::new(SPACING) }
    }

    pub async fn create(&self, pod: Pod) -> Result<(), String> {
        sleep_until(self.pace.take_turn(Instant::now() + PATIENCE).ok_or("too many dry runs at once. Try again")?)
            .await;
        let pods: Api<Raw> = api_of(&self.client, Kind::Pod, &pod.namespace);
        // As text, since `Api::create` would hold two more copies of it.
        let params = PostParams { dry_run: true, ..post_params() };
        let request = Request::new(pods.resource_url()).create(&params, pod.json.into());
        let create = self.client.request_text(request.map_err(|error| error.to_string())?);
        let created =
            timeout(PATIENCE, create).await.map_err(|_| "the API server did not answer in time. Try again")?;
        created.map(drop).map_err(|error| cause(&error))
    }
}
