//! Every decision, as a pure function of a component and of what is known about the cluster.
//! No client, no clock and no side effect.
//!
//! Start at [`steps::plan`]. [`policy`] has the six rules and what overrides what, and `rollout/decision.rs` picks the
//! pod template.

mod app;
mod certificate;
mod children;
mod draft;
mod edition;
mod key;
mod kind;
mod links;
pub mod names;
mod observed;
pub mod operation;
mod outcome;
mod pod;
mod policy;
mod readiness;
mod reason;
mod rollout;
mod round;
mod settings;
pub mod status;
mod steps;
#[cfg(test)]
mod tests;
mod trust;
mod world;

pub use app::{App, given};
pub use key::Key;
pub use kind::{Kind, Role};
pub use links::Links;
pub use names::INSTANCE as INSTANCE_LABEL;
pub use observed::{
    Bundle, CONTROLLER_LAG, Census, ConfigMap, Facts, Live, Member, Owner, Pod, Progress, Provenance, PublicStore,
    Question, Record, RootFiles, Signing, Stage, Strategy, Symptom, Tally, Topic, Topics,
};
pub use outcome::{Discard, Expiries, Plan, Reissue, SlotRequest, Write};
pub use readiness::{
    failure::{Failure, suspects},
    has_rolled_out,
};
pub use reason::{Notice, Reason, Severity};
pub use round::{Action, Effect, Round};
pub use settings::{Complaint, Reading, Settings, SettingsReader};
pub use steps::{follows_go_operator, plan, workload_kind};
pub use trust::{foreseen_flaws, origin::Probe};
pub use world::{Need, PodQuery, Query, Serving, Step, Visitor, World};
