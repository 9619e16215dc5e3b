use serde_json::{Value, json};

use super::*;
use crate::{
    certs::RootMark,
    plan::{INSTANCE_LABEL, Tally},
};

fn key(kind: Kind, name: &str) -> Key {
    Key::new(kind, "shop", name)
}

fn app() -> Key {
    key(Kind::Component, "app")
}

fn object(version: u64, rest: Value) -> Reply {
    let mut object = json!({"metadata": {"resourceVersion": version.to_string()}});
    crate::json::merge(&mut object, rest);
    Reply::of(&object)
}

/// A child of [`app`]. Its generation stands for whatever a plan would notice.
fn child(version: u64, generation: i64) -> Reply {
    let owner = json!({"apiVersion": "rc.app.stacks/v1", "kind": "RuntimeComponent", "name": "app", "uid": "1"});
    let labels = json!({INSTANCE_LABEL: "app"});
    object(version, json!({"metadata": {"generation": generation, "labels": labels, "ownerReferences": [owner]}}))
}

fn watch(cache: &Cache, key: &Key, object: &Reply) -> Vec<Wake> {
    cache.change(key, object.version().unwrap(), None, || object.parse().ok())
}

fn reply(cache: &Cache, reader: &Key, key: &Key, object: &Reply) -> Vec<Wake> {
    cache.take_in(reader, key, cache.ticket(key), Outcome::Found(object)).unwrap().1
}

#[test]
fn a_child_wakes_its_owner_only_for_news_that_a_plan_could_see() {
    let (cache, service) = (Cache::default(), key(Kind::Service, "app"));
    let owner = [Wake::Owner(app(), Priority::Prompt)];
    assert_eq!(reply(&cache, &app(), &service, &child(5, 1)), [], "its own write");
    assert_eq!(watch(&cache, &service, &child(5, 1)), [], "the echo of that write");
    assert_eq!(watch(&cache, &service, &child(4, 2)), [], "older news");
    assert_eq!(watch(&cache, &service, &child(6, 1)), [], "a change to nothing that we read");
    assert_eq!(watch(&cache, &service, &child(7, 2)), owner);
    assert_eq!(cache.delete(&service, 8), owner);
}

#[test]
fn an_edit_to_a_component_differs_from_a_change_of_its_status() {
    let cache = Cache::default();
    let component = |version, generation| object(version, json!({"metadata": {"generation": generation}}));
    let (first, since) = (component(1, 1), cache.begin_list());
    assert_eq!(
        cache.change(&app(), 1, Some(since), || first.parse().ok()),
        [Wake::Edited(app(), Priority::Background)]
    );
    assert_eq!(watch(&cache, &app(), &component(2, 1)), [Wake::StatusChanged(app())]);
    assert_eq!(reply(&cache, &app(), &app(), &component(3, 1)), []);
    assert_eq!(watch(&cache, &app(), &component(4, 2)), [Wake::Edited(app(), Priority::Prompt)]);
}

#[test]
fn a_restored_cluster_may_give_another_spec_the_same_generation() {
    let cache = Cache::default();
    let component = |version, image| {
        object(version, json!({"kind": "RuntimeComponent", "metadata": {"generation": 2}, "spec": {"image": image}}))
    };
    watch(&cache, &app(), &component(500, "forgotten"));
    let (listed, since) = (component(200, "next"), cache.begin_list());
    assert_eq!(cache.change(&app(), 200, Some(since), || listed.parse().ok()), [Wake::Edited(app(), Priority::Prompt)]);
    assert_eq!(watch(&cache, &app(), &component(201, "next")), [Wake::StatusChanged(app())]);
}

#[test]
fn a_secret_is_kept_only_while_some_component_follows_it() {
    let (cache, secret, other) = (Cache::default(), key(Kind::Secret, "tls"), key(Kind::Component, "other"));
    assert_eq!(cache.change(&secret, 1, None, || unreachable!("a Secret's event is never parsed")), []);
    cache.follow(&app(), &secret);
    reply(&cache, &app(), &secret, &object(1, json!({})));
    cache.end_pass(&app());
    assert!(cache.known(&other, &secret).is_some());
    assert_eq!(cache.change(&secret, 2, None, || None), [Wake::Readers(vec![app()], Priority::Prompt)]);
    assert!(cache.known(&app(), &secret).is_none(), "the stale copy was kept");

    cache.end_pass(&app());
    assert_eq!(cache.change(&secret, 3, None, || None), []);
}

#[test]
fn a_reply_that_a_change_has_overtaken_is_not_kept() {
    let (cache, secret) = (Cache::default(), key(Kind::Secret, "tls"));
    cache.follow(&app(), &secret);
    let ticket = cache.ticket(&secret);
    cache.change(&secret, 2, None, || None);
    cache.take_in(&app(), &secret, ticket, Outcome::Found(&object(1, json!({})))).unwrap();
    cache.end_pass(&app());
    assert!(cache.known(&app(), &secret).is_none());
}

