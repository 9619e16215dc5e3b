//! The children around the workload, with one file or folder for each kind.

pub mod autoscaler;
pub mod binding;
pub mod disruption_budget;
pub mod exposure;
pub mod ineffective;
pub mod ingress_controller;
pub mod interruptions;
pub mod legacy_bindings;
pub mod monitor;
pub mod network_policy;
pub mod ports;
pub mod servers_transport;
pub mod service;
pub mod service_account;
pub mod verification;
