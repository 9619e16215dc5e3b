//! Logs, metrics, and the HTTP server for them and for the probes.

pub mod logging;
mod metrics;
pub mod server;

pub use metrics::{Gauges, metrics};
