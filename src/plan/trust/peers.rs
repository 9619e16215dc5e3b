//! Reads the components at the other end of a member's connections. Of one that has not agreed, nothing is read.

use std::{collections::BTreeSet, rc::Rc};

use super::{
    facts::{Callee, Facts, Peer, Pods, Sight, Stored, Unlisted},
    origin::Origin,
    roots::Root,
};
use crate::{
    certs::Issuer,
    plan::{
        draft::Draft,
        key::Key,
        kind::Kind,
        names::{CA_ISSUER, CUSTOM_ISSUER, service_certificate},
        observed::{self, Address, Bundle, Live, Member, Signing, Topic, Workload},
        world::{Step, World, unless_unavailable},
    },
};

/// What the pods of a member's workloads may hold.
pub fn pods_of(world: &dyn World, member: &Key, workloads: &[&Workload]) -> Step<Pods> {
    let copies: Vec<_> = world.related(&Topic::member(member))?.into_iter().filter_map(Stored::new).collect();
    let exists = |name: &str| copies.iter().any(|stored| *stored.key.name == *name);
    let were_unknown = copies.iter().any(|stored| stored.copy.notes.follows_unknown_pods);
    let mut pods = Pods::default();
    for workload in workloads {
        if workload.copy().is_some_and(exists) {
            let has_lost_previous = workload.previous_copy().is_some_and(|name| !exists(name));
            pods.are_unknown |= (were_unknown || has_lost_previous) && !workload.progress.has_only_current_pods();
            continue;
        }
        pods.uncopied_root = root_in_secret(world, member, workload)?;
        (pods.are_unknown, pods.cannot_come_back) = (true, pods.uncopied_root.is_none());
    }
    if pods.are_unknown {
        pods.noted_roots = workloads.iter().flat_map(|it| it.presented_roots()).collect();
    }
    if pods.cannot_come_back && !pods.noted_roots.is_empty() {
        let bundle = world.lookup(&member.sibling(Kind::ConfigMap, Bundle::NAME))?;
        let roots = bundle.as_deref().and_then(Live::bundle).into_iter().flat_map(|bundle| &bundle.authorities);
        let is_noted = |root: &Root| pods.noted_roots.iter().any(|id| id.fits(root.mark.id));
        pods.bundled_roots = roots.map(Root::from).filter(is_noted).collect();
    }
    Ok(Pods { copies, ..pods })
}

/// The root that a workload's template serves, if its Secret still has that.
pub fn root_in_secret(world: &dyn World, component: &Key, workload: &Workload) -> Step<Option<Root>> {
    let Some((name, served)) = workload.tls_secret().zip(workload.served()) else { return Ok(None) };
    let secret = component.sibling(Kind::Secret, name);
    let live = world.lookup(&secret)?;
    let leaf = live.as_deref().and_then(Live::leaf).filter(|leaf| served.is_under_root_of(leaf));
    Ok(leaf.and_then(|leaf| leaf.lineage.anchor).map(|mark| Root::held_in(&secret, mark)))
}

/// Who signs for a component whose spec is not being followed.
pub fn signing_in_use(
    world: &dyn World,
    component: &Key,
    certificate: &str,
    asked: &Signing,
    workload: &Workload,
) -> Step<Signing> {
    let Some(secret) = workload.tls_secret().cloned() else { return Ok(Signing::Nobody) };
    let live = world.get(&component.sibling(Kind::Certificate, certificate))?;
    let Some(state) = live.as_deref().and_then(Live::certificate).filter(|state| state.secret_name == secret) else {
        return Ok(if *asked == Signing::ServiceCa { Signing::ServiceCa } else { Signing::Provided { secret } });
    };
    let defaults = [CA_ISSUER, CUSTOM_ISSUER].map(Issuer::local);
    let may_be_service_issuer = state.issuer.is_cluster_wide() && world.settings().doubt(&["serviceIssuer"]).is_some();
    let is_default =
        may_be_service_issuer || defaults.iter().chain(&world.settings().service_issuer).any(|it| *it == state.issuer);
    let is_named = matches!(asked, Signing::Issued { issuer: Some(named), .. } if *named == state.issuer);
    Ok(Signing::Issued { issuer: (is_named || !is_default).then(|| state.issuer.clone()), secret })
}

