//! Which callees' addresses the pods get, and what the status says about each connection.

use std::collections::BTreeSet;

use super::{
    facts::{Callee, Facts, Peer, Pods, Sight},
    flaws, left_out, peers, roots,
    store::Store,
};
use crate::{
    api::{ConnectionState as State, ConnectionStatus, Direction},
    certs::RootId,
    plan::{
        draft::Draft,
        key::Key,
        kind::Kind,
        names::service_certificate,
        observed::{self, Notes, Signing, Workload},
        policy::Wait,
        reason::Reason,
        world::Step,
    },
};

const MOST_CALLERS_LISTED: usize = 100;
const PASSED_OVER: &str = ". It is passed over, so calls may fail after a change of CA";

/// The callees that the spec names and whose address the pods get, and what the template must wait for first.
/// `presented` are the roots that the new pods may present.
pub fn as_edited(facts: &Facts, presented: &[RootId]) -> (Vec<observed::Callee>, Vec<Wait>) {
    let (mut noted, mut waits) = (Vec::new(), Vec::new());
    for callee in facts.callees.iter().filter(|callee| callee.is_named) {
        match state(facts, callee, presented) {
            state if state == State::Live || callee.known.is_some() => noted.extend(note(facts, callee)),
            state if state == State::AwaitingTrust || !facts.has_run => waits.push(Wait::Callee(callee.key.clone())),
            _ => {}
        }
    }
    (noted, waits)
}

/// The callees whose address the live template has, in its order.
pub fn as_running(facts: &Facts) -> Vec<observed::Callee> {
    let position = |callee: &&Callee| facts.held_notes()?.callees.iter().position(|noted| noted.is(&callee.key));
    let mut known: Vec<_> = facts.callees.iter().filter(|callee| callee.known.is_some()).collect();
    known.sort_by_key(position);
    known.into_iter().filter_map(|callee| note(facts, callee)).collect()
}

/// Whether the live template has an address at which a callee no longer answers.
pub fn has_moved_callee(facts: &Facts, live: &Workload) -> bool {
    let has_moved = |callee: &Callee| live.address_of(&callee.key).is_some_and(|url| !callee.answers_at(url));
    facts.callees.iter().any(|callee| callee.address.is_some() && has_moved(callee))
}

/// `notes` with the live template's addresses, as far as those still work. `None` if that changes nothing.
pub fn with_live_addresses(facts: &Facts, live: &Workload, notes: &Notes) -> Option<Notes> {
    let mut callees = notes.callees.clone();
    for noted in &mut callees {
        let callee = facts.callees.iter().find(|callee| noted.is(&callee.key))?;
        if let Some(url) = live.address_of(&callee.key).filter(|url| callee.answers_at(url)) {
            url.clone_into(&mut noted.address.url);
        }
    }
    (callees != notes.callees).then(|| Notes { callees, ..notes.clone() })
}

/// Each callee that the pods may call, and each port that its pods may listen on.
pub fn egress(facts: &Facts) -> BTreeSet<(Key, Option<i32>)> {
    let mut egress = BTreeSet::new();
    for callee in &facts.callees {
        let ports = callee.address.iter().map(|it| it.port);
        egress.extend(ports.chain(callee.listening.iter().copied().map(Some)).map(|port| (callee.key.clone(), port)));
    }
    let noted = facts.pods.copies.iter().flat_map(|stored| &stored.copy.notes.callees);
    egress.extend(noted.filter(|it| !facts.spec.callees.contains(&it.key())).map(|it| (it.key(), it.address.port)));
    egress
}

fn state(facts: &Facts, callee: &Callee, presented: &[RootId]) -> State {
    let peer = match (&callee.peer, callee.sight) {
        (Some(peer), _) => peer,
        (None, Sight::Unlisted { .. }) => return State::Unwatched,
        (None, _) if callee.known.is_some() => return State::Lost,
        // One that does not exist looks the same, so that a stranger learns nothing.
        (None, Sight::Listed) => return State::AwaitingConsent,
        (None, Sight::Unwatched) => return State::Unwatched,
    };
    if peer.spec.as_ref().is_some_and(|spec| spec.signing == Signing::Nobody) {
        return State::Live;
    }
    // A certificate from a public CA comes without its root, which the caller then has to list.
    let is_rootless = peer.origin.is_known && peer.origin.roots.is_empty() && !facts.spec.lists_roots;
    if is_rootless || (!peer.origin.is_known && callee.known.is_none()) {
        return State::AwaitingRoot;
    }
    // A store is refreshed while its app's edit waits, so only apps that have none yet can wait for each other.
    let may_wait_in_circle =
        facts.is_joining && peer.is_joining && peer.spec.as_ref().is_some_and(|spec| !spec.callees.is_empty());
    let is_trusted = match callee.known {
        _ if may_wait_in_circle => true,
        // Waiting would not help, and the status says why.
        _ if left_out::between(facts, peer).any(|it| it.fails_now) => true,
        _ if presented.is_empty() => !may_fail(&facts.pods, &callee.key, &peer.pods),
        Some(_) => !peer.pods.are_unknown && !may_fail(&facts.pods, &callee.key, &peer.pods),
        None => callee.key == facts.own || peer.is_passed_over || peer.accepts_all(presented),
    };
    if is_trusted { State::Live } else { State::AwaitingTrust }
}

