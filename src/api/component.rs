//! The one model that both component APIs convert into.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::decode::{Undecodable, decode, salvage_spec};
use super::legacy::LegacySpec;
use super::{Legacy, Problem, Runtime, Spec, Status};

/// The API group that an object was written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Api {
    /// `rc.app.stacks/v1`, which is also served as v1beta2.
    #[default]
    V1,
    /// `app.stacks/v1beta1`.
    Legacy,
}

impl Api {
    pub const ALL: [Self; 2] = [Self::V1, Self::Legacy];

    pub const fn group(self) -> &'static str {
        match self {
            Self::V1 => "rc.app.stacks",
            Self::Legacy => "app.stacks",
        }
    }

    /// The stored version, which is the one that the operator reads.
    pub const fn version(self) -> &'static str {
        match self {
            Self::V1 => "v1",
            Self::Legacy => "v1beta1",
        }
    }

    pub const fn served_versions(self) -> &'static [&'static str] {
        match self {
            Self::V1 => &["v1", "v1beta2"],
            Self::Legacy => &["v1beta1"],
        }
    }

    pub const fn api_version(self) -> &'static str {
        match self {
            Self::V1 => "rc.app.stacks/v1",
            Self::Legacy => "app.stacks/v1beta1",
        }
    }
}

/// A RuntimeComponent of either API, with no defaults applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Component {
    pub api: Api,
    pub metadata: ObjectMeta,
    pub spec: Spec,
    pub legacy: Legacy,
    pub status: Status,
    /// Why `spec` is only a part of what was stored, if it is.
    pub unreadable: Option<Problem>,
}

impl Component {
    pub const KIND: &str = "RuntimeComponent";
    pub const PLURAL: &str = "runtimecomponents";

    /// Whether the app reads a renewed certificate without a restart.
    pub fn reloads_certificate(&self) -> bool {
        self.spec.rollout.as_ref().is_some_and(|rollout| rollout.on_certificate_renewal == Some(false))
    }

    /// Whether its pods get their certificate and their roots from a copy that the operator promotes.
    pub fn is_member(&self) -> bool {
        self.spec.connections.is_some() || self.spec.trust.is_some()
    }

    pub fn runtime(&self) -> Option<&'static Runtime> {
        Runtime::named(self.spec.trust.as_ref()?.runtime.as_deref()?)
    }

    /// Whether its server is to demand a certificate from every caller.
    pub fn is_mutual(&self) -> bool {
        self.spec.trust.as_ref().is_some_and(|trust| trust.mutual == Some(true))
    }

    /// Reads a component as the API server sends it.
    #[expect(clippy::result_large_err, reason = "no larger than the success")]
    pub fn decode(api: Api, json: &str) -> Result<Self, Undecodable> {
        let (metadata, (spec, legacy), status) = match api {
            Api::V1 => {
                let (metadata, spec, status) = decode(json)?;
                (metadata, (spec, Legacy::default()), status)
            }
            Api::Legacy => {
                let (metadata, spec, status) = decode::<LegacySpec, _>(json)?;
                (metadata, spec.convert(), status)
            }
        };
        Ok(Self { api, metadata, spec, legacy, status, unreadable: None })
    }

    /// The same, but a spec that is too large or cannot be read gives a component that is not valid.
    pub fn salvage(api: Api, json: &str) -> Self {
        Self::decode(api, json).unwrap_or_else(|Undecodable { metadata, status, problem }| {
            let spec = if api == Api::V1 { salvage_spec(json) } else { Spec::default() };
            Self { api, metadata, spec, legacy: Legacy::default(), status, unreadable: Some(problem) }
        })
    }
}
