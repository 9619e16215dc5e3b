//! The six rules. Each exemption is one that the rules state, or is marked as inherent.

use super::{
    database,
    history::HOUR,
    log::labels,
    observation::{Instance, Observation},
    strangers,
    verifier::{Certificate, Certificates, Refusal},
};
use crate::{
    json::Json,
    plan::{
        Kind,
        tests::model::{START, mounted},
    },
};

/// Longer than the longest wait for a retry.
pub const MOMENT: i64 = 400;
/// Enough for several apps in a row to hold the only slot until their deadlines.
pub const PATIENCE: i64 = 50 * 60;
/// How long before its end a certificate must have been replaced.
pub const LAST_MOMENT: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    ConnectedAppsAccept,
    BundleAccepts,
    SharersAreWaitedFor,
    StuckSharersAreNot,
    NewAppsStart,
    CertificatesAreReplaced,
    WaitsEnd,
    AppsComeBack,
    JobsStart,
    DistrustApplies,
    EditsGoOut,
    UnusedRootsGo,
    UnusedCopiesGo,
    StatusGivesWhatPodsHold,
    StrangersStayOut,
    PublicRootsStay,
    OthersRootsStay,
    NothingLoops,
    EverythingEnds,
    NoWakeUpIsLost,
}

#[derive(Debug)]
pub struct Violation {
    pub rule: Rule,
    pub message: String,
}

pub type Outcome<T = ()> = Result<T, Violation>;

impl Rule {
    pub fn broken(self, message: String) -> Violation {
        Violation { rule: self, message }
    }
}

/// Something that a rule promises an app, and that it does not have yet.
pub struct Unmet {
    pub patience: i64,
    pub what: String,
}

pub fn unmet(patience: i64, what: impl Into<String>) -> Option<Unmet> {
    Some(Unmet { patience, what: what.into() })
}

