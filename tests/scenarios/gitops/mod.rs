//! What deployment tools make of a component's status.

mod argo_cd;
mod argo_cd_servers;
mod argo_cd_sync;
mod helm_3;
mod helm_wait;

use crate::support::*;

fn missing_issuer() -> Value {
    json!({"service": {"certificate": {"issuerRef": {"name": "absent"}}}})
}

fn too_short_a_duration() -> Value {
    json!({"service": {"certificate": {"duration": "10m"}}})
}
