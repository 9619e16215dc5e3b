//! The Deployment, StatefulSet, CronJob or Knative Service that runs the pods, and when those restart.

mod cause;
mod decision;
mod emit;
mod former;
mod gather;
mod inherit;
mod object;
mod pacing;
mod pull_secrets;
mod revision;
mod salt;
mod storage;
mod version;

pub use decision::Decision;

use super::{certificate::Tls, children::service_account::AccountState, draft::Draft, trust, world::Step};

pub fn plan(draft: &mut Draft, trust: &trust::Facts, tls: &Tls, account: AccountState) -> Step<Decision> {
    let facts = gather::gather(draft, trust, tls, account)?;
    let outcome = decision::decide(&facts);
    emit::emit(draft, trust, tls, &facts, &outcome)?;
    draft.attempt(|draft| former::renew(draft, trust, tls, &outcome))?;
    Ok(outcome.decision)
}
