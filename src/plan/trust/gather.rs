//! Reads the facts of trust from the cluster.

use super::{
    facts::Facts,
    listed,
    origin::Origin,
    peers, public, room,
    roots::{self, Root},
    sharers, status,
    unmanaged::Unmanaged,
};
use crate::{
    api::runtime::{JAVA, Library},
    certs::RootId,
    plan::{
        draft::Draft,
        kind::Kind,
        observed::{Bundle, Group, Live, Member, Signing, UNKNOWN_SPAN, Workload},
        policy::{self, Urgency, Wait},
        world::Step,
    },
    time::{earlier, later, until},
};

pub fn gather(draft: &mut Draft) -> Step<Facts> {
    let (app, world, own, running) = (draft.app, draft.world, draft.component().clone(), draft.running()?);
    let workload = running.latest();
    let mut spec = Member::of(app);
    let mut is_member = app.component.is_member();
    if let Some(workload) = workload.filter(|_| draft.is_frozen()) {
        spec.signing = peers::signing_in_use(world, &own, &app.certificate_name(), &spec.signing, workload)?;
        is_member = workload.copy().is_some();
    }
    let pods =
        if is_member { peers::pods_of(world, &own, &Vec::from_iter(running.all()))? } else { Default::default() };
    let named = workload.and_then(|workload| workload.named_copy(draft.is_frozen()));
    let mounted = pods.copies.iter().find(|stored| Some(&*stored.key.name) == named).cloned();
    let has_run = workload.is_some() || app.has_launched();
    let held = mounted.clone().or_else(|| pods.copies.last().filter(|_| has_run).cloned());
    let is_edited = held.as_ref().is_some_and(|held| held.copy.notes.intent != app.trust_digest());
    // An edit may have to wait, and the pods that run Java get new roots meanwhile.
    if is_edited && held.as_ref().is_some_and(|held| held.copy.has_identity_store) {
        spec.runtime = spec.runtime.filter(|runtime| runtime.library == Library::Java).or(Some(&JAVA));
    }

    let mut facts = Facts {
        origin: origin(draft, &spec, is_member, workload.is_some())?,
        is_joining: is_member && workload.is_some_and(|it| !it.mounts_copy_of_certificate()),
        served_root: match &mounted {
            Some(mounted) => mounted.copy.notes.root.map(|root| root.id),
            None => workload.map_or(Ok(None), |workload| recorded_root(draft, workload))?,
        },
        unused_since: status::unused_since(&app.component.status),
        delay: draft.settings.trust_bundle_delay,
        holds_rotation: draft.settings.holds_rotation,
        distrusted: draft.settings.distrusted_roots.clone(),
        is_passed_over: draft.settings.passed_over.contains(&own),
        now: draft.now,
        own,
        spec,
        is_member,
        pods,
        mounted,
        held,
        has_run,
        is_edited,
        newer_root: None,
        callees: Vec::new(),
        callers: Vec::new(),
        unlisted_callers: Vec::new(),
        sharers: Default::default(),
        unmanaged: Default::default(),
        listed: Vec::new(),
        listed_for_callers: Vec::new(),
        lacks_listed: false,
        crowded_out: Default::default(),
        public: Default::default(),
        in_bundle: Vec::new(),
        client_waits: Vec::new(),
        expires: None,
        urgencies: Vec::new(),
    };
    if is_member {
        facts.public = public::gather(draft, named, facts.spec.loader())?;
    }
    add_own_certificate(draft, &mut facts, workload)?;
    add_clients(draft, &mut facts)?;
    if is_member {
        facts.unlisted_callers = peers::unlisted_callers(draft, &facts.spec)?;
        facts.callees = peers::callees(draft, &facts, workload)?;
        facts.callers = peers::callers(draft, &facts)?;
        listed::add(draft, &mut facts)?;
        facts.unmanaged = unmanaged(draft, &facts)?;
    }
    if is_member || !facts.client_waits.is_empty() || facts.is_moving() || is_bundle_changing(&facts) {
        facts.sharers = sharers::gather(draft, &facts)?;
    }
    facts.crowded_out = room::crowded_out(&facts);
    Ok(facts)
}

/// An older record may not name its root, which the Secret then shows.
fn recorded_root(draft: &Draft, workload: &Workload) -> Step<Option<RootId>> {
    match workload.served().and_then(|served| served.root) {
        Some(root) => Ok(Some(root)),
        None => Ok(peers::root_in_secret(draft.world, draft.component(), workload)?.map(|root| root.mark.id)),
    }
}

/// A component that is no member takes part only in the changes of its namespace's default issuer.
fn origin(draft: &Draft, spec: &Member, is_member: bool, is_running: bool) -> Step<Origin> {
    let has_default_issuer = !draft.app.is_legacy() && matches!(spec.signing, Signing::Issued { issuer: None, .. });
    // In a namespace with no bundle nothing has been issued, and a look at its CA would cost a request.
    let has_begun = || Ok(is_running || draft.lookup(Kind::ConfigMap, Bundle::NAME)?.is_some());
    match is_member || (has_default_issuer && draft.world.serves(Kind::Certificate)? && has_begun()?) {
        true => Origin::read(draft.world, draft.app.namespace, &spec.signing),
        false => Ok(Origin::default()),
    }
}