/// Those that the spec names, and those that only earlier pods still call.
pub fn callees(draft: &mut Draft, facts: &Facts, workload: Option<&Workload>) -> Step<Vec<Callee>> {
    let noted = facts.pods.copies.iter().flat_map(|stored| &stored.copy.notes.callees);
    let recorded_keys = workload.into_iter().flat_map(Workload::callees);
    let called: BTreeSet<_> = noted.map(observed::Callee::key).chain(recorded_keys).collect();
    let dropped = called.iter().filter(|key| !facts.spec.callees.contains(key));
    let callee = |key: &Key| {
        let known = match &facts.mounted {
            Some(mounted) => mounted.copy.notes.callee(key).cloned(),
            None => facts.held_notes().and_then(|held| held.callee(key)).cloned().or_else(|| recorded(workload?, key)),
        };
        let mut callee = Callee {
            key: key.clone(),
            is_named: facts.spec.callees.contains(key),
            sight: sight(draft, key)?,
            address: known.as_ref().map(|known| known.address.clone()),
            peer: None,
            published: Vec::new(),
            listening: Vec::new(),
            known,
        };
        if callee.sight == Sight::Listed {
            add_peer(draft, &mut callee, called.contains(key))?;
        }
        Ok(callee)
    };
    facts.spec.callees.iter().chain(dropped).map(callee).collect()
}

/// What a workload's record knows of a callee, for when its copy has been lost.
fn recorded(workload: &Workload, callee: &Key) -> Option<observed::Callee> {
    let address = Address { url: workload.address_of(callee)?.to_owned(), port: None };
    Some(observed::Callee::new(callee, address, Vec::new()))
}

fn add_peer(draft: &mut Draft, callee: &mut Callee, is_called: bool) -> Step {
    let (world, topic) = (draft.world, Topic::member(&callee.key));
    world.follow(&topic);
    let related = world.related(&topic)?;
    let spec = related.iter().filter(|(_, live)| !live.is_terminating).find_map(|(_, live)| live.member());
    let Some(spec) = spec.filter(|spec| spec.admits(draft.component())) else { return Ok(()) };

    let workloads = workloads_of(world, &callee.key)?;
    add_address(draft, callee, spec, &workloads)?;
    let exchanges_calls = is_called || callee.known.is_some();
    callee.peer = Some(Peer { is_callee: true, exchanges_calls, ..peer(draft, &callee.key, Some(spec), &workloads)? });
    Ok(())
}

/// The address in a callee's spec counts only once its Service and its pods answer there.
fn add_address(draft: &mut Draft, callee: &mut Callee, spec: &Member, workloads: &[Rc<Live>]) -> Step {
    let (world, asked) = (draft.world, &spec.address);
    let live = unless_unavailable(follow(world, &Key { kind: Kind::Service, ..callee.key.clone() }))?.flatten();
    let service = live.as_deref().filter(|live| live.owner_key(&callee.key).as_ref() == Some(&callee.key));
    let (service, workloads) = (service.and_then(Live::service), workloads.iter().filter_map(|live| live.workload()));
    if let Some(service) = service {
        callee.published = service.ports.iter().map(|port| port.number).collect();
        callee.listening.extend(service.former.iter().flat_map(|former| &former.listening));
    }
    if let Some(port) = asked.port {
        let lagging = workloads.clone().filter(|it| !it.template.ports.contains(&port));
        let lagging: Vec<_> = lagging.filter_map(|it| it.template.ports.last().copied()).collect();
        draft.plan.follow_up.needs_polling |= !lagging.is_empty() && !spec.is_frozen;
        callee.listening.extend(lagging.into_iter().chain((!spec.is_frozen).then_some(port)));
    }

    let (known, is_secure) = (callee.address.as_ref(), Address::is_secure(&asked.url));
    let is_switching = workloads.clone().any(|it| it.serves_tls() == (spec.signing == Signing::Nobody));
    if is_switching {
        follow_workloads(world, &callee.key)?;
    }
    let port = Address::port_in(&asked.url);
    let is_published = match service {
        Some(service) => port.is_some_and(|port| service.has_port(port)),
        None => port.is_none() || known.is_none_or(|known| known.url == asked.url),
    };
    if is_published && !is_switching && !spec.is_frozen {
        callee.address = Some(asked.clone());
    } else if known.is_some() {
        // A Service that does not exist cannot be followed without a request.
        draft.plan.follow_up.needs_polling |= service.is_none() && !is_published && !spec.is_frozen;
    } else {
        let published = if is_published { port } else { callee.published.first().copied() };
        let scheme = if is_secure == is_switching { "http" } else { "https" };
        let Key { name, namespace, .. } = &callee.key;
        callee.address = Some(published.map_or(asked.clone(), |published| Address {
            url: format!("{scheme}://{name}.{namespace}.svc:{published}"),
            port: asked.port.or_else(|| workloads.clone().find_map(|it| it.template.ports.last().copied())),
        }));
    }
    Ok(())
}

