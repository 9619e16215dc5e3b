//! The types that children are built from, so that a misspelt field does not compile.

use k8s_openapi::{
    api::{
        apps::v1 as apps, autoscaling::v2 as autoscaling, batch::v1 as batch, core::v1 as core,
        networking::v1 as networking, policy,
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use serde::Serialize;

use crate::plan::kind::Kind;

pub trait Child: Serialize {
    const KIND: Kind;

    fn metadata(&mut self) -> &mut ObjectMeta;
}

macro_rules! built_in {
    ($($type:ty => $kind:ident,)*) => {$(
        impl Child for $type {
            const KIND: Kind = Kind::$kind;

            fn metadata(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    )*};
}

built_in! {
    apps::Deployment => Deployment,
    apps::StatefulSet => StatefulSet,
    autoscaling::HorizontalPodAutoscaler => Autoscaler,
    batch::CronJob => CronJob,
    core::ConfigMap => ConfigMap,
    core::Secret => Secret,
    core::Service => Service,
    core::ServiceAccount => ServiceAccount,
    networking::Ingress => Ingress,
    networking::NetworkPolicy => NetworkPolicy,
    policy::v1::PodDisruptionBudget => DisruptionBudget,
}

/// The spec of another project's kind, with only the fields that we write. `None` is left out.
pub trait CustomSpec: Serialize + Sized {
    const KIND: Kind;

    fn into_child(self) -> Custom<Self> {
        Custom { metadata: ObjectMeta::default(), spec: self }
    }
}

#[derive(Serialize)]
pub struct Custom<Spec> {
    pub metadata: ObjectMeta,
    pub spec: Spec,
}

impl<Spec: CustomSpec> Child for Custom<Spec> {
    const KIND: Kind = Spec::KIND;

    fn metadata(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
