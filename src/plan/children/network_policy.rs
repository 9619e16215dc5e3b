//! The NetworkPolicy, which a v1 component has unless it opts out.

use std::collections::BTreeSet;

use k8s_openapi::{
    api::core::v1::ServicePort,
    api::networking::v1::{
        IPBlock, NetworkPolicy, NetworkPolicyEgressRule, NetworkPolicyIngressRule, NetworkPolicyPeer,
        NetworkPolicyPort, NetworkPolicySpec,
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
        util::intstr::IntOrString,
    },
};

use super::{ingress_controller, ports};
use crate::{
    api,
    json::{Json, non_empty},
    plan::{
        app::{App, Strings, given, is_on},
        draft::{
            Draft,
            metadata::{matching, strings},
            removal::When,
        },
        kind::Kind,
        names::{COMPONENT, INSTANCE, PART_OF},
        reason::Reason,
        trust::{self, connections},
        world::{Query, Step},
    },
};

const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

pub fn is_wanted(app: App) -> bool {
    !app.is_legacy() && !app.is_knative() && !app.spec.network_policy.as_ref().is_some_and(|it| is_on(it.disable))
}

pub fn plan(draft: &mut Draft, trust: &trust::Facts) -> Step {
    let app = draft.app;
    let asked = app.spec.network_policy.clone().unwrap_or_default();
    if !is_wanted(app) {
        let when = if app.is_knative() && !is_on(asked.disable) { When::RevisionReady } else { When::Now };
        return draft.remove(Kind::NetworkPolicy, app.name, when);
    }

    let mut from = callers(draft, &asked)?;
    for entry in &trust.spec.admitted {
        from.extend(connected(draft, &entry.namespace, entry.name.as_deref())?);
    }
    let is_open_to_all_pods = from.contains(&namespaces(LabelSelector::default()));
    let mut ingress = vec![NetworkPolicyIngressRule { ports: Some(targets(draft, |_, _| true)), from: Some(from) }];
    ingress.extend(from_outside(draft, &asked)?);
    ingress.extend(from_prometheus(draft, is_open_to_all_pods)?);
    if app.is_scheduled() {
        ingress.clear();
    }
    ingress.extend(asked.ingress.iter().cloned());
    let mut egress = asked.egress.clone();
    if let Some(rules) = &mut egress {
        rules.extend(to_callees(draft, trust)?);
    }
    let types = ["Ingress"].into_iter().chain(asked.egress.is_some().then_some("Egress"));
    let own_label = draft.metadata.labels.get(COMPONENT).map(|name| (COMPONENT, name.as_str()));
    // Knative's pods have our labels too, and the policy would shut out the proxy through which they are called.
    let follows_knative =
        draft.running().is_ok_and(|running| running.former().any(|it| it.kind == Kind::KnativeService));
    let not_knatives = || LabelSelectorRequirement {
        key: "serving.knative.dev/service".to_owned(),
        operator: "DoesNotExist".to_owned(),
        values: None,
    };
    let pods = LabelSelector {
        match_expressions: follows_knative.then(|| vec![not_knatives()]),
        ..matching(strings(own_label))
    };
    let spec = NetworkPolicySpec {
        pod_selector: Some(pods),
        policy_types: Some(types.map(str::to_owned).collect()),
        ingress: non_empty(ingress),
        egress: egress.and_then(non_empty),
    };
    draft.write(app.name, NetworkPolicy { spec: Some(spec), ..NetworkPolicy::default() }).map(drop)
}