/// Whether a pod that has the callee's address, or a pod of the callee, may be shown a root that it lacks.
fn may_fail(callers: &Pods, callee: &Key, callees: &Pods) -> bool {
    let fails = |client: &Notes, server: &Notes| {
        server.root.is_some_and(|it| !client.trusts(it.id)) || client.root.is_some_and(|it| !server.lets_in(it.id))
    };
    let mut clients = callers.copies.iter().map(|it| &it.copy.notes).filter(|notes| notes.callee(callee).is_some());
    // One that serves no TLS never sees a certificate.
    let servers = || callees.copies.iter().map(|it| &it.copy.notes).filter(|notes| notes.leaf.is_some());
    clients.any(|client| servers().any(|server| fails(client, server)))
}

fn note(facts: &Facts, callee: &Callee) -> Option<observed::Callee> {
    let mut roots = match &callee.peer {
        Some(peer) if peer.origin.is_known => roots::ids(&peer.origin.roots),
        _ => callee.known.as_ref()?.roots.clone(),
    };
    roots.retain(|root| !roots::has(&facts.origin.roots, *root));
    Some(observed::Callee::new(&callee.key, callee.address.clone()?, roots))
}

pub fn report(draft: &mut Draft, facts: &Facts, presented: &[RootId], store: Option<&Store>) -> Step {
    let (running, mut statuses) = (draft.running()?, Vec::new());
    for callee in facts.callees.iter().filter(|callee| callee.is_named) {
        let mut state = state(facts, callee, presented);
        let url = callee.address.as_ref().filter(|_| state == State::Live || callee.known.is_some()).map(|it| &*it.url);
        let in_template = running.latest().and_then(|workload| workload.address_of(&callee.key));
        let mut flaws = Vec::new();
        if let (State::Live, Some(peer @ Peer { spec: Some(spec), .. })) = (state, &callee.peer) {
            flaws.extend(left_out::between(facts, peer).filter(|it| it.fails_now).map(|it| it.message));
            flaws.extend(store.into_iter().flat_map(|store| flaws::of_callee(peer, store)));
            flaws.extend(first_flaw(draft, &peer.key, &spec.signing, &peer.pods)?);
        }
        if state == State::Live && in_template.is_some_and(|url| !callee.answers_at(url)) {
            state = State::Moved;
        }
        let mut message = explain(facts, callee, state);
        match message.clone() {
            None => {}
            Some(message) if callee.known.is_some() => draft.warn(Reason::ConnectionNotLive, message),
            Some(message) if state == State::AwaitingTrust => draft.block(Reason::ConnectionStarting, message),
            Some(message) if facts.has_run => draft.warn(Reason::ConnectionNotLive, message),
            Some(message) if state == State::AwaitingRoot => draft.block(Reason::ConnectionStarting, message),
            Some(message) => draft.block(Reason::ConnectionPending, message),
        }
        if let (State::Live, Some(flaw)) = (state, flaws.first()) {
            (state, message) = (State::Unverifiable, Some(flaw.clone()));
        }
        flaws.into_iter().for_each(|flaw| draft.warn(Reason::CertificateUnverifiable, flaw));
        if state == State::Live && in_template.is_some() && in_template != url {
            message = explain(facts, callee, State::Moved);
        }
        statuses.push(ConnectionStatus {
            direction: Direction::To,
            name: Some(callee.key.name.to_string()),
            namespace: callee.key.namespace.to_string(),
            state,
            url: in_template.or(url).map(str::to_owned),
            message: message.or_else(|| flaws::as_client(facts, callee.peer.as_ref()?)),
        });
    }
    let is_called = facts.staying_callers().next().is_some();
    let flaws = if is_called { flaws::as_server(&facts.own, &facts.pods) } else { Vec::new() };
    let first = if is_called { first_flaw(draft, &facts.own, &facts.spec.signing, &facts.pods)? } else { None };
    left_out::report(draft, facts);
    statuses.extend(callers(draft, facts, flaws.first().or(first.as_ref())));
    flaws.into_iter().for_each(|flaw| draft.warn(Reason::CertificateUnverifiable, flaw));
    draft.plan.status_mut().connections = statuses;
    Ok(())
}

