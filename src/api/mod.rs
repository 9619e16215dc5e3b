//! The custom resources. Both component APIs convert into one [`Component`].

mod block;
mod certificate;
mod component;
mod connections;
mod crd;
mod decode;
mod dns;
mod duration;
mod legacy;
mod limits;
mod monitoring;
mod network;
mod operation;
mod pod;
mod position;
mod problem;
mod quantity;
pub mod runtime;
mod spec;
mod status;
#[cfg(test)]
mod tests;
mod validate;
mod workload;

pub use block::given;
pub use certificate::*;
pub use component::{Api, Component};
pub use connections::*;
pub use crd::{Fields, component_schema, crds, operation_schema};
pub use decode::Undecodable;
pub use dns::is_lower_case_dns_name;
pub use duration::parse_duration;
pub use legacy::{Consumed, Legacy, OPENAPI, Provides, provided_secret};
pub use limits::check_limits;
pub use monitoring::*;
pub use network::*;
pub use operation::*;
pub use pod::*;
pub use problem::Problem;
pub use quantity::{is_positive_quantity, quantities_are_equal};
pub use runtime::Runtime;
pub use spec::Spec;
pub use status::*;
pub use validate::Entrance;
pub use workload::*;
