//! Each rule of trust by itself. A row takes facts that were really gathered, and changes one.

use std::{collections::BTreeSet, rc::Rc, time::Duration};

use crate::{
    api::{Api, Component},
    certs::{Authority, RootId},
    plan::{
        app::App,
        draft::Draft,
        kind::Kind,
        observed::{Awaited, Live, Provenance},
        policy::{Urgency, Wait},
        tests::{
            fleet::member,
            model::{Ca, Cluster, Issued, KeyId},
            rotations::{API, NEW, OLD, WEB, on_company_ca, replace_company_ca},
        },
        trust::{
            self, Facts,
            roots::{self, Root},
            rules::{self, Offer},
            store,
        },
    },
    time::{earlier, later},
};

type Change<'a> = &'a dyn Fn(&mut Facts);

fn gathered(cluster: &Cluster) -> Facts {
    let key = member(WEB);
    let component = Component::salvage(Api::V1, &cluster.json(&key).to_string());
    trust::gather(&mut Draft::new(App::new(&component), &cluster.world(&key))).unwrap()
}

/// Every pod trusts both roots and presents the old one. Also gives the facts from before the change.
fn after_trust() -> (Cluster, Facts) {
    let mut cluster = on_company_ca();
    let before = gathered(&cluster);
    replace_company_ca(&mut cluster);
    cluster.settle();
    (cluster, before)
}

/// With no delay left to wait out.
fn cleared(cluster: &Cluster, change: Change) -> Facts {
    let mut facts = Facts { client_waits: Vec::new(), callers: Vec::new(), ..gathered(cluster) };
    change(&mut facts);
    facts
}

fn root(ca: Ca) -> Root {
    Root::from(&Authority::parse_all(ca.pem().as_bytes())[0])
}

fn id(ca: Ca) -> RootId {
    root(ca).mark.id
}

fn names(waits: impl IntoIterator<Item = Wait>) -> String {
    let name = |wait| format!("{wait:?}").split('(').next().unwrap().to_owned();
    waits.into_iter().map(name).collect::<Vec<_>>().join(" ")
}

macro_rules! peer {
    ($facts:ident) => {
        $facts.callees[0].peer.as_mut().unwrap()
    };
}

#[test]
fn any_one_who_may_present_a_root_keeps_it() {
    let (cluster, _) = after_trust();
    let (all, renewed) = (gathered(&cluster), OLD.but(|ca| ca.expires += 1));
    #[rustfmt::skip]
    let rows: [(Change, &[Ca], bool); _] = [
        (&|_| {}, &[], false),
        (&|it| it.origin.former = vec![root(OLD)], &[OLD], true),
        (&|it| it.origin.interim = Some(root(OLD)), &[OLD], true),
        (&|it| it.sharers.roots = vec![root(OLD)], &[OLD], true),
        (&|it| it.sharers.presented.clone_from(&all.sharers.presented), &[OLD], true),
        (&|it| it.in_bundle = vec![id(OLD)], &[OLD], true),
        (&|it| it.pods.copies.clone_from(&all.pods.copies), &[OLD], false),
        (&|it| peer!(it).origin.interim = Some(root(OLD)), &[OLD], true),
        (&|it| peer!(it).pods.uncopied_root = Some(root(OLD)), &[OLD], true),
        (&|it| peer!(it).pods.noted_roots = vec![id(OLD)], &[OLD], true),
        (&|it| (peer!(it).pods.uncopied_root, it.origin.groups) = (Some(root(OLD)), Vec::new()), &[OLD], false),
        (&|it| (it.in_bundle, peer!(it).origin.former) = (vec![id(OLD)], vec![root(renewed)]), &[renewed], true),
    ];
    for (row, (change, kept, is_own_change)) in rows.into_iter().enumerate() {
        let mut facts = cleared(&cluster, &|it| {
            (it.origin.former, it.sharers, it.in_bundle, it.pods) = Default::default();
            (peer!(it).origin.former, peer!(it).pods) = Default::default();
        });
        change(&mut facts);
        let store = store::must_trust(&facts, &all.held_notes().unwrap().callees, None);
        let outgoing: BTreeSet<_> = store.outgoing.iter().map(|it| it.mark).collect();
        let kept: BTreeSet<_> = kept.iter().map(|ca| root(*ca).mark).collect();
        assert_eq!(
            (store.unused.is_empty(), outgoing, store.is_own_change),
            (!kept.is_empty(), kept, is_own_change),
            "{row}"
        );
    }
    let facts = cleared(&cluster, &|it| peer!(it).origin.is_known = false);
    let store = store::must_trust(&facts, &all.held_notes().unwrap().callees, None);
    assert!(roots::has(&store.current, id(OLD)), "a peer whose issuer is broken is going nowhere");
}

