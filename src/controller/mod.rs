//! The loop: events fill the cache, the cache says whom to wake, and each pass plans, acts and reports.
//!
//! Everything runs on one thread. The work is all waiting, one thread keeps the memory small, and a
//! plan sees a cache that cannot change under it.

mod act;
mod apis;
mod cache;
mod component_metrics;
mod component_state;
mod discover;
mod executions;
mod fights;
pub mod forecast;
mod health;
mod lifecycle;
mod locks;
mod memory;
mod operations;
mod operator;
mod outdated_crds;
mod pass;
pub mod rbac;
mod reconcile;
mod report;
mod scheduler;
mod settings;
mod startup;
mod unused_probes;
mod unused_stores;
mod view;
mod watches;

pub use lifecycle::{LEASE, run};
pub use operator::Options;
pub use outdated_crds::OutdatedCrd;
pub use settings::SETTINGS_ON_LEASE;