fn peer(draft: &Draft, key: &Key, spec: Option<&Member>, workloads: &[Rc<Live>]) -> Step<Peer> {
    let (world, mut spec) = (draft.world, spec.cloned());
    let workloads: Vec<_> = workloads.iter().filter_map(|live| live.workload()).collect();
    if let Some((spec, workload)) = spec.as_mut().filter(|spec| spec.is_frozen).zip(workloads.first()) {
        spec.signing = signing_in_use(world, key, &service_certificate(&key.name), &spec.signing, workload)?;
    }
    let pods = pods_of(world, key, &workloads)?;
    let own = draft.component();
    Ok(Peer {
        key: key.clone(),
        origin: spec
            .as_ref()
            .map_or(Ok(Origin::default()), |spec| Origin::read(world, &key.namespace, &spec.signing))?,
        exchanges_calls: pods.copies.iter().any(|stored| stored.copy.notes.callee(own).is_some())
            || workloads.iter().flat_map(|workload| workload.callees()).any(|callee| callee == *own),
        is_callee: false,
        is_joining: workloads.first().is_some_and(|workload| !workload.mounts_copy_of_certificate()),
        is_passed_over: draft.settings.passed_over.contains(key),
        spec,
        pods,
    })
}

fn workloads_of(world: &dyn World, member: &Key) -> Step<Vec<Rc<Live>>> {
    Kind::PRESENTING.into_iter().filter_map(|kind| world.get(&Key { kind, ..member.clone() }).transpose()).collect()
}

/// The same, with a new pass at each step of their rollouts.
pub fn follow_workloads(world: &dyn World, member: &Key) -> Step<Vec<Rc<Live>>> {
    Kind::PRESENTING.into_iter().filter_map(|kind| follow(world, &Key { kind, ..member.clone() }).transpose()).collect()
}

/// Another component's child. Looking up one that is not in the cache would cost a request.
pub fn follow(world: &dyn World, key: &Key) -> Step<Option<Rc<Live>>> {
    if world.get(key)?.is_some() { world.lookup(key) } else { Ok(None) }
}

/// The first list that succeeds wakes every component.
fn sight(draft: &Draft, peer: &Key) -> Step<Sight> {
    if !draft.world.watches(&peer.namespace) {
        return Ok(Sight::Unwatched);
    }
    Ok(match unless_unavailable(draft.world.related(&Topic::member(peer)))? {
        Some(_) => Sight::Listed,
        None => Sight::Unlisted { is_passed_over: draft.settings.passed_over.contains(peer) },
    })
}

/// Their callers must not be taken for ones that have gone.
pub fn unlisted_callers(draft: &Draft, spec: &Member) -> Step<Vec<Unlisted>> {
    let mut unlisted = Vec::new();
    for entry in &spec.admitted {
        let key = Key::new(Kind::Component, &entry.namespace, entry.name.as_deref().unwrap_or("*"));
        if let Sight::Unlisted { is_passed_over } = sight(draft, &key)? {
            unlisted.push(Unlisted { key, is_passed_over });
        }
    }
    Ok(unlisted)
}

pub fn callers(draft: &Draft, facts: &Facts) -> Step<Vec<Peer>> {
    let (world, topic) = (draft.world, Topic::callers(&facts.own));
    if facts.spec.admitted.is_empty() {
        return Ok(Vec::new());
    }
    world.follow(&topic);
    let related = world.related(&topic)?;
    let member = |(key, live): &(Key, Rc<Live>)| match live.copy() {
        Some(copy) => copy.member.clone(),
        None => Key { kind: Kind::Component, ..key.clone() },
    };
    let keys: BTreeSet<_> = related.iter().map(member).collect();
    let is_unlisted = |key: &Key| facts.unlisted_callers.iter().any(|it| it.key.namespace == key.namespace);
    // A caller whose spec has dropped this app may get a new root before that edit reaches its pods.
    let caller = |key: &Key| {
        let topic = Topic::member(key);
        world.follow(&topic);
        let related = world.related(&topic)?;
        peer(draft, key, related.iter().find_map(|(_, live)| live.member()), &workloads_of(world, key)?)
    };
    keys.iter().filter(|key| facts.spec.admits(key) && !is_unlisted(key)).map(caller).collect()
}
