//! The other components of a preview's input, as far as connections need them.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    api::{Api, Component},
    plan::{App, Facts, Key, Kind, Live, Member, Provenance, Signing, foreseen_flaws, given},
    sandbox::{placeholders::PLACEHOLDER, store::Object, world::Sandbox},
};

#[derive(Default)]
pub struct Peers {
    /// `None` for a component that is no member. As with `kubectl apply`, the last of one name counts.
    components: HashMap<Key, Option<Member>>,
    /// Those that name each callee.
    callers: HashMap<Key, Vec<Key>>,
    /// What its callers would find wrong with a component's certificate, where its spec shows that.
    flaws: HashMap<Key, Vec<String>>,
}

impl Peers {
    pub fn add(&mut self, component: &Component) {
        let (key, member) = (key_of(component), component.is_member().then(|| Member::of(App::new(component))));
        for callee in member.iter().flat_map(|member| &member.callees) {
            self.callers.entry(callee.clone()).or_default().push(key.clone());
        }
        let is_issued = member.as_ref().is_some_and(|member| matches!(member.signing, Signing::Issued { .. }));
        let asked = App::new(component).service.certificate.as_ref().filter(|_| is_issued);
        self.flaws.insert(key.clone(), asked.map(|asked| foreseen_flaws(&key, asked)).unwrap_or_default());
        self.components.insert(key, member);
    }

    /// Takes out of the spec each callee that has not agreed, and returns a warning for each, and for each flaw of the rest.
    pub(super) fn drop_unresolved(&self, component: &mut Component) -> Vec<String> {
        let (own, mut warnings) = (key_of(component), Vec::new());
        let Some(connections) = &mut component.spec.connections else { return warnings };
        connections.to.retain(|callee| {
            let key = Key::new(Kind::Component, given(&callee.namespace).unwrap_or(&own.namespace), &callee.name);
            let why = match self.components.get(&key) {
                Some(Some(member)) if member.admits(&own) => {
                    warnings.extend(self.flaws.get(&key).into_iter().flatten().cloned());
                    return true;
                }
                Some(_) => format!(
                    "lacks {{name: {}, namespace: {}}} in spec.connections.from, which a first rollout would wait for",
                    own.name, own.namespace
                ),
                None if self.components.contains_key(&Key { kind: Kind::LegacyComponent, ..key.clone() }) => {
                    format!("is of {}, which has no connections", Api::Legacy.api_version())
                }
                None => "is not in the input or is invalid".to_owned(),
            };
            warnings.push(format!("Callee {key} {why}, so {} is left out", callee.variable()));
            false
        });
        warnings
    }

    /// Its callees, and one caller to stand for all, since only whether some has a root can show in a preview.
    pub(super) fn put_around(&self, component: &Component, sandbox: &mut Sandbox) {
        if !component.is_member() {
            return;
        }
        let (own, spec) = (key_of(component), Member::of(App::new(component)));
        let find = |key: &Key| Some((key.clone(), self.components.get(key)?.as_ref()?));
        let callers = self.callers.get(&own).into_iter().flatten().filter(|key| spec.admits(key)).filter_map(find);
        let caller = callers.into_iter().find(|(_, it)| it.signing != Signing::Nobody && it.callees.contains(&own));
        for (key, peer) in spec.callees.iter().filter_map(find).chain(caller) {
            let facts = Facts::Member(as_seen_by(&own, peer).into());
            let live = Live { facts, ..Live::read(key.kind, &Value::Null, &Provenance::UNKNOWN) }.into();
            sandbox.store.set(&key, Some(Object { live, found: None, changed: None, sent: None }.into()));
        }
    }
}

/// Without its other connections, and with a certificate that needs no issuer.
fn as_seen_by(viewer: &Key, peer: &Member) -> Member {
    Member {
        callees: peer.callees.iter().filter(|callee| *callee == viewer).cloned().collect(),
        admitted: peer.admitted.iter().filter(|entry| entry.covers(viewer)).cloned().collect(),
        address: peer.address.clone(),
        application: peer.application.clone(),
        is_suspended: false,
        signing: match peer.signing {
            Signing::Nobody => Signing::Nobody,
            _ => Signing::Provided { secret: PLACEHOLDER.to_owned() },
        },
        lists_roots: peer.lists_roots,
        runtime: peer.runtime,
        is_mutual: peer.is_mutual,
        is_frozen: false,
    }
}

pub fn key_of(component: &Component) -> Key {
    let app = App::new(component);
    Key::new(Kind::of_component(component.api), app.namespace, app.name)
}
