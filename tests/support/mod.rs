//! The test cluster that the scenarios, the demo and the benchmark share: real etcd and kube-apiserver
//! processes, a stand-in for cert-manager, and the operator's own binary.
//!
//! ```ignore
//! use crate::support::*;
//!
//! #[tokio::test]
//! async fn a_component_gets_a_deployment() {
//!     let ns = Cluster::shared().await.namespace("example").await;
//!     let operator = ns.operator().start().await;
//!     ns.apply(component("app", json!({"replicas": 2}))).await;
//!     assert_eq!(ns.wait_for(DEPLOYMENT, "app").await["spec"]["replicas"], 2);
//!     ns.roll_out(DEPLOYMENT, "app").await;
//!     ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
//!     operator.settle().await;
//!     operator.stays_silent(secs(2)).await;
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Get a cluster | [`Cluster::shared`]; [`Cluster::shared_stand_in`] for the stand-in's switches; [`Cluster::private`] to change CRDs or restart the server |
//! | Read and write objects | [`Api`], which a [`Namespace`] and a [`Cluster`] both dereference to. Objects are JSON values; [`kinds`] names their kinds |
//! | Wait | [`Api::wait_until`] and its neighbours, [`eventually`], [`consistently`] |
//! | Run the operator | [`Namespace::operator`], [`Cluster::operator`] |
//! | Count its requests | [`Operator::requests_since`], [`Cluster::audit`] |
//! | Scrape it with a real Prometheus | [`prometheus::Prometheus`] |
//! | Break its connection | [`OperatorBuilder::behind_proxy`], [`Rule`] |
//! | Steer issuance | [`Namespace::stand_in`], [`Api::renew`], [`external_issuer::ExternalIssuer`] |
//! | Make or read a TLS Secret | [`Identity`], [`Leaf`] |
//! | Stand in for the kubelet | [`Namespace::roll_out`], [`Namespace::roll_out_automatically`]; [`kubelet::Kubelet`] for single pods under the real workload controllers |
//! | Ask OpenSSL and the JDK about a chain | [`verifiers::Verifier`] |
//!
//! Writes with an unknown field are refused, the operator's too. For a test that relies on the server
//! dropping one, use [`Api::allowing_unknown_fields`], or give the operator `STRICT_FIELD_VALIDATION=false`.
//!
//! Helpers panic with what they last saw, and have `try_` twins where a test may want the refusal.
//! Every process and file goes when its handle is dropped or this program ends, however it ends.
//!
//! | Variable | Effect |
//! |---|---|
//! | `KUBEBUILDER_ASSETS` | A folder whose etcd, kube-apiserver and so on replace those of the current Kubernetes |
//! | `UPSTREAM_CRDS` | A folder of real third-party CRDs to use in place of the minimal ones |
//! | `CERT_MANAGER_BIN` | A real cert-manager controller to use wherever a test does not need the stand-in |
//! | `HELM_BIN` | Another Helm to use, such as a Helm 3 |
//! | `OPERATOR_BIN` | Another build to run as the operator, such as a release that a new test should fail on |

// Each program that includes this module uses a different part of it.
#![allow(dead_code, unused_imports)]

pub mod api;
pub mod audit;
pub mod cluster;
pub mod control_plane;
pub mod crds;
pub mod external_issuer;
pub mod helm;
pub mod kinds;
pub mod kubelet;
pub mod namespace;
pub mod objects;
pub mod operator;
pub mod pki;
pub mod process;
pub mod prometheus;
pub mod proxy;
pub mod registry;
pub mod rights;
pub mod stand_in;
pub mod tools;
pub mod verifiers;
pub mod wait;
pub mod watch;

pub use std::time::Duration;

pub use serde_json::{Value, json};

pub use self::{
    api::{Api, Refusal},
    audit::{Mark, Request},
    cluster::Cluster,
    crds::{CertManagerCrds, Optional},
    kinds::*,
    namespace::Namespace,
    objects::*,
    operator::{Operator, OperatorBuilder},
    pki::{Identity, Leaf},
    proxy::{Fault, Proxy, Release, Rule},
    rights::Rights,
    tools::{Kubernetes, repo_path, yaml_files_in},
    wait::{consistently, eventually, eventually_within, millis, secs},
    watch::Change,
};
