//! When each rule is checked, and what a history must remember for that.

use super::{
    apps::Past,
    history::{HOUR, History},
    rules::{LAST_MOMENT, Outcome, Rule, Unmet},
};
use crate::plan::{
    Kind,
    tests::model::{Files, START},
};

/// More issuances of one certificate than this, in a quarter of an hour, are a loop.
const MOST_ISSUANCES: usize = 8;
const BUNDLE_RECHECK: i64 = 300;

impl History {
    /// What must hold after every step.
    pub fn check_safety(&mut self) -> Outcome {
        self.reload_certificates();
        self.note_holdings();
        self.remember();
        self.members_keep_accepting_the_database()?;
        let seen = self.observe();
        seen.connected_apps_accept_each_others_certificates()?;
        seen.sharers_are_waited_for_while_they_make_progress()?;
        seen.no_stranger_is_let_in()?;
        seen.a_runtime_has_public_roots()?;
        seen.a_copy_stays_while_a_pod_can_start_on_it()
    }

    /// What must hold when only time can change anything. Returns when the next certificate must be gone.
    pub fn check_at_rest(&mut self) -> Outcome<Option<i64>> {
        self.check_safety()?;
        if self.hung.is_some() {
            return Ok(None);
        }
        if self.rng.u8(..8) == 0 {
            self.no_wake_up_is_lost()?;
        }
        let (seen, now, mut waiting) = (self.observe(), self.now(), Vec::new());
        for app in seen.existing() {
            seen.a_certificate_is_replaced_before_it_ends(app)?;
            let promises = [
                (Rule::BundleAccepts, seen.the_trust_bundle_accepts_what_is_served(app)),
                (Rule::DistrustApplies, seen.a_distrusted_root_goes_at_once(app)),
                (Rule::AppsComeBack, seen.an_app_that_has_run_comes_back(app)),
                (Rule::JobsStart, seen.no_job_waits_for_a_lost_copy(app)),
                (Rule::NewAppsStart, seen.a_new_app_waits_only_for_those_it_is_connected_with(app)),
                (Rule::StuckSharersAreNot, seen.a_stuck_app_holds_up_only_those_connected_with_it(app)),
                (Rule::WaitsEnd, seen.every_wait_ends_or_names_who_can_end_it(app)),
                (Rule::EditsGoOut, seen.a_new_image_goes_out(app)),
                (Rule::UnusedRootsGo, seen.the_root_of_a_peer_that_has_left_goes(app)),
                (Rule::StrangersStayOut, seen.a_root_that_is_no_longer_listed_for_callers_goes(app)),
                (Rule::UnusedCopiesGo, seen.copies_do_not_pile_up(app)),
                (Rule::StatusGivesWhatPodsHold, seen.the_status_promises_no_more_than_pods_hold(app)),
            ];
            for (rule, Unmet { patience, what }) in promises.into_iter().filter_map(|(rule, it)| Some((rule, it?))) {
                let since = *self.waiting.get(&(rule, app)).unwrap_or(&now);
                if now - since > patience {
                    let (name, status) = (self.apps[app].name, seen.summary(app));
                    return Err(rule.broken(format!("since {}, {name} {what}. {status}", since - START)));
                }
                waiting.push(((rule, app), since));
            }
        }
        let next_end = seen.instances.iter().map(|it| it.ends() - LAST_MOMENT).filter(|at| *at > now).min();
        if seen.is_untroubled() && seen.everything_has_ended().is_ok() {
            self.apps.iter_mut().for_each(|app| app.past = Past::default());
        }
        self.waiting = waiting.into_iter().collect();
        Ok(next_end)
    }

    /// A pod that reloads keeps what it has read last, also when its Secret goes.
    fn reload_certificates(&mut self) {
        for index in 0..self.cluster.pods.len() {
            let pod = &self.cluster.pods[index];
            if self.apps.iter().any(|app| app.reloads && app.workload() == pod.workload)
                && let Some(read) = &pod.files
                && let Some(files) = self.cluster.files(&pod.workload, &pod.template)
            {
                let reloaded = Files { chain: files.chain, issuer: files.issuer, ..Files::clone(read) };
                self.cluster.pods[index].files = Some(reloaded.into());
            }
        }
    }

    /// Notes what may exempt an app later.
    pub fn remember(&mut self) {
        let (seen, now) = (self.observe(), self.now());
        let facts = |app| {
            let had_to_move = seen
                .of(app)
                .any(|it| it.is_expiring(now) || [&it.issuer, &it.chain].iter().any(|it| seen.holds_distrusted(it)))
                || self.apps[app].last_chain.as_ref().is_some_and(|(due, ca)| now >= *due || seen.holds_distrusted(ca));
            (app, had_to_move, seen.is_up(app), seen.is_stuck(app))
        };
        let on_former_issuer: Vec<_> = seen.existing().filter(|app| seen.must_keep_former_issuer(*app)).collect();
        let stranded: Vec<_> = seen.existing().filter(|app| seen.is_stranded(*app)).collect();
        let templates = seen.instances.iter().filter(|it| it.pod.is_none());
        let chains: Vec<_> = templates.map(|it| (it.app, (it.ends() - it.last_call(), it.issuer.clone()))).collect();
        let facts: Vec<_> = seen.existing().map(facts).collect();
        chains.into_iter().for_each(|(app, chain)| self.apps[app].last_chain = Some(chain));
        for (app, had_to_move, is_serving, is_stuck) in facts {
            self.apps[app].past.is_newcomer |= on_former_issuer.contains(&app);
            self.apps[app].past.was_stranded |= stranded.contains(&app);
            self.apps[app].past.has_lost_copies |= self.apps[app].has_run && self.copies_of(app).is_empty();
            let app = &mut self.apps[app];
            app.has_run |= is_serving;
            app.past.was_unlistable |= self.cluster.unlistable == Some(&app.key.namespace);
            app.past.had_to_move |= had_to_move;
            app.past.has_lapsed |= is_stuck || !is_serving;
            app.past.was_left_out |= self.cluster.settings.passed_over.contains(&app.key);
        }
    }

    /// A component that nothing has woken must have nothing to do.
    pub fn no_wake_up_is_lost(&mut self) -> Outcome {
        for key in self.cluster.keys(&[Kind::Component]) {
            // It looks for pods that are not ready on a timer, which may be late here.
            let is_polling = self.cluster.pods.iter().any(|pod| pod.workload.name == key.name && !pod.is_ready);
            if !self.operator.will_retry(&key)
                && !is_polling
                && self.cluster.unlistable != Some(&key.namespace)
                && let Some(change) = self.cluster.round(&key, &mut || None).first()
                // It does not follow its neighbours' workloads. While they keep a root in the bundle, it has a timer.
                && !(change.ends_with("rco-trust-bundle") && self.operator.rechecks_by(&key, self.now() + BUNDLE_RECHECK))
                // One in the queue notes a halt in its copy only when its turn comes. Until then it is waited for.
                && !(change.starts_with("update Secret") && self.operator.is_queued(&key))
            {
                return Err(Rule::NoWakeUpIsLost.broken(format!("nothing has woken {key} to {change}")));
            }
        }
        Ok(())
    }

    pub fn no_certificate_is_issued_in_a_loop(&self) -> Outcome {
        for (certificate, times) in &self.issuances {
            let recent = times.iter().filter(|at| **at > self.now() - HOUR / 4).count();
            if recent > MOST_ISSUANCES {
                return Err(Rule::NothingLoops.broken(format!("{certificate} is issued {recent} times in 15 minutes")));
            }
        }
        Ok(())
    }
}
