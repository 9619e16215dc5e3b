//! Every decision, as a pure function of a component and of what is known about the cluster.
//! No client, no clock and no side effect.

mod app;
mod autoscaler;
mod binding;
mod child;
mod copy_on_write;
mod disruption_budget;
mod draft;
mod edition;
mod exposure;
mod failure;
mod image;
mod ineffective;
mod key;
mod kind;
mod legacy_bindings;
mod member;
mod metadata;
mod monitor;
mod names;
mod network_policy;
mod observed;
pub mod operation;
mod origin;
mod outcome;
mod ownership;
mod passed_over;
mod pod;
mod ports;
mod preview;
mod reason;
mod removal;
mod roots;
mod round;
mod running;
mod service;
mod service_account;
mod settings;
pub mod status;
mod steps;
#[cfg(test)]
mod tests;
mod tls;
mod turn;
mod verification;
mod workload;
mod world;

pub use failure::{Failure, suspects};
pub use key::Key;
pub use kind::{Kind, Role};
pub use names::INSTANCE as INSTANCE_LABEL;
pub use observed::{
    Bundle, Census, ConfigMap, Facts, Live, Owner, Pod, Progress, Provenance, Question, Record, Stage, Strategy,
    Symptom, Tally, Topic, Topics,
};
pub use origin::Probe;
pub use outcome::{Expiries, Plan, Reissue, SlotRequest, Write};
#[cfg(test)]
use preview::preview;
pub use preview::{Peers, Preview, PreviewOptions, preview_among};
pub use reason::{Notice, Reason, Severity};
pub use round::{Action, Effect, Round};
pub use settings::{Settings, SettingsReader};
pub use steps::{follows_go_operator, plan, workload_kind};
pub use workload::{RATE_LIMIT_WARNING, has_rolled_out};
pub use world::{Need, PodQuery, Query, Serving, Step, Visitor, World};
