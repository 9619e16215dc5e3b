//! What is remembered of an OpenShift Route, and what gateways say about an HTTPRoute, its policy or its listener.

use serde_json::Value;

use super::excerpt::{Condition, Meta, excerpt, excerpts};
use crate::{api::ParentReference, json::Json, plan::app::given};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub host: String,
    /// We set the host, as opposed to the router having generated it.
    pub is_host_ours: bool,
    pub is_secure: bool,
    pub destination_ca: String,
    /// By at least one router.
    pub is_admitted: bool,
    /// Each router that refuses it, and why.
    pub refusals: Vec<(String, String)>,
}

/// What one parent says about the current generation of an HTTPRoute or a BackendTLSPolicy.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub parent: Parent,
    pub refusal: Option<String>,
}

/// A parent reference with its defaults filled in, since a controller may repeat it either way.
#[derive(Clone, Debug, PartialEq)]
pub struct Parent {
    kind: String,
    namespace: String,
    name: String,
    section: String,
    port: Option<i32>,
}

excerpts! {
    struct RouteObject<'a> {
        spec: RouteSpec<'a>,
        status: RouteStatus<'a>,
    }

    struct RouteStatus<'a> {
        ingress: Vec<RouterStatus<'a>>,
    }

    struct RouterStatus<'a> {
        host: &'a str,
        router_name: &'a str,
        conditions: Vec<Condition<'a>>,
    }

    struct RouteSpec<'a> {
        host: &'a str,
        tls: RouteTls<'a>,
    }

    struct RouteTls<'a> {
        termination: &'a str,
        #[serde(rename = "destinationCACertificate")]
        destination_ca: &'a str,
    }

    struct GatewayObject<'a> {
        metadata: Meta<'a>,
        status: GatewayStatus<'a>,
    }

    struct GatewayStatus<'a> {
        #[serde(alias = "ancestors")]
        parents: Vec<ParentStatus<'a>>,
    }

    struct ListenerSet<'a> {
        metadata: Meta<'a>,
        spec: ListenerSetSpec,
        status: ListenerSetStatus<'a>,
    }

    struct ListenerSetSpec {
        parent_ref: ParentReference,
    }

    struct ListenerSetStatus<'a> {
        conditions: Vec<Condition<'a>>,
        listeners: Vec<ListenerStatus<'a>>,
    }

    struct ListenerStatus<'a> {
        conditions: Vec<Condition<'a>>,
    }

    struct ParentStatus<'a> {
        #[serde(alias = "ancestorRef")]
        parent_ref: ParentReference,
        conditions: Vec<Condition<'a>>,
    }
}

impl Route {
    pub fn read(route: &Value, owned: &Value) -> Self {
        let RouteObject { spec, status } = excerpt(route);
        // An answer names no generation, so only its host can show that it is out of date.
        let routers = status.ingress.iter().filter(|router| spec.host.is_empty() || router.host == spec.host);
        let verdicts = routers.filter_map(|router| {
            Some((router.router_name, router.conditions.iter().find(|it| it.type_ == "Admitted")?))
        });
        let refusals = verdicts.clone().filter(|(_, verdict)| verdict.status == "False");
        Self {
            host: spec.host.to_owned(),
            is_host_ours: !excerpt::<RouteObject>(owned).spec.host.is_empty()
                && route.annotation("openshift.io/host.generated").is_none(),
            is_secure: !spec.tls.termination.is_empty(),
            destination_ca: spec.tls.destination_ca.to_owned(),
            is_admitted: verdicts.clone().any(|(_, verdict)| verdict.status == "True"),
            refusals: refusals
                .map(|(router, it)| (router.to_owned(), format!("{}: {}", it.reason, it.message.trim())))
                .collect(),
        }
    }
}

impl Answer {
    pub fn read_all(route: &Value) -> Box<[Self]> {
        let GatewayObject { metadata, status } = excerpt(route);
        let is_current = |it: &&Condition| it.observed_generation.is_none_or(|seen| seen >= metadata.generation);
        let answer = |parent: &ParentStatus| {
            let find = |type_| parent.conditions.iter().filter(is_current).find(|it| it.type_ == type_);
            let accepted = find("Accepted").filter(|it| it.status != "Unknown")?;
            let refusal = [accepted].into_iter().chain(find("ResolvedRefs")).find(|it| it.status == "False");
            Some(Self {
                parent: Parent::of(&parent.parent_ref, metadata.namespace),
                refusal: refusal.map(|it| format!("{}: {}", it.reason, it.message)),
            })
        };
        status.parents.iter().filter_map(answer).collect()
    }

    /// What its Gateway says. A certificate that is missing for the moment is reported by whoever issues it.
    pub fn to_listener_set(set: &Value) -> Option<Self> {
        let ListenerSet { metadata, spec, status } = excerpt(set);
        let is_current = |it: &&Condition| it.observed_generation.is_none_or(|seen| seen >= metadata.generation);
        let is_verdict = |it: &&Condition| it.type_ == "Accepted" && it.status != "Unknown";
        let verdict = status.conditions.iter().filter(is_current).find(is_verdict)?;
        let of_listeners = status.listeners.iter().flat_map(|listener| &listener.conditions).filter(is_current);
        let is_refusal =
            |it: &&Condition| matches!((it.type_, it.status), ("Accepted", "False") | ("Conflicted", "True"));
        let refusal = of_listeners.chain([verdict]).find(is_refusal);
        Some(Self {
            parent: Parent::of(&spec.parent_ref, metadata.namespace),
            refusal: refusal.map(|it| format!("{}: {}", it.reason, it.message)),
        })
    }
}

impl Parent {
    pub fn of(reference: &ParentReference, route_namespace: &str) -> Self {
        Self {
            kind: given(&reference.kind).unwrap_or("Gateway").to_owned(),
            namespace: given(&reference.namespace).unwrap_or(route_namespace).to_owned(),
            name: reference.name.clone(),
            section: reference.section_name.clone().unwrap_or_default(),
            port: reference.port,
        }
    }

    /// Whether this is `other`, or the whole of which `other` is one listener.
    pub fn includes(&self, other: &Self) -> bool {
        (&self.kind, &self.namespace, &self.name) == (&other.kind, &other.namespace, &other.name)
            && (self.section.is_empty() || self.section == other.section)
    }
}

impl std::fmt::Display for Parent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}