/// A first certificate that every client would refuse reaches no copy, so only its Secret shows the flaw.
fn first_flaw(draft: &Draft, app: &Key, signing: &Signing, pods: &Pods) -> Step<Option<String>> {
    let (Signing::Issued { secret, .. }, []) = (signing, &pods.copies[..]) else { return Ok(None) };
    // Looking for a Secret that has yet to be issued would cost a request.
    let certificate = peers::follow(draft.world, &app.sibling(Kind::Certificate, &service_certificate(&app.name)))?;
    if !certificate.is_some_and(|live| live.certificate().is_some_and(|state| state.is_ready)) {
        return Ok(None);
    }
    let live = draft.world.lookup(&app.sibling(Kind::Secret, secret))?;
    Ok(live.and_then(|live| Some(flaws::describe(app, &live.leaf()?.flaw.as_ref()?.to_string()))))
}

fn explain(facts: &Facts, callee: &Callee, state: State) -> Option<String> {
    let (key, Key { name, namespace, .. }) = (&callee.key, &facts.own);
    let consent =
        || format!("does not exist, or lacks {{name: {name}, namespace: {namespace}}} in spec.connections.from");
    Some(match (state, callee.sight) {
        (State::AwaitingConsent, _) => format!("Callee {key} {}", consent()),
        (State::Lost, _) => format!("Callee {key} {}. The pods keep its last address", consent()),
        (State::Moved, _) => {
            format!("Callee {key} is now at {}, which the pods have yet to get", callee.address.as_ref()?.url)
        }
        (State::Unwatched, Sight::Unlisted { is_passed_over }) => {
            let caveat = if is_passed_over { PASSED_OVER } else { "" };
            format!("Callee {key} is in a namespace that the operator cannot list{caveat}")
        }
        (State::Unwatched, _) => format!("Callee {key} is in a namespace that the operator does not watch"),
        (State::AwaitingTrust, _) if callee.known.is_some() => {
            format!("Calls to {key} may fail, until each side's pods all trust the other's root")
        }
        (State::AwaitingTrust, _) => Wait::Callee(key.clone()).to_string(),
        (State::AwaitingRoot, _) if callee.peer.as_ref().is_some_and(|peer| peer.origin.is_known) => {
            format!("The certificate of callee {key} comes without its root. List that in spec.trust.configMaps")
        }
        (State::AwaitingRoot, _) => format!("Waiting for the root of callee {key} to be known"),
        (State::Live | State::Allowed | State::Unverifiable | State::Unknown, _) => return None,
    })
}

/// Each entry of `from`, and then each caller that only its namespace's entry admits.
fn callers(draft: &Draft, facts: &Facts, flaw: Option<&String>) -> Vec<ConnectionStatus> {
    let status = |namespace: &str, name: Option<&str>, (state, message)| ConnectionStatus {
        direction: Direction::From,
        name: name.map(str::to_owned),
        namespace: namespace.to_owned(),
        state,
        url: None,
        message,
    };
    let state = |caller: &Peer| {
        if let Some(refusal) = left_out::between(facts, caller).find(|it| it.fails_now) {
            return (State::Unverifiable, Some(refusal.message));
        }
        let roots = caller.origin.awaited_roots();
        let is_trusted = match caller.exchanges_calls {
            _ if facts.spec.signing == Signing::Nobody => true,
            _ if facts.pods.are_unknown => roots.is_empty(),
            true => !may_fail(&caller.pods, &facts.own, &facts.pods),
            false => facts.pods.let_in_all(&roots),
        };
        match flaw {
            _ if !is_trusted => (State::AwaitingTrust, None),
            Some(flaw) => (State::Unverifiable, Some(flaw.clone())),
            None => (State::Live, None),
        }
    };
    let live = || facts.staying_callers();
    let entries = facts.spec.admitted.iter().map(|entry| {
        let unseen = |why: &str| (State::Unwatched, Some(format!("The NetworkPolicy admits it. {why}")));
        let state = match facts.unlisted_callers.iter().find(|it| entry.covers(&it.key)) {
            _ if !draft.world.watches(&entry.namespace) => {
                unseen("The operator does not watch its namespace, so cannot trust its root")
            }
            Some(caller) => {
                let effect =
                    if caller.is_passed_over { PASSED_OVER } else { ", so the pods keep the roots that they have" };
                unseen(&format!("The operator cannot list its namespace{effect}"))
            }
            None => {
                live().find(|it| entry.name.is_some() && entry.covers(&it.key)).map_or((State::Allowed, None), state)
            }
        };
        status(&entry.namespace, entry.name.as_deref(), state)
    });
    let is_named = |caller: &Peer| facts.spec.admitted.iter().any(|it| it.name.is_some() && it.covers(&caller.key));
    let unnamed = live().filter(|caller| !is_named(caller)).take(MOST_CALLERS_LISTED);
    entries.chain(unnamed.map(|caller| status(&caller.key.namespace, Some(&caller.key.name), state(caller)))).collect()
}