/// Where the chosen ports of the Service lead. `is_chosen` is also told whether a port is the main one.
fn targets(draft: &Draft, is_chosen: impl Fn(&ServicePort, bool) -> bool) -> Vec<NetworkPolicyPort> {
    let (mut targets, mut former) = (Vec::new(), Vec::new());
    for (index, asked) in ports::asked(draft.app).enumerate().filter(|(index, it)| is_chosen(it, *index == 0)) {
        let protocol =
            if draft.ports.uncorrected.contains(&asked.port) { Some("TCP".to_owned()) } else { asked.protocol };
        targets.push(NetworkPolicyPort { port: asked.target_port, protocol, end_port: None });
        if index == 0 {
            // By number, since not every network plugin knows names.
            former.extend(draft.ports.former.listening.iter().map(|number| port("TCP", *number)));
        }
    }
    [targets, former].concat()
}

/// For a node port or a load balancer. A node may put its own address in place of the caller's, so no range would do.
fn from_outside(draft: &mut Draft, asked: &api::NetworkPolicy) -> Step<Option<NetworkPolicyIngressRule>> {
    let app = draft.app;
    let is_public = app.has_node_ports();
    if !(is_public || ingress_controller::calls_from_outside(draft)?)
        || !draft.corrects(Kind::NetworkPolicy, app.name, "admits callers from outside the cluster")?
    {
        return Ok(None);
    }
    let anywhere = |cidr: &str| NetworkPolicyPeer {
        ip_block: Some(IPBlock { cidr: cidr.to_owned(), except: None }),
        ..NetworkPolicyPeer::default()
    };
    // Some plugins match no pod by its address, and so go on obeying the labels.
    let from = chooses_callers(asked).then(|| ["0.0.0.0/0", "::/0"].map(anywhere).into());
    Ok(Some(NetworkPolicyIngressRule { ports: Some(targets(draft, |_, is_main| is_public || is_main)), from }))
}

fn from_prometheus(draft: &mut Draft, is_open_to_all_pods: bool) -> Step<Option<NetworkPolicyIngressRule>> {
    let app = draft.app;
    let Some(monitoring) = &app.spec.monitoring else { return Ok(None) };
    let watchers = &monitoring_namespaces(draft)?;
    if watchers.is_empty() {
        return Ok(None);
    }
    let endpoints = || monitoring.endpoints.iter().map(|it| (given(&it.port), it.target_port.as_ref()));
    let scrapes_main = monitoring.endpoints.is_empty() || endpoints().any(|it| it == (None, None));
    let mut scraped = targets(draft, |port, is_main| {
        (is_main && scrapes_main) || endpoints().any(|(name, _)| name == port.name.as_deref())
    });
    for target in endpoints().filter(|(name, _)| name.is_none()).filter_map(|(_, target)| target) {
        let port = NetworkPolicyPort { port: Some(target.clone()), ..port("TCP", 0) };
        scraped.extend((!scraped.contains(&port)).then_some(port));
    }
    if is_open_to_all_pods {
        let open = targets(draft, |_, _| true);
        scraped.retain(|port| !open.contains(port));
    }
    let effect = format!("admits Prometheus from namespace {}", watchers.join(", "));
    // A rule with no ports, or with no peers, would admit all.
    if scraped.is_empty() || !draft.corrects(Kind::NetworkPolicy, app.name, &effect)? {
        return Ok(None);
    }
    let mut from = Vec::from_iter(draft.is_openshift()?.then(|| policy_group("monitoring")));
    for namespace in watchers {
        from.extend(connected(draft, namespace, None)?);
    }
    Ok(non_empty(from).map(|from| NetworkPolicyIngressRule { ports: Some(scraped), from: Some(from) }))
}

