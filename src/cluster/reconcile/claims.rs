//! Keeps passes from patching one object at the same time. All but one of them would only meet a conflict.

use std::collections::HashSet;

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::controllers::{Action, Plan};

/// The uids of the objects that passes in flight will patch.
#[derive(Default)]
pub struct Claims {
    taken: Mutex<HashSet<Box<str>>>,
    released: Notify,
}

pub struct Claim<'a> {
    claims: &'a Claims,
    uids: HashSet<Box<str>>,
}

impl Claims {
    /// Plans again whenever a pass ends, until the plan needs nothing that is taken. By then it often needs less.
    pub async fn plan(&self, plan: impl Fn() -> Plan) -> (Plan, Claim<'_>) {
        loop {
            let (released, plan) = (self.released.notified(), plan());
            if let Some(claim) = self.try_claim(&plan) {
                return (plan, claim);
            }
            released.await;
        }
    }

    fn try_claim(&self, plan: &Plan) -> Option<Claim<'_>> {
        let uid = |action: &Action| if let Action::Patch(object, _) = action { Some(object.uid.clone()) } else { None };
        let (uids, mut taken) = (HashSet::from_iter(plan.actions.iter().filter_map(uid)), self.taken.lock());
        taken.is_disjoint(&uids).then(|| {
            taken.extend(uids.iter().cloned());
            Claim { claims: self, uids }
        })
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if !self.uids.is_empty() {
            self.claims.taken.lock().retain(|uid| !self.uids.contains(uid));
            self.claims.released.notify_waiters();
        }
    }
}
