//! Every handshake that could have happened between pods that were ready at the same time.

use super::App;
use crate::support::{
    kubelet::{Files, Moment, Pod},
    verifiers::{Handshake, Roots, Verifier},
    *,
};

/// Each handshake is judged at the last time at which it was possible.
#[derive(Default)]
pub struct Calls(Vec<(String, Handshake)>);

/// What one side of a call held, and for how long.
struct Party {
    name: String,
    chain: String,
    roots: Roots,
    from: Moment,
    until: Moment,
}

impl Calls {
    /// In both directions, as under mutual TLS.
    pub fn between(caller: &App, callee: &App) -> Self {
        Self::mutual(caller, callee, App::history)
    }

    fn mutual(caller: &App, callee: &App, pods: fn(&App) -> Vec<Pod>) -> Self {
        let mut calls = Self::default();
        let (callers, callees) = (parties(pods(caller), |it| it.roots), parties(pods(callee), |it| it.callers));
        calls.add(&callers, &callees, &callee.host());
        calls.add(&callees, &callers, &caller.host());
        calls
    }

    pub(super) fn from_reader(bundles: &[(Moment, String)], server: &App) -> Self {
        let ends = bundles.iter().skip(1).map(|(replaced, _)| *replaced).chain([present()]);
        let reader = |((from, pem), until): (&(Moment, String), Moment)| Party {
            name: format!("the bundle at version {}", from.version),
            chain: String::new(),
            roots: Roots::from_pem(pem),
            from: *from,
            until,
        };
        let mut calls = Self::default();
        let readers: Vec<_> = bundles.iter().zip(ends).map(reader).collect();
        calls.add(&readers, &parties(server.history(), |it| it.roots), &server.host());
        calls
    }

    /// Only those between the pods that run now, as they would go at another time.
    pub fn between_present_pods(caller: &App, callee: &App, time: i64) -> Self {
        let mut calls = Self::mutual(caller, callee, App::pods);
        calls.0.iter_mut().for_each(|(_, handshake)| handshake.time = time);
        calls
    }

    fn add(&mut self, clients: &[Party], servers: &[Party], host: &str) {
        for pod in servers {
            for client in clients.iter().filter(|client| client.from < pod.until && pod.from < client.until) {
                let (chain, roots) = (pod.chain.clone(), client.roots.clone());
                let handshake = Handshake { chain, host: host.into(), roots, time: client.until.min(pod.until).time };
                self.0.push((format!("{} calling {}", client.name, pod.name), handshake));
            }
        }
    }

    pub fn refusals(&self, verifier: Verifier) -> Vec<String> {
        assert!(!self.0.is_empty(), "no call was possible");
        let (calls, handshakes): (Vec<_>, Vec<_>) = self.0.iter().cloned().unzip();
        let verdicts = calls.iter().zip(verifier.judge(&handshakes));
        verdicts.filter_map(|(call, verdict)| Some(format!("{verifier:?}, {call}: {}", verdict.err()?))).collect()
    }

    #[track_caller]
    pub fn assert_accepted_by(&self, verifiers: &[Verifier]) {
        let refusals: Vec<_> = verifiers.iter().flat_map(|verifier| self.refusals(*verifier)).collect();
        assert!(refusals.is_empty(), "calls failed:\n{}", refusals.join("\n"));
    }

    /// What passes OpenSSL's strict checks passes its usual ones.
    #[track_caller]
    pub fn assert_none_failed(&self) {
        self.assert_accepted_by(&[Verifier::StrictOpenSsl, Verifier::Jdk]);
    }
}

fn present() -> Moment {
    Moment { version: u64::MAX, time: now() }
}

fn parties(pods: Vec<Pod>, store: fn(Files) -> Roots) -> Vec<Party> {
    let party = |pod: Pod| {
        let (files, until) = (pod.files?, pod.ended_at.unwrap_or_else(present));
        Some(Party { name: pod.name, chain: files.chain.clone(), roots: store(files), from: pod.ready_at?, until })
    };
    pods.into_iter().filter_map(party).collect()
}