/// While the setting is unknown, they are those that the policy has. Holding the whole policy would hold a new port too.
fn monitoring_namespaces(draft: &mut Draft) -> Step<Vec<String>> {
    if !draft.lacks_settings(&["monitoringNamespaces"], true)? {
        return Ok(draft.settings.monitoring_namespaces.clone());
    }
    let live = draft.world.read(&Query::Owned(draft.key(Kind::NetworkPolicy, draft.app.name)))?;
    let users = draft.app.spec.network_policy.as_ref().map_or(0, |asked| asked.ingress.len());
    // The callers' rule comes first, and the user's own come last.
    let peers = live.items("/spec/ingress").iter().skip(1).rev().skip(users).flat_map(|rule| rule.items("/from"));
    let namespace = |peer: &serde_json::Value| match peer.get("namespaceSelector") {
        Some(selector) => Some(selector.at("/matchLabels").get(NAMESPACE_NAME)?.as_str()?.to_owned()),
        None => peer.get("podSelector").map(|_| draft.app.namespace.to_owned()),
    };
    Ok(peers.filter_map(namespace).collect())
}

/// One component's pods, or all of a namespace's.
fn connected(draft: &mut Draft, namespace: &str, component: Option<&str>) -> Step<Option<NetworkPolicyPeer>> {
    let is_own = namespace == draft.app.namespace;
    if !is_own && !are_namespaces_labelled(draft)? {
        let message = format!(
            "The NetworkPolicy cannot name namespace {namespace}: this Kubernetes does not set {NAMESPACE_NAME}"
        );
        draft.warn(Reason::CallersShutOut, message);
        return Ok(None);
    }
    Ok(Some(NetworkPolicyPeer {
        namespace_selector: (!is_own).then(|| matching(strings([(NAMESPACE_NAME, namespace)]))),
        pod_selector: Some(component.map(|name| matching(strings([(INSTANCE, name)]))).unwrap_or_default()),
        ip_block: None,
    }))
}

fn port(protocol: &str, number: i32) -> NetworkPolicyPort {
    NetworkPolicyPort { port: Some(IntOrString::Int(number)), protocol: Some(protocol.to_owned()), end_port: None }
}

fn to_callees(draft: &mut Draft, trust: &trust::Facts) -> Step<Vec<NetworkPolicyEgressRule>> {
    let mut rules = Vec::new();
    let callees = connections::egress(trust);
    for (callee, listening) in &callees {
        let Some(listening) = *listening else {
            let message =
                format!("Callee {callee} is called through Knative's gateway; allow that in spec.networkPolicy.egress");
            draft.warn(Reason::ConnectionNotLive, message);
            continue;
        };
        let to = connected(draft, &callee.namespace, Some(&callee.name))?;
        rules.extend(
            to.map(|to| NetworkPolicyEgressRule { to: Some(vec![to]), ports: Some(vec![port("TCP", listening)]) }),
        );
    }
    if !callees.is_empty() {
        // With no peer, since a resolver may be a pod, or a cache on the node. OpenShift's listens on 5353.
        let numbers = [53].into_iter().chain(draft.is_openshift()?.then_some(5353));
        let ports = numbers.flat_map(|number| [port("UDP", number), port("TCP", number)]);
        rules.push(NetworkPolicyEgressRule { to: None, ports: Some(ports.collect()) });
    }
    Ok(rules)
}

/// Namespaces have their name as a label since Kubernetes 1.21, which also brought this API.
fn are_namespaces_labelled(draft: &Draft) -> Step<bool> {
    draft.world.serves(Kind::DisruptionBudget)
}

