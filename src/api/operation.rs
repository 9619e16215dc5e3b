//! RuntimeOperation, which has the same shape in both API groups.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::block::blocks;
use super::decode::{Undecodable, decode};
use super::{Api, Condition, Versions};

/// A command to run once in a pod.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operation {
    pub api: Api,
    pub metadata: ObjectMeta,
    pub spec: OperationSpec,
    pub status: OperationStatus,
}

impl Operation {
    pub const KIND: &str = "RuntimeOperation";
    pub const PLURAL: &str = "runtimeoperations";

    /// Reads an operation as the API server sends it.
    #[expect(clippy::result_large_err, reason = "no larger than the success")]
    pub fn decode(api: Api, json: &str) -> Result<Self, Undecodable<OperationStatus>> {
        let (metadata, spec, status) = decode(json)?;
        Ok(Self { api, metadata, spec, status })
    }
}

blocks! {
    /// The command, and where to run it.
    #[schemars(extend("required" = ["command", "podName"]))]
    pub struct OperationSpec {
        /// A running pod in the operation's own namespace.
        pub pod_name: String,
        /// The container to run in. Defaults to `app`.
        pub container_name: Option<String>,
        /// The program and its arguments. No shell is involved.
        pub command: Vec<String>,
    }

    /// How far the command has got.
    pub struct OperationStatus {
        /// `Started` turns true just before the command runs, and `Completed` gives its outcome.
        pub conditions: Vec<Condition>,
        /// Versions of what acted on this operation.
        pub versions: Option<Versions>,
        /// The generation that the operator acted on.
        pub observed_generation: Option<i64>,
    }
}
