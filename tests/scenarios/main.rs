//! Scenarios on a real API server. They are one binary because linking is slow, and so that they can
//! share a control plane. `tests/support/mod.rs` explains the harness.

#[path = "../support/mod.rs"]
mod support;

mod added_fields;
mod approval_policy;
mod chaos;
mod children;
mod component;
mod crds;
mod diagnose;
mod discovery;
mod faults;
mod fleet;
mod gate;
mod gitops;
mod harness;
mod helm;
mod leader;
mod legacy_bindings;
mod load;
mod manual;
mod monitoring;
mod observability;
mod operations;
mod order;
mod own_files;
mod packaging;
mod publishing;
mod real_pods;
mod render;
mod rollouts;
mod samples;
mod startup;
mod takeover;
mod trust;
mod upgrade;