/// How the certificate that pods hold compares with the newest, and how urgent its replacement is.
fn add_own_certificate(draft: &mut Draft, facts: &mut Facts, workload: Option<&Workload>) -> Step {
    let is_lost = facts.is_member && facts.mounted.is_none() && workload.is_some_and(|it| it.copy().is_some());
    if let Signing::Issued { secret, .. } = &facts.spec.signing
        && facts.origin.roots.len() > 1
        && facts.served_root.is_some()
    {
        let newest = draft.lookup(Kind::Secret, secret)?;
        let root = newest.as_deref().and_then(Live::leaf).and_then(|leaf| roots::above(leaf, &facts.origin.roots));
        facts.newer_root = root.map(|root| root.mark.id).filter(|root| !facts.serves(*root));
    }
    let span = match &facts.mounted {
        Some(mounted) => mounted.live.leaf().map(|leaf| (leaf.chain_starts, leaf.chain_expires)),
        None => workload.and_then(|it| it.served_span(draft.app.component)),
    };
    // A rollout that has lost its copy leaves the pods on what they had before.
    let stranded = if is_lost { workload.and_then(|it| it.pods_expire(draft.app.component)) } else { None };
    let span = span.map(|(starts, ends)| match stranded.filter(|sooner| *sooner < ends) {
        Some(sooner) => (earlier(sooner, until(ends, starts).min(UNKNOWN_SPAN)), sooner),
        None => (starts, ends),
    });
    facts.expires = span.map(|(_, ends)| ends);
    let trusted = facts.mounted.iter().flat_map(|mounted| &mounted.copy.notes.trusts);
    // A certificate that went out early may be under a root that its copy does not note.
    let anchor = facts.mounted.as_ref().and_then(|mounted| Some(mounted.live.leaf()?.lineage.anchor?.id));
    let urgencies = [
        (Urgency::Distrusted, facts.served_root.or(anchor).is_some_and(|root| facts.is_distrusted(root))),
        (Urgency::Expiring, span.is_some_and(|(starts, ends)| draft.has_reached(policy::last_call(starts, ends)))),
        (Urgency::KeyLeaked, facts.public.is_tainted || trusted.map(|root| root.id).any(|it| facts.is_distrusted(it))),
        (Urgency::Lost, is_lost),
        (Urgency::Starting, workload.is_none() || (is_lost && facts.pods.uncopied_root.is_none())),
    ];
    facts.urgencies = urgencies.into_iter().filter_map(|(urgency, holds)| holds.then_some(urgency)).collect();
    Ok(())
}

/// Clients that the operator does not run cannot say that they have a root, so they are given time.
fn add_clients(draft: &Draft, facts: &mut Facts) -> Step {
    let mut delays = Vec::new();
    if facts.origin.groups.contains(&Group::Namespace) {
        let live = draft.lookup(Kind::ConfigMap, Bundle::NAME)?;
        if live.as_ref().is_none_or(|live| live.is_shared_by_us()) {
            let bundle = live.as_deref().and_then(Live::bundle);
            facts.in_bundle = bundle.iter().flat_map(|it| &it.authorities).map(|it| it.mark.id).collect();
            if facts.origin.roots.iter().any(|root| !facts.in_bundle.contains(&root.mark.id)) {
                facts.client_waits.push(Wait::Bundle);
            }
            delays.extend(bundle.and_then(|bundle| bundle.trusted_from));
        }
    }
    // A member's Route, ServiceMonitor and binding get the root too.
    // One that has lost its copy notes no start to count from.
    if facts.mounted.is_some() && facts.is_moving() {
        delays.extend(status::trust_began(draft, facts).map(|began| later(began, facts.delay)));
    }
    facts.client_waits.extend(delays.into_iter().max().filter(|end| *end > facts.now).map(Wait::Delay));
    Ok(())
}

/// At rest every root that the member knows is someone's present one, so nothing is read.
fn unmanaged(draft: &mut Draft, facts: &Facts) -> Step<Unmanaged> {
    let noted = facts.held_notes().into_iter().flat_map(|notes| notes.groups.iter().chain(&notes.former_groups));
    let left: Vec<_> = noted.filter(|group| !facts.origin.groups.contains(group)).collect();
    let is_foreign = |root: &Root| !roots::has(&facts.origin.roots, root.mark.id);
    let held: Vec<_> = facts.held.iter().flat_map(|held| held.store()).filter(is_foreign).collect();
    let mut others = facts.origin.former.clone();
    if is_bundle_changing(facts) {
        let bundle = draft.lookup(Kind::ConfigMap, Bundle::NAME)?;
        let listed = bundle.as_deref().and_then(Live::bundle).into_iter().flat_map(|bundle| &bundle.authorities);
        roots::add(&mut others, listed.map(Root::from));
    }
    let peers = facts.callees.iter().flat_map(|callee| &callee.peer).chain(&facts.callers);
    let present: Vec<_> = peers.flat_map(|peer| &peer.origin.roots).chain(&facts.listed).map(|it| it.mark.id).collect();
    // A peer may still be on an issuer that the member has left, and move on before that issuer's Certificates do.
    roots::add(&mut others, held.iter().filter(|root| !left.is_empty() || !present.contains(&root.mark.id)).cloned());
    others.retain(is_foreign);
    let groups: Vec<_> = facts.origin.groups.iter().chain(left).collect();
    let mut found = Unmanaged::of_groups(draft, &groups, &facts.origin.roots, &others)?;
    let bundled: Vec<_> = held.into_iter().filter(|root| facts.in_bundle.contains(&root.mark.id)).collect();
    found.add_keepers_of_bundle(draft, &bundled)?;
    found.look_again_at_expiry(draft);
    Ok(found)
}

fn is_bundle_changing(facts: &Facts) -> bool {
    facts.in_bundle.iter().any(|root: &RootId| !roots::has(&facts.origin.roots, *root))
}