#[test]
fn a_new_root_waits_for_just_these() {
    let (mut cluster, before) = after_trust();
    let behind = |it: &mut Facts| peer!(it).pods.copies.clone_from(&before.pods.copies);
    let lose = |it: &mut Facts| it.mounted = None;
    #[rustfmt::skip]
    let rows: [(Change, &str); _] = [
        (&|_| {}, ""),
        (&behind, "Peers"),
        (&|it| { behind(it); it.is_joining = true }, ""),
        (&|it| { behind(it); peer!(it).exchanges_calls = false }, ""),
        (&|it| { behind(it); peer!(it).is_passed_over = true }, ""),
        (&|it| { behind(it); lose(it) }, "Peers"),
        (&|it| { behind(it); it.served_root = Some(id(NEW)) }, ""),
        (&|it| { behind(it); lose(it); it.served_root = Some(id(NEW)) }, "Peers"),
        (&|it| { behind(it); lose(it); (it.served_root, it.is_passed_over) = (Some(id(NEW)), true) }, ""),
        (&|it| { lose(it); (peer!(it).pods.are_unknown, it.served_root) = (true, Some(id(NEW))) }, ""),
        (&|it| { behind(it); peer!(it).pods.cannot_come_back = true }, "Peers"),
        (&|it| { behind(it); lose(it); peer!(it).pods.cannot_come_back = true }, ""),
        (&|it| peer!(it).pods.are_unknown = true, "Peers"),
        (&|it| it.pods.copies.clone_from(&before.pods.copies), "Peers"),
        (&|it| it.sharers.close = Awaited::just(&member(API)), "Peers"),
        (&|it| { it.sharers.close = Awaited::just(&member(API)); lose(it) }, ""),
        (&|it| it.sharers.progressing = Awaited::just(&member(API)), "Sharers"),
        (&|it| it.sharers.unreadable = Some("back".into()), "Unreadable"),
        (&|it| it.holds_rotation = true, "Held"),
        (&|it| (it.holds_rotation, it.served_root) = (true, None), ""),
        (&|it| it.client_waits = vec![Wait::Bundle], "Bundle"),
    ];
    for (row, (change, expected)) in rows.into_iter().enumerate() {
        assert_eq!(names(rules::may_present(&cleared(&cluster, change), &[id(NEW)])), expected, "{row}");
    }
    let facts = cleared(&cluster, &|it| it.pods.are_unknown = true);
    assert_eq!(rules::may_present(&facts, &[]), [], "a certificate with no root gives nobody anything to trust");
    let facts = cleared(&cluster, &|it| (it.served_root, it.client_waits) = (None, vec![Wait::Bundle]));
    assert_eq!(rules::may_present(&facts, &[id(OLD)]), [], "only the issuer's present root is being spread");
    let order = rules::may_order(&cleared(&cluster, &|it| it.spec.is_suspended = true));
    assert_eq!(order.binding(), Some(&Wait::Suspended));

    cluster.unlistable = Some("back");
    let waits = |change: Change| {
        let mut facts = cleared(&cluster, change);
        facts.sharers = Default::default();
        names(rules::may_present(&facts, &[id(NEW)]).into_iter().chain(rules::may_replace_store(&facts)))
    };
    assert_eq!(waits(&|_| {}), "Unreadable");
    assert_eq!(waits(&|it| it.held = None), "");
    assert_eq!(waits(&|it| (it.held, it.pods.uncopied_root) = (None, Some(root(OLD)))), "Unreadable");
    assert_eq!(waits(&|it| (it.held, it.urgencies) = (None, vec![Urgency::Lost])), "UnlistedPeer");
    assert_eq!(waits(&|it| it.urgencies = vec![Urgency::Lost]), "Unreadable UnlistedPeer", "another copy will not do");
    assert_eq!(names(rules::doubt(&cleared(&cluster, &|it| it.sharers = Default::default()))), "Doubt");
}

#[test]
fn an_unused_root_waits_for_just_these() {
    let (cluster, minutes) = (after_trust().0, Duration::from_mins);
    #[rustfmt::skip]
    let rows: [(Change, u64, bool, &str); _] = [
        (&|_| {}, 2, false, ""),
        (&|_| {}, 1, false, "RetirementDelay"),
        (&|_| {}, 29, true, "RetirementDelay"),
        (&|_| {}, 30, true, ""),
        (&|it| it.holds_rotation = true, 2, false, "RetirementHeld"),
        (&|it| it.sharers.unreadable = Some("back".into()), 2, false, "Doubt"),
        (&|it| it.lacks_listed = true, 2, false, "Doubt"),
        (&|it| it.origin.is_known = false, 2, false, "Doubt"),
    ];
    for (row, (change, unused_for, is_own_change, expected)) in rows.into_iter().enumerate() {
        let mut facts = cleared(&cluster, change);
        facts.unused_since.insert(id(OLD), earlier(facts.now, minutes(unused_for)));
        let store = store::Store { unused: vec![root(OLD)], is_own_change, ..Default::default() };
        let waits = rules::may_retire(&facts, &store, id(OLD));
        assert!(waits.iter().filter_map(Wait::end).all(|end| end == later(facts.now, minutes(1))), "{row}");
        assert_eq!(names(waits), expected, "{row}");
    }
}