#[test]
fn a_strangers_object_is_known_only_to_the_pass_that_met_it() {
    let (cache, service) = (Cache::default(), key(Kind::Service, "app"));
    reply(&cache, &app(), &service, &object(1, json!({})));
    assert!(matches!(cache.known(&app(), &service), Some(Ok(Some(_)))));
    assert!(cache.known(&key(Kind::Component, "other"), &service).is_none());
    cache.end_pass(&app());
    assert!(cache.known(&app(), &service).is_none());
}

#[test]
fn a_new_list_exposes_what_happened_in_the_gap() {
    let (cache, service, secret) = (Cache::default(), key(Kind::Service, "app"), key(Kind::Secret, "tls"));
    watch(&cache, &service, &child(1, 1));
    cache.follow(&app(), &secret);
    reply(&cache, &app(), &secret, &object(1, json!({})));
    assert_eq!(cache.end_list(Kind::Service, "elsewhere", cache.begin_list()), []);
    assert_eq!(cache.end_list(Kind::Service, "", cache.begin_list()), [Wake::Owner(app(), Priority::Background)]);
    assert_eq!(
        cache.end_list(Kind::Secret, "", cache.begin_list()),
        [Wake::Readers(vec![app()], Priority::Background)]
    );
    assert!(cache.get(&service).is_none());
}

#[test]
fn a_certificate_is_found_by_the_secret_that_it_writes_now() {
    let (cache, certificate) = (Cache::default(), key(Kind::Certificate, "a"));
    for (version, secret) in [(1, "first"), (2, "second")] {
        watch(&cache, &certificate, &object(version, json!({"spec": {"secretName": secret}})));
    }
    let writers = |secret| cache.linked(&key(Kind::Certificate, secret)).len();
    assert_eq!((writers("first"), writers("second")), (0, 1));
    cache.clear(Kind::Certificate);
    assert_eq!(writers("second"), 0);
}

#[test]
fn a_standing_census_is_what_a_fresh_one_would_be_and_wakes_only_when_it_changes() {
    let roots = ["000000000000000a", "000000000000000b", "000000000000000c"].map(|id| {
        let mut mark = json!(RootMark::default());
        mark["id"] = id.into();
        serde_json::from_value::<RootMark>(mark).unwrap()
    });
    let group = Topic::group("shop", &serde_json::from_value(json!("namespace")).unwrap());
    let question = Question { roots: vec![roots[0].id], ..Question::about(group, Rc::default()) };
    let (cache, mut rng, mut changes) = (Cache::default(), fastrand::Rng::with_seed(1), 0);
    for version in 1..500 {
        let (before, member) = (cache.census(&app(), &question), rng.char('a'..='c').to_string());
        let copy = key(Kind::Copy, &format!("{member}-{}", rng.u8(..2)));
        let trusts: Vec<_> = roots.iter().filter(|_| rng.u8(..4) > 0).collect();
        let groups = rng.choice([json!(["namespace"]), json!([{"cluster": "other"}])]);
        let notes = json!({"root": rng.choice(roots), "trusts": trusts, "circles": groups});
        let mut secret: Value = child(version, 1).parse().unwrap();
        secret["data"] = json!({".roots-pem": ""});
        secret["metadata"]["namespace"] = "shop".into();
        secret["metadata"]["labels"] = json!({Kind::Copy.watched_label(): member});
        secret["metadata"]["annotations"] = json!({"rc.app.stacks/holds": notes.to_string()});
        let wakes =
            if rng.u8(..4) == 0 { cache.delete(&copy, version) } else { watch(&cache, &copy, &Reply::of(&secret)) };

        let related = cache.related(&question.group);
        let fresh = Tally::take(&question, related.iter().map(|(key, live)| (key, live))).census();
        assert_eq!(*cache.census(&app(), &question), fresh, "{version}");
        assert_eq!(wakes.contains(&Wake::Readers(vec![app()], Priority::Prompt)), *before != fresh, "{version}");
        changes += usize::from(*before != fresh);
    }
    assert!(changes > 100, "{changes}");
}

#[test]
fn an_object_wakes_those_who_followed_it_in_their_last_pass() {
    let (cache, secret) = (Cache::default(), key(Kind::Secret, "shared"));
    let [a, b] = ["a", "b"].map(|name| key(Kind::Component, name));
    let passes: [&[&Key]; 6] = [&[&a, &b], &[&a, &b], &[&b], &[&b, &a, &a], &[], &[&a]];
    for (version, followers) in (1..).zip(passes) {
        followers.iter().for_each(|reader| cache.follow(reader, &secret));
        [&a, &b].into_iter().for_each(|reader| cache.end_pass(reader));
        let mut woken = match watch(&cache, &secret, &object(version, json!({}))).pop() {
            Some(Wake::Readers(readers, _)) => readers,
            _ => Vec::new(),
        };
        woken.sort();
        let expected: Vec<_> = [&a, &b].into_iter().filter(|it| followers.contains(it)).cloned().collect();
        assert_eq!(woken, expected, "pass {version}");
    }
}
