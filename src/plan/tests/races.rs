//! Seeded histories that aim at races, which those of `rotation_simulation` almost never reach.

use std::time::Duration;

use serde_json::json;

use super::{
    fleet::member,
    model::{Ca, ModelPod},
    rotation_simulation::{History, MEMBERS, spec, try_each},
};
use crate::{
    json::Json,
    plan::{Key, Kind, Live, Provenance},
};

const STEPS: usize = 400;
const DELAY: Duration = Duration::from_secs(900);

#[test]
fn a_first_copy_may_be_written_long_after_it_was_planned() {
    // Few seeds give the member that hangs a new root and no callee to wait for. One of these does.
    try_each(24..27, |history| {
        let cluster = &mut history.cluster;
        MEMBERS.iter().for_each(|(name, _)| cluster.delete(&member(name)));
        cluster.collect_garbage();
        cluster.settle();
        MEMBERS.iter().for_each(|(name, callee)| cluster.add(name, spec(name, callee)));
        Kind::ALL.iter().for_each(|kind| cluster.deliver_events(*kind));

        let slow = history.pick_member();
        history.hang_first_copy(&slow, |history| {
            history.change_ca();
            history.cluster.renew_probes();
            history.cluster.run_its_course();
        })?;
        history.recover()
    });
}

#[test]
fn a_member_may_return_to_its_certificate_as_that_root_leaves_the_ledger() {
    try_each(0..1, |history| {
        let (cluster, [.., (returning, callee), (newcomer, _)]) = (&mut history.cluster, MEMBERS);
        cluster.settings.service_issuer = "ClusterIssuer/company".parse().ok();
        cluster.settings.trust_bundle_delay = DELAY;
        cluster.delete(&member(newcomer));
        cluster.collect_garbage();
        cluster.delete(&member(newcomer).sibling(Kind::Secret, "d-svc-tls-cm"));
        cluster.run_its_course();
        cluster.delete(&member(returning));
        cluster.collect_garbage();
        cluster.put_company_ca(Ca::Itself(1));
        cluster.renew_probes();
        cluster.settle();
        cluster.add(returning, spec(returning, callee));

        history.hang_first_copy(&member(returning), |history| {
            history.cluster.wait(DELAY.as_secs());
            history.cluster.settle();
        })?;
        history.cluster.add(newcomer, spec(newcomer, ""));
        (0..STEPS).try_for_each(|_| history.step())?;
        history.recover()
    });
}

#[test]
fn an_earlier_template_may_replace_a_pod_that_it_has_lost() {
    try_each(0..3, |history| {
        history.change_ca();
        let mut evicted: Option<ModelPod> = None;
        for _ in 0..STEPS {
            history.step()?;
            // Once the rollout is complete, the earlier ReplicaSet has no replicas.
            evicted.take_if(|pod| history.has_rolled_out(&pod.workload));
            match evicted.take_if(|_| history.rng.u8(..40) == 0) {
                Some(pod) => history.cluster.pods.push(pod),
                None => evicted = evicted.or_else(|| history.evict_earlier_pod()),
            }
        }
        history.recover()
    });
}

impl History {
    /// Holds back the pass that writes a member's first copy, and lets it end after `meanwhile`.
    fn hang_first_copy(&mut self, slow: &Key, meanwhile: fn(&mut Self)) -> Result<(), String> {
        for _ in 0..STEPS {
            match self.cluster.begin_round(slow).filter(|pass| pass.writes(Kind::Copy)) {
                Some(pass) if self.passes.iter().all(|it| it.key != *slow) => {
                    self.log.push(format!("the pass of {slow} hangs"));
                    // Suspended, it writes no child while the others go on.
                    let suspend = |is_on| json!({"spec": {"suspend": is_on}});
                    self.passes.clear();
                    self.cluster.patch(slow, suspend(true));
                    meanwhile(self);
                    self.cluster.patch(slow, suspend(false));
                    self.passes.push(pass);
                    break;
                }
                _ => self.step()?,
            }
        }
        (0..STEPS / 4).try_for_each(|_| self.step())
    }

    fn pick_member(&mut self) -> Key {
        member(MEMBERS[self.rng.usize(..MEMBERS.len())].0)
    }

    fn step(&mut self) -> Result<(), String> {
        match self.pick_member() {
            key if self.rng.u8(..10) < 4 => self.operate(key),
            _ => self.let_others_work(),
        }
        self.cluster.check_trust()
    }

    fn has_rolled_out(&self, workload: &Key) -> bool {
        let live = Live::read(workload.kind, self.cluster.json(workload), &Provenance::UNKNOWN);
        live.workload().is_some_and(|it| it.progress.is_complete())
    }

    fn evict_earlier_pod(&mut self) -> Option<ModelPod> {
        let is_earlier = |pod: &ModelPod| pod.template != *self.cluster.json(&pod.workload).at("/spec/template");
        let mut pods = self.cluster.pods.iter();
        let index =
            pods.position(|pod| pod.workload.kind == Kind::Deployment && pod.is_serving() && is_earlier(pod))?;
        self.log.push(format!("a pod of {} is evicted", self.cluster.pods[index].workload));
        self.cluster.pods[index].is_ready = false;
        Some(self.cluster.pods.remove(index))
    }
}