impl Observation<'_> {
    /// Rule 1. It covers pods that are not ready, since they may turn ready at any moment.
    pub fn connected_apps_accept_each_others_certificates(&self) -> Outcome {
        let rule = Rule::ConnectedAppsAccept;
        self.accept(rule, |callee, caller| caller.calls_out_with().filter(|_| self.calls(caller, callee)))?;
        self.accept(rule, |caller, callee| self.calls(caller, callee).then_some(&callee.callers))
    }

    /// Rule 2, for those that do make progress. It also keeps the root of one that does not.
    pub fn sharers_are_waited_for_while_they_make_progress(&self) -> Outcome {
        let history = self.history;
        self.accept(Rule::SharersAreWaitedFor, |presenter, verifier| {
            let [one, other] = [presenter, verifier].map(|it| &history.apps[it.app]);
            let is_sharer = one.key.namespace == other.key.namespace && !one.names_issuer && !other.names_issuer;
            // By rule 3 a newcomer waits for no sharer.
            let is_promised = is_sharer && !one.past.is_newcomer && !other.past.is_newcomer && !other.past.has_lapsed;
            is_promised.then_some(&verifier.callers)
        })
    }

    /// `promised` gives the store of the second that must accept the first, if one must.
    fn accept(
        &self,
        rule: Rule,
        promised: impl for<'i> Fn(&Instance, &'i Instance) -> Option<&'i Certificates>,
    ) -> Outcome {
        let members = || self.instances.iter().filter(|it| it.store.is_some());
        for (presenter, verifier) in members().flat_map(|one| members().map(move |other| (one, other))) {
            let Some(store) = promised(presenter, verifier) else { continue };
            let [one, other] = [presenter, verifier].map(|it| &self.history.apps[it.app].past);
            // Rule 4, a distrusted root and `passOver` outrank it. The first two may need a lost store made again.
            if one.had_to_move || (other.had_to_move && other.has_lost_copies) || one.was_left_out || other.was_left_out
            {
                continue;
            }
            match self.verdict(presenter, store) {
                // Inherent: a renewed root cannot reach pods that are not replaced.
                Err(Refusal::RootNotValidNow) if other.has_lapsed => {}
                // A callee that is created anew does not wait for callers that cannot be seen. They had nobody to call.
                Err(Refusal::UnknownIssuer) if one.was_created && other.was_unlistable => {}
                // Inherent: where both have lost their copy and their root, no order of steps keeps the calls.
                Err(Refusal::UnknownIssuer) if one.was_stranded && other.was_stranded => {}
                Err(refusal) => {
                    let [presenter, verifier] = [presenter, verifier].map(|it| (self.name_of(it), it));
                    let (chain, store) = (presenter.1.presents(), labels(store));
                    let message =
                        format!("{refusal:?}: {} presents {chain}, and {} trusts {store}", presenter.0, verifier.0);
                    return Err(rule.broken(message));
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// Rule 1 for clients that are no members. An app that is none can move early, so the bundle gets a moment.
    pub fn the_trust_bundle_accepts_what_is_served(&self, app: usize) -> Option<Unmet> {
        let (history, it) = (self.history, &self.history.apps[app]);
        let bundle = history.cluster.json(&it.key.sibling(Kind::ConfigMap, "rco-trust-bundle"));
        let store = history.parsed.pem(bundle.text("/data/ca.crt"));
        // The bundle has the roots of apps that name no issuer. Only a component that is carried out writes it.
        let is_covered =
            !it.names_issuer && !it.past.is_newcomer && it.troubles.is_empty() && self.is_within_reach(app);
        if !is_covered || it.past.had_to_move || it.past.was_left_out {
            return None;
        }
        let refused = self.of(app).find(|it| it.is_serving() && self.verdict(it, &store).is_err())?;
        let (refusal, chain) = (self.verdict(refused, &store), refused.presents());
        unmet(MOMENT, format!("serves {chain}, and the bundle has {}: {refusal:?}", labels(&store)))
    }

    /// Rule 2, for those that make none.
    pub fn a_stuck_app_holds_up_only_those_connected_with_it(&self, app: usize) -> Option<Unmet> {
        let (cluster, it) = (&self.history.cluster, &self.history.apps[app]);
        // What runs in a namespace that cannot be listed may be connected with anyone.
        let is_held = cluster.settings.holds_rotation || cluster.unlistable.is_some() || !cluster.has_free_slot();
        // An edit that waits may be one of the issuer, or of the membership.
        if is_held || self.depends_on_stuck_app(app) || (it.past.is_newcomer && !it.troubles.is_empty()) {
            return None;
        }
        let follows_issuer = (it.is_member || !it.names_issuer) && self.can_know_present_ca(app);
        let behind = self.of(app).find(|it| follows_issuer && !self.is_on_present_ca(it))?;
        unmet(PATIENCE, format!("is not on its issuer's CA: {} has {}", self.name_of(behind), behind.presents()))
    }

    /// Rule 3.
    pub fn a_new_app_waits_only_for_those_it_is_connected_with(&self, app: usize) -> Option<Unmet> {
        let it = &self.history.apps[app];
        // The operator may not have seen yet that a distrusted CA behind a ClusterIssuer was replaced.
        let awaits_probe = !self.history.cluster.settings.distrusted_roots.is_empty() && !self.can_know_present_ca(app);
        if it.has_run || self.template(app).is_some() || !self.can_start(app) || awaits_probe {
            return None;
        }
        unmet(if self.connected_with(app).next().is_some() { PATIENCE } else { 2 * MOMENT }, "has not started")
    }

    /// Rule 4. Where pods are not replaced, it holds for the next one.
    pub fn a_certificate_is_replaced_before_it_ends(&self, app: usize) -> Outcome {
        let (history, now) = (self.history, self.history.now());
        // Inherent: nothing is replaced where nothing can be written, or in no time at all.
        // Nor can a spec that is not carried out give a Certificate that has gone.
        let it = &history.apps[app];
        let lacks_certificate =
            (it.is_frozen() || !it.has_usable_spec()) && !history.cluster.has(&it.tls(Kind::Certificate));
        if !self.is_within_reach(app) || lacks_certificate || now < history.disturbed_at + MOMENT {
            return Ok(());
        }
        let replaces_pods = self.replaces_pods(app) && !history.apps[app].is_scheduled();
        let mut replaceable = self.of(app).filter(|it| it.pod.is_none() || replaces_pods);
        let Some(ending) = replaceable.find(|it| it.ends() <= now + LAST_MOMENT) else { return Ok(()) };
        let (who, chain) = (self.name_of(ending), ending.presents());
        Err(Rule::CertificatesAreReplaced.broken(format!("{who} still has {chain}. {}", self.summary(app))))
    }

    /// Rule 5. A wait that is counted from "now" never ends, and names nobody.
    pub fn every_wait_ends_or_names_who_can_end_it(&self, app: usize) -> Option<Unmet> {
        if self.is_done(app) || self.names_who_can_end_it(app, &mut Vec::new()) {
            return None;
        }
        unmet(PATIENCE, "waits, and names nobody who can end that")
    }

    /// It may name another app that waits, if that one does.
    fn names_who_can_end_it(&self, app: usize, asked: &mut Vec<usize>) -> bool {
        let (history, cluster, it) = (self.history, &self.history.cluster, &self.history.apps[app]);
        if self.is_stuck(app) || !it.troubles.is_empty() || !cluster.has(&it.key) || self.lacks_callee(app) {
            return true;
        }
        asked.push(app);
        let status = self.status(app);
        let text = format!("{} {}", status.at("/conditions"), status.at("/rotation"));
        let settings = [
            cluster.settings.holds_rotation.then_some("holdRotation"),
            history.lists_old_root.then_some("serviceIssuerRoots"),
            cluster.has(&database::certificate()).then_some("Certificate shop/db"),
            history.lacks_public_roots().then_some("publicRoots"),
            // The operator may not have seen yet that the CA behind a ClusterIssuer was replaced.
            (!cluster.settings.distrusted_roots.is_empty() && !self.can_know_present_ca(app))
                .then_some("distrustedRoots"),
            cluster.unlistable,
            (!cluster.has_free_slot()).then_some("maxConcurrentRollouts"),
        ];
        let mut named = (0..history.apps.len()).filter(|other| text.contains(history.apps[*other].name));
        settings.into_iter().flatten().any(|word| text.contains(word))
            || named.any(|other| !asked.contains(&other) && self.names_who_can_end_it(other, asked))
    }

    /// Rule 6.
    pub fn an_app_that_has_run_comes_back(&self, app: usize) -> Option<Unmet> {
        let (cluster, it) = (&self.history.cluster, &self.history.apps[app]);
        let workload = cluster.json(&it.workload());
        // Inherent: only a spec that is carried out can give a workload that has gone.
        let may_lack_workload = workload.is_null() && !self.can_start(app);
        // Rule 1 comes first, where the certificate or the roots that it had are lost.
        let is_held_up = self.connected_with(app).any(|other| self.is_stuck(other)) || self.admits_unseen(app);
        // Inherent: a store of public roots that is lost together with the list cannot be made again.
        let may_lack_store = self.history.lacks_public_roots() && self.template(app).is_none();
        if !it.has_run
            || it.has_lost_account()
            || may_lack_workload
            || may_lack_store
            || is_held_up
            || !self.is_within_reach(app)
        {
            return None;
        }
        let serving = self.of(app).filter(|it| it.is_serving()).count();
        match self.template(app) {
            None => unmet(PATIENCE, "cannot start a pod"),
            Some(_) if self.replaces_pods(app) && workload.number("/spec/replicas") > serving.try_into().ok() => {
                unmet(PATIENCE, "lacks a ready pod")
            }
            Some(_) => None,
        }
    }

    /// Rule 6 again: the operator itself never takes away what a pod needs.
    pub fn a_copy_stays_while_a_pod_can_start_on_it(&self) -> Outcome {
        let cluster = &self.history.cluster;
        let is_owned = |workload, uid: &str| cluster.json(workload).text("/metadata/uid") == uid;
        let sets = cluster.revisions.iter().filter(|it| it.replicas > 0 && is_owned(&it.workload, &it.workload_uid));
        let pods = cluster.pods.iter().filter(|pod| !pod.is_terminating && !cluster.is_deserted(pod));
        for revision in sets.chain(pods.map(|pod| &pod.revision)) {
            let names = ["rco-trust", "rco-trust-public"].into_iter().filter_map(|it| mounted(&revision.template, it));
            let mut copies = names.map(|name| revision.workload.sibling(Kind::Copy, name));
            if let Some(copy) = copies.find(|copy| !cluster.has(copy) && !self.history.lost.contains(copy)) {
                return Err(Rule::AppsComeBack.broken(format!("{} needs {copy}, which has gone", revision.name)));
            }
        }
        Ok(())
    }

    pub fn a_distrusted_root_goes_at_once(&self, app: usize) -> Option<Unmet> {
        let (cluster, it) = (&self.history.cluster, &self.history.apps[app]);
        if [cluster.unlistable, cluster.out_of_quota].contains(&Some(&it.key.namespace)) || it.has_lost_account() {
            return None;
        }
        let template = self.template(app)?;
        if template.store.iter().chain(&template.public).any(|store| self.holds_distrusted(store)) {
            return unmet(MOMENT, "trusts a distrusted root");
        }
        // A chain that is cross-signed by a distrusted root may lead to another root too.
        let has_other_root = template.store.as_ref().is_some_and(|store| self.verdict(template, store).is_ok());
        if self.holds_distrusted(&template.issuer)
            && !has_other_root
            && cluster.condition_of(it.name, "Ready").0 == "ApplicationReady"
        {
            return unmet(PATIENCE, "is Ready under a distrusted root");
        }
        None
    }

    /// It needs no new copy, so not even a quota holds it back.
    pub fn a_new_image_goes_out(&self, app: usize) -> Option<Unmet> {
        let (it, template) = (&self.history.apps[app], self.template(app)?);
        let has_other_edit = it.past.is_newcomer
            || it.past.was_left_out
            || it.store_password.is_some()
            || !it.callees.iter().eq(&template.callees);
        let is_listed = self.history.cluster.unlistable != Some(&it.key.namespace);
        if self.image(app) == it.image()
            || has_other_edit
            || !self.has_usable_spec(app)
            || !is_listed
            || it.past.had_to_move
        {
            return None;
        }
        unmet(PATIENCE, format!("lacks the image {}", it.image()))
    }

    /// Each root goes by itself, whatever the other peers are doing.
    pub fn the_root_of_a_peer_that_has_left_goes(&self, app: usize) -> Option<Unmet> {
        let (history, cluster, it) = (self.history, &self.history.cluster, &self.history.apps[app]);
        let is_held = cluster.settings.holds_rotation || cluster.unlistable.is_some();
        if is_held || self.is_stuck(app) || !self.has_usable_spec(app) {
            return None;
        }
        let store = self.template(app)?.store.as_ref()?;
        // A caller keeps the root of a callee that has gone.
        let is_peer = |other: &usize| cluster.has(&history.apps[*other].key) || it.may_call.contains(other);
        let namespaces: Vec<_> =
            self.connected_with(app).filter(is_peer).chain([app]).map(|it| &history.apps[it].key.namespace).collect();
        let has_left = |other: &usize| {
            !namespaces.contains(&&history.apps[*other].key.namespace)
                && &*history.ca_secret_of(*other).name == "rco-ca-tls"
        };
        let mut roots = (0..history.apps.len()).filter(has_left).filter_map(|other| Some(self.present_ca(other)?.1));
        let unused = roots.find(|root| store.iter().any(|it| it.has_name_and_key_of(&root[0])))?;
        unmet(HOUR + PATIENCE, format!("trusts {}, which no peer has", labels(&unused)))
    }

    /// Beside those that are mounted, it may have one for a rollback and one that is about to be mounted.
    pub fn copies_do_not_pile_up(&self, app: usize) -> Option<Unmet> {
        let cluster = &self.history.cluster;
        let pods = cluster.pods.iter().map(|pod| &pod.template);
        let templates: Vec<_> = pods.chain([self.pod_template(app)]).collect();
        let mut copies = self.history.copies_of(app);
        copies.retain(|copy| !templates.iter().any(|it| mounted(it, "rco-trust") == Some(&copy.name)));
        // Inherent: nothing shows which template a paused Deployment with no pods would start.
        let is_opaque = *self.workload(app).at("/spec/paused") == true && self.of(app).all(|it| it.pod.is_none());
        if copies.len() <= 2 || is_opaque || !self.has_usable_spec(app) || !self.is_within_reach(app) {
            return None;
        }
        unmet(2 * MOMENT, format!("has {} copies that nothing mounts", copies.len()))
    }

    pub fn the_status_promises_no_more_than_pods_hold(&self, app: usize) -> Option<Unmet> {
        let (it, status) = (&self.history.apps[app], self.status(app).at("/certificate"));
        // What pods hold may have been lost with an object.
        if it.past.is_newcomer || it.past.was_left_out || !self.is_within_reach(app) {
            return None;
        }
        let promised = ["/notAfter", "/podsNotAfter"].into_iter().filter_map(|field| status.time(field)).min()?;
        let earlier = self.of(app).find(|it| it.is_serving() && it.ends() < promised.as_second())?;
        let (promised, who) = (promised.as_second() - START, self.name_of(earlier));
        unmet(
            2 * MOMENT,
            format!("says that its certificate lasts until {promised}, and {who} has {}", earlier.presents()),
        )
    }

    /// Each app is Ready on its issuer's present CA, and nothing is left of the others.
    pub fn everything_has_ended(&self) -> Outcome {
        let (history, cluster) = (self.history, &self.history.cluster);
        // An app that is no member and names a ClusterIssuer moves only at its next renewal.
        let stays = |app: usize| !history.apps[app].is_member && history.apps[app].names_issuer;
        let present = self.existing().filter_map(|app| Some(self.present_ca(app)?.1));
        let in_use: Vec<_> =
            present.chain(self.instances.iter().filter(|it| stays(it.app)).map(|it| it.issuer.clone())).collect();
        let is_in_use = |root| strangers::is_partners(root) || in_use.iter().any(|it| it[0].has_name_and_key_of(root));
        for app in self.existing() {
            let it = &history.apps[app];
            let bundle = cluster.json(&it.key.sibling(Kind::ConfigMap, "rco-trust-bundle")).text("/data/ca.crt");
            let flaw = if !self.is_done(app) {
                "is not Ready, or is in a change of CA".to_owned()
            } else if self.of(app).filter(|it| it.is_serving()).count() != it.wanted_pods() {
                "has the wrong number of pods".to_owned()
            } else if let Some(behind) = self.of(app).find(|it| !stays(app) && !self.is_on_present_ca(it)) {
                format!("is on {}", behind.presents())
            } else if let Some(store) = self.of(app).flat_map(|it| &it.store).find(|it| !it.iter().all(is_in_use)) {
                format!("still trusts {}", labels(store))
            } else if !it.names_issuer && self.has_spare_root(app, &history.parsed.pem(bundle)) {
                format!("has a bundle with {}", labels(&history.parsed.pem(bundle)))
            } else if !self.of(app).all(|instance| it.callees.iter().all(|callee| instance.callees.contains(callee))) {
                "lacks its callee's address".to_owned()
            } else if let Some(peer) = self.refused_by(app) {
                format!("refuses {}", self.name_of(peer))
            } else if let Some(flaw) = self.is_too_open_or_too_closed(app) {
                flaw
            } else if history.copies_of(app).len() > 2 {
                "has more than its present copy and the one for a rollback".to_owned()
            } else {
                continue;
            };
            return Err(Rule::EverythingEnds.broken(format!("{} {flaw}. {}", it.name, self.summary(app))));
        }
        Ok(())
    }

    /// Beside the issuer's root, a bundle may have the database's.
    fn has_spare_root(&self, app: usize, bundle: &[Certificate]) -> bool {
        let is_issuers = |root| self.present_ca(app).is_some_and(|(_, own)| own[0].has_name_and_key_of(root));
        bundle.iter().filter(|root| is_issuers(root) || !self.history.is_database_under(root)).count() > 1
    }

    /// A connected pod that one of this app's would not accept, whatever excuses that.
    fn refused_by(&self, app: usize) -> Option<&Instance<'_>> {
        let refuses = |own: &Instance, peer: &Instance| {
            let stores =
                [own.calls_out_with().filter(|_| self.calls(own, peer)), self.calls(peer, own).then_some(&own.callers)];
            own.store.is_some()
                && peer.store.is_some()
                && stores.iter().flatten().any(|it| self.verdict(peer, it).is_err())
        };
        self.instances.iter().find(|peer| self.of(app).any(|own| refuses(own, peer)))
    }

    fn is_done(&self, app: usize) -> bool {
        let ready = self.history.cluster.condition_of(self.history.apps[app].name, "Ready");
        ready.0 == "ApplicationReady" && self.status(app).get("rotation").is_none()
    }

    pub fn is_untroubled(&self) -> bool {
        let (apps, cluster) = (&self.history.apps, &self.history.cluster);
        cluster.settings.passed_over == Default::default()
            && self.existing().all(|app| apps[app].troubles.is_empty() && apps[app].consents && !self.is_stuck(app))
    }

    pub fn depends_on_stuck_app(&self, app: usize) -> bool {
        self.connected_with(app).chain([app]).any(|app| self.is_stuck(app))
    }

    /// Whether it names a callee that does not exist, does not consent, or cannot start.
    fn lacks_callee(&self, app: usize) -> bool {
        let (apps, cluster) = (&self.history.apps, &self.history.cluster);
        let direct = apps[app].callees.iter();
        direct.clone().chain(direct.flat_map(|callee| &apps[*callee].callees)).any(|callee| {
            let it = &apps[*callee];
            !cluster.has(&it.key) || !it.consents || !self.has_usable_spec(*callee)
        })
    }

    fn can_start(&self, app: usize) -> bool {
        // By rule 2, an app with no ready pod holds up nobody's start.
        let is_held_up = self.connected_with(app).any(|other| self.is_stuck(other) && !self.is_only_down(other));
        self.has_usable_spec(app) && !self.lacks_callee(app) && !self.is_stuck(app) && !is_held_up
    }

    pub fn holds_distrusted(&self, certificates: &[Certificate]) -> bool {
        let distrusted = &self.history.cluster.settings.distrusted_roots;
        !distrusted.is_empty()
            && certificates.iter().any(|it| {
                let id = blake3::hash(&[&it.subject[..], &it.key].concat()).to_hex();
                distrusted.iter().any(|distrusted| id.starts_with(&distrusted.to_string()))
            })
    }
}