#[test]
fn a_certificate_waits_for_just_these() {
    let (cluster, _) = after_trust();
    let from = |ca| cluster.leaf_from(ca);
    let limited = Ca::Custom.but(|ca| ca.permitted = &["example.com"]).under(NEW);
    let forbidden = || Issued { names: vec!["web.shop.svc".to_owned()], ..from(limited) };
    let rootless = || Issued { lacks_root: true, ..from(Ca::Custom.under(Ca::Elsewhere)) };
    let unserved = |it: &mut Facts| it.served_root = Some(id(NEW));
    let plain = |it: &mut Facts| it.is_member = false;
    let trust_nothing = |it: &mut Facts| {
        peer!(it).pods.copies.iter_mut().for_each(|stored| Rc::make_mut(&mut stored.copy).notes.trusts.clear());
    };
    #[rustfmt::skip]
    let rows: [(Issued, bool, Change, &str); _] = [
        (from(NEW), true, &|_| {}, ""),
        (from(OLD), true, &|_| {}, ""),
        (from(OLD), true, &unserved, "UnknownRoot"),
        (from(OLD), true, &|it| { unserved(it); it.mounted = None }, ""),
        (from(OLD), true, &|it| { unserved(it); it.origin.interim = Some(root(OLD)) }, "UnknownRoot"),
        (from(OLD), true, &|it| (it.served_root, it.origin.interim) = (None, Some(root(OLD))), ""),
        (forbidden(), true, &|_| {}, "Unverifiable"),
        (forbidden(), false, &|_| {}, ""),
        (from(NEW), true, &|it| it.distrusted = vec![NEW.id()], "Unverifiable"),
        (from(Ca::Custom), true, &|_| {}, "UnknownRoot"),
        (from(Ca::Custom), true, &plain, "UnknownRoot"),
        (from(Ca::Custom), true, &|it| { plain(it); it.served_root = None }, ""),
        (rootless(), true, &plain, "Unverifiable"),
        (rootless(), false, &|it| it.origin = Default::default(), "UnknownRoot"),
        (rootless(), false, &|it| (it.origin, it.callees) = Default::default(), ""),
        (rootless(), false, &|it| { it.origin = Default::default(); trust_nothing(it) }, ""),
    ];
    for (row, (issued, is_issued, change, expected)) in rows.into_iter().enumerate() {
        let secret = Rc::new(Live::read(Kind::Secret, &issued.secret(), &Provenance::UNKNOWN));
        let offer = Offer { name: "tls", secret: &secret, is_issued };
        assert_eq!(names(rules::may_use(&cleared(&cluster, change), &offer)), expected, "{row}");
    }
}

#[test]
fn of_two_roots_above_a_chain_the_issuers_counts_unless_a_lost_copy_had_the_other() {
    let (cluster, renewed) = (after_trust().0, NEW.but(|ca| ca.expires += 1));
    let secret = Live::read(Kind::Secret, &cluster.leaf_from(NEW.under(OLD)).secret(), &Provenance::UNKNOWN);
    for (had, expected) in [(None, NEW), (Some(OLD), OLD), (Some(renewed), NEW)] {
        let facts = cleared(&cluster, &|it| it.pods.uncopied_root = had.map(root));
        let known = rules::known_root(&facts, secret.leaf().unwrap());
        assert_eq!(known.map(|it| it.mark), Some(root(expected).mark));
    }
}

#[test]
fn those_on_a_root_that_has_since_gained_a_key_identifier_are_named() {
    let (cluster, bare) = (after_trust().0, OLD.but(|ca| ca.key_id = KeyId::Absent));
    let mut facts = cleared(&cluster, &|it| {
        (it.origin.roots, it.origin.former) = (vec![root(OLD)], vec![root(bare)]);
        (it.callees, it.pods) = Default::default();
        it.sharers.presented.iter_mut().for_each(|(presented, _)| *presented = id(bare));
    });
    Rc::make_mut(&mut facts.held.as_mut().unwrap().copy).notes.trusts = vec![root(bare).mark];
    assert!(!store::must_trust(&facts, &[], None).presenters.is_empty());
}