fn callers(draft: &mut Draft, asked: &api::NetworkPolicy) -> Step<Vec<NetworkPolicyPeer>> {
    let app = draft.app;
    let everyone = || namespaces(LabelSelector::default());
    let chosen = [&asked.namespace_labels, &asked.from_labels];
    if chosen.iter().all(|labels| labels.as_ref().is_some_and(Strings::is_empty)) {
        return Ok(vec![everyone()]);
    }
    if draft.is_openshift()? {
        let peers = peers(draft, asked)?;
        let routers = [labelled("policy-group.network.openshift.io/ingress", ""), policy_group("ingress")];
        let ways_in = routers.into_iter().chain(other_ways_in(draft, asked)).filter(|_| app.is_exposed());
        return Ok(ways_in.chain([peers, policy_group("monitoring")]).collect());
    }
    if !app.is_exposed() {
        return Ok(vec![peers(draft, asked)?]);
    }
    if !chooses_callers(asked) {
        return Ok(vec![everyone()]);
    }
    let effect = "admits only those that spec.networkPolicy's labels choose, which must include the ingress controller";
    if !draft.corrects(Kind::NetworkPolicy, app.name, effect)? {
        let message =
            "spec.networkPolicy's labels have no effect while spec.expose is set: every namespace is admitted";
        draft.warn(Reason::FieldIgnored, message);
        return Ok(vec![everyone()]);
    }
    // An exposed app is open to all, so labels that are absent restrict nothing.
    let [namespace_labels, from_labels] = chosen.map(|labels| Some(labels.clone().unwrap_or_default()));
    Ok(vec![peers(draft, &api::NetworkPolicy { namespace_labels, from_labels, ..Default::default() })?])
}

fn chooses_callers(asked: &api::NetworkPolicy) -> bool {
    asked.namespace_labels.iter().chain(&asked.from_labels).any(|labels| !labels.is_empty())
}

/// The pods that the spec's labels choose.
fn peers(draft: &mut Draft, asked: &api::NetworkPolicy) -> Step<NetworkPolicyPeer> {
    let app = draft.app;
    let mut peers = NetworkPolicyPeer {
        pod_selector: Some(selector(&asked.from_labels, PART_OF, app.application_name())),
        ..namespaces(selector(&asked.namespace_labels, NAMESPACE_NAME, app.namespace))
    };
    if !are_namespaces_labelled(draft)? {
        match &asked.namespace_labels {
            // Without a namespace selector, a peer means the policy's own namespace.
            None => peers.namespace_selector = None,
            Some(labels) if labels.contains_key(NAMESPACE_NAME) => draft.warn(
                Reason::CallersShutOut,
                format!("spec.networkPolicy.namespaceLabels uses {NAMESPACE_NAME}, which this Kubernetes does not set"),
            ),
            Some(_) => {}
        }
    }
    Ok(peers)
}

/// On OpenShift the policy is closed to all but the routers, which may not be what leads to this app.
fn other_ways_in(draft: &mut Draft, asked: &api::NetworkPolicy) -> Vec<NetworkPolicyPeer> {
    let app = draft.app;
    let class =
        given(&app.route.ingress_class_name).filter(|class| app.is_exposed() && !class.starts_with("openshift-"));
    if let Some(class) =
        class.filter(|_| asked.ingress.is_empty() && (asked.namespace_labels.is_none() || asked.from_labels.is_none()))
    {
        let message = format!(
            "The NetworkPolicy admits OpenShift's routers, and not the controller of IngressClass {class}; \
             admit its pods in spec.networkPolicy.ingress"
        );
        draft.warn(Reason::CallersShutOut, message);
    }
    let gateways: BTreeSet<_> =
        app.route.parent_refs.iter().map(|it| given(&it.namespace).unwrap_or(app.namespace)).collect();
    gateways.into_iter().map(|name| labelled(NAMESPACE_NAME, name)).collect()
}

/// Absent labels mean the default, and empty ones mean everything.
fn selector(labels: &Option<Strings>, default_key: &str, default_value: &str) -> LabelSelector {
    match labels {
        None => matching(strings([(default_key, default_value)])),
        Some(labels) if labels.is_empty() => LabelSelector::default(),
        Some(labels) => matching(labels.clone()),
    }
}

fn policy_group(name: &str) -> NetworkPolicyPeer {
    labelled("network.openshift.io/policy-group", name)
}

fn labelled(key: &str, value: &str) -> NetworkPolicyPeer {
    namespaces(matching(strings([(key, value)])))
}

fn namespaces(selector: LabelSelector) -> NetworkPolicyPeer {
    NetworkPolicyPeer { namespace_selector: Some(selector), ..NetworkPolicyPeer::default() }
}
