//! What is remembered of a workload of any kind, and what that says about its pods.

use std::{cell::LazyCell, time::Duration};

use k8s_openapi::{api::core::v1::PersistentVolumeClaim, apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use serde_json::Value;

use super::{
    claim::ClaimTemplate,
    excerpt::{excerpt, excerpts},
    member::Address,
    pod::{Dependency, Pod, PodSetup},
    progress::{Progress, Stage, Strategy},
    record::{Record, Served},
    schedule::Schedule,
    template,
};
use crate::{
    api::Component,
    certs::{Authority, Leaf, RootId},
    json::Json,
    plan::{key::Key, kind::Kind},
    time::later,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub kind: Kind,
    pub created_at: Timestamp,
    pub record: Option<Record>,
    /// The digest of our part of the template, while that is inherited.
    pub inherited_digest: Option<String>,
    /// The Go operator has written the template since we last did.
    pub is_rewritten: bool,
    /// The template has a variable that only the Go operator sets.
    pub is_from_go_operator: bool,
    /// What a pod that is started now gets.
    pub template: PodSetup,
    pub claims: Box<[ClaimTemplate]>,
    /// Its strategy is `Recreate`, so its pods must not run beside their successors.
    pub is_exclusive: bool,
    /// Knative sends calls to a revision by its name, so any earlier template may start pods.
    pub is_pinned: bool,
    pub progress: Progress,
    /// For a CronJob.
    pub schedule: Option<Box<Schedule>>,
}

excerpts! {
    struct Object<'a> {
        spec: Spec<'a>,
    }

    struct Spec<'a> {
        strategy: DeploymentStrategy<'a>,
        volume_claim_templates: Vec<PersistentVolumeClaim>,
    }

    struct DeploymentStrategy<'a> {
        #[serde(rename = "type")]
        type_: &'a str,
    }
}

impl Workload {
    pub fn read(kind: Kind, workload: &Value, owned: &dyn Fn() -> Value) -> Self {
        let (Object { spec }, record) = (excerpt(workload), Record::read(workload));
        let owned = LazyCell::new(owned);
        let is_inherited = record.as_ref().is_some_and(|record| record.inherited.is_some());
        let restart_variables = |workload| template::restart_variables(template::of(workload));
        Self {
            kind,
            created_at: workload.time("/metadata/creationTimestamp").unwrap_or_default(),
            record,
            inherited_digest: is_inherited.then(|| template::digest(template::of(&owned))),
            is_rewritten: restart_variables(workload).next().is_some()
                && restart_variables(workload).ne(restart_variables(&owned)),
            is_from_go_operator: restart_variables(workload).next().is_some(),
            template: PodSetup::read(&excerpt(template::of(workload)), kind == Kind::StatefulSet),
            claims: spec.volume_claim_templates.iter().map(ClaimTemplate::of).collect(),
            is_exclusive: spec.strategy.type_ == "Recreate",
            is_pinned: workload.items("/spec/traffic").iter().any(|target| !target.text("/revisionName").is_empty()),
            progress: Progress::read(kind, workload),
            schedule: (kind == Kind::CronJob).then(|| Schedule::read(workload).into()),
        }
    }

    /// The TLS Secret that we last gave it, whatever someone else has done to the template since.
    pub fn tls_secret(&self) -> Option<&String> {
        self.record.as_ref().map_or(self.template.tls_secret.as_ref(), |record| record.secret.as_ref())
    }

    /// Whether the pods that take the calls have a certificate.
    pub fn serves_tls(&self) -> bool {
        self.tls_secret().is_some() != self.awaits_switch_of_tls()
    }

    pub fn awaits_switch_of_tls(&self) -> bool {
        self.record.as_ref().is_some_and(|record| record.switches_tls) && self.progress.may_serve_only_from_old_pods()
    }

    /// Whether the pods run a template that someone else rendered.
    pub fn is_inherited(&self) -> bool {
        self.record.as_ref().is_none_or(|record| record.inherited.is_some())
    }

    /// Whether a pod that the status counts, or a new one, could need this. An earlier template is
    /// unknown, so any pod that runs one could.
    pub fn may_depend_on(&self, dependency: Dependency) -> bool {
        let could_have_before = match dependency {
            Dependency::HeadlessService | Dependency::Copy(_) => false,
            _ => self.progress.may_have_pods() && !self.progress.has_only_current_pods(),
        };
        self.template.depends_on(dependency) || could_have_before
    }

    /// For a member, the copy that we last gave it.
    pub fn copy(&self) -> Option<&str> {
        self.record.as_ref().map_or(self.template.copy.as_deref(), |record| record.copy.as_deref())
    }

    /// The copy that new pods mount. While the spec is frozen, nothing undoes a rollback to another.
    pub fn named_copy(&self, is_frozen: bool) -> Option<&str> {
        let given = self.copy()?;
        Some(if is_frozen { self.template.copy.as_deref().unwrap_or(given) } else { given })
    }

    pub fn mounts_copy_of_certificate(&self) -> bool {
        self.copy().is_some() && self.tls_secret().is_some()
    }

    pub fn previous_copy(&self) -> Option<&str> {
        self.record.as_ref()?.previous_copy.as_deref()
    }

    /// Whether a pod could start on this copy, even if none runs on it now.
    pub fn may_start_pod_on(&self, copy: &str, is_outdated: bool) -> bool {
        let progress = &self.progress;
        let may_use_any_template = match self.kind {
            Kind::KnativeService => self.is_pinned || !progress.is_complete(),
            _ => (progress.is_paused && progress.total == 0) || progress.stage == Stage::Unobserved,
        };
        // Under `Recreate`, the first new pod shows that the earlier template has been scaled to zero.
        let has_left_previous = progress.is_complete() || (self.is_exclusive && progress.updated > 0);
        may_use_any_template
            || [self.copy(), self.template.copy.as_deref()].contains(&Some(copy))
            || (self.previous_copy() == Some(copy) && !has_left_previous && !is_outdated)
    }

    /// Whether a pod of an earlier template is missing from `pods`, so that nobody can tell which copy its successor needs.
    pub fn may_replace_old_pod(&self, pods: &[Pod]) -> bool {
        let own = pods.iter().filter(|pod| pod.workload == Some(self.kind) && pod.is_active());
        let old = own.filter(|pod| pod.setup.copy != self.template.copy || self.progress.is_outdated(pod));
        let counted = match self.progress.strategy {
            Strategy::Partition(spared) if !self.progress.was_completed => spared,
            _ => 0,
        };
        let counted = counted.max(self.progress.total.saturating_sub(self.progress.updated));
        old.count() < usize::try_from(counted).unwrap_or_default()
    }

    /// The address that the template has for a callee.
    pub fn address_of(&self, callee: &Key) -> Option<&str> {
        let mut urls = self.record.as_ref()?.addresses.iter().flatten();
        urls.find(|url| Address::callee_in(url).as_ref() == Some(callee)).map(String::as_str)
    }

    /// The record, for as long as what it notes of earlier templates may describe a pod.
    fn record_of_earlier_pods(&self) -> Option<&Record> {
        if self.progress.has_only_current_pods() { None } else { self.record.as_ref() }
    }

    /// The callees' addresses that its pods may have. Their copies say so too, but those can be lost.
    pub fn addresses_in_use(&self) -> impl Iterator<Item = &String> {
        let record = self.record_of_earlier_pods();
        let current = self.record.iter().flat_map(|record| record.addresses.iter().flatten());
        record.into_iter().flat_map(|record| &record.earlier_addresses).chain(current)
    }

    pub fn callees(&self) -> impl Iterator<Item = Key> {
        self.addresses_in_use().filter_map(|url| Address::callee_in(url))
    }

    /// What pods of earlier templates may still serve, and then what those of this one do.
    pub fn may_serve(&self) -> impl Iterator<Item = &Served> {
        let record = self.record_of_earlier_pods();
        record.into_iter().flat_map(|record| &record.earlier).chain(self.served())
    }

    /// The noted roots that its pods may present.
    pub fn presented_roots(&self) -> impl Iterator<Item = RootId> {
        let record = self.record_of_earlier_pods();
        self.may_serve().filter_map(|served| served.root).chain(record.and_then(|record| record.former_root))
    }

    /// The causes of a rollout that has not succeeded, or not yet.
    pub fn unproven_causes(&self) -> &[String] {
        let record = self.record.as_ref().filter(|_| !self.progress.is_done() && !self.progress.was_completed);
        record.map_or(&[], |record| &record.causes)
    }

    /// A rollout has failed from the moment at which it gives up its slot unfinished.
    pub fn has_failed(&self, now: Timestamp) -> bool {
        let is_held_by_user = self.progress.stage == Stage::Paused || self.progress.strategy == Strategy::OnDelete;
        let has_failed_before = self.record.as_ref().is_some_and(|record| record.has_failed);
        !self.progress.is_done()
            && !is_held_by_user
            && (has_failed_before || self.holds_slot_until().is_none_or(|until| until <= now))
    }

    /// Pods that we did not start are taken to have had one, if they mount any.
    pub fn had_good_certificate(&self) -> bool {
        self.record.as_ref().map_or(self.template.tls_secret.is_some(), |record| record.served.is_some())
    }

    /// Whether the component decided the number of replicas, itself or through an autoscaler.
    pub fn was_scaled(&self) -> bool {
        self.record.as_ref().is_some_and(|record| record.is_scaled == Some(true))
    }

    pub fn uses_trust_bundle(&self) -> bool {
        self.served().is_some_and(|served| served.uses_trust_bundle)
    }

    /// Whether this very certificate came with a `ca.crt`. The first release noted even one that had not signed it.
    pub fn had_ca_with(&self, leaf: &Leaf) -> bool {
        self.served().is_some_and(|it| it.leaf == leaf.fingerprint && it.anchor.is_some() && it.anchor != leaf.stranger)
    }

    /// Whether every pod has this content of the TLS Secret.
    pub fn serves_only(&self, leaf: &Leaf) -> bool {
        self.progress.has_only_current_pods()
            && self.served().is_some_and(|it| it.leaf == leaf.fingerprint && it.anchor == leaf.anchor)
    }

    /// Whether some pod may need this root to be in the trust bundle.
    pub fn may_present(&self, root: &Authority) -> bool {
        let has_unknown_pods =
            !self.progress.has_only_current_pods() && self.served().is_some_and(|it| it.starts.is_none());
        let mut served = self.may_serve().filter(|served| served.uses_trust_bundle);
        served.any(|served| served.is_under(root) || served.anchor.is_none() || has_unknown_pods)
    }

    /// Whether a pod that starts now serves a certificate under this root.
    pub fn is_set_on(&self, root: &Authority) -> bool {
        self.served().is_some_and(|served| served.is_under(root))
    }

    /// Whether one of its pods was started for an earlier certificate, which may be from the trust bundle.
    pub fn has_outgrown(&self, pod: &Pod) -> bool {
        if pod.setup.copy.is_some() {
            return pod.setup.copy.as_deref() != self.copy();
        }
        let digest = self.record.as_ref().and_then(|record| record.certificate_digest.as_deref());
        let mounts_former_secret = pod.setup.tls_secret.as_ref() != self.tls_secret();
        (self.uses_trust_bundle() || mounts_former_secret)
            && pod.certificate_digest.as_deref().is_some_and(|own| Some(own) != digest)
    }

    /// Until when a rollout that the operator started counts against the limit.
    pub fn holds_slot_until(&self) -> Option<Timestamp> {
        let started = self.record.as_ref()?.paced_at.as_ref().filter(|_| self.progress.is_moving())?;
        // Anyone who may edit the workload can put its deadline off, and the slots belong to everyone.
        const LONGEST_HOLD: Duration = Duration::from_secs(3600);
        Some(later(started.0, self.progress.deadline.min(LONGEST_HOLD)))
    }

    /// When it got its current template.
    pub fn rollout_began_at(&self) -> Timestamp {
        let record = self.record.as_ref();
        record.and_then(|it| it.restarted_at.as_ref().or(it.paced_at.as_ref())).map_or(self.created_at, |at| at.0)
    }

    /// The soonest end of a certificate that one of its pods read at its start, and still serves.
    pub fn pods_expire(&self, component: &Component) -> Option<Timestamp> {
        // What pods have that the record does not describe is carried along in the status.
        let is_described = self.record.is_some() && self.progress.has_only_current_pods();
        let reported = component.status.certificate.as_ref().filter(|_| !is_described);
        let earlier = reported.and_then(|it| Some(it.pods_not_after.as_ref().or(it.not_after.as_ref())?.0));
        let ends = [self.record.as_ref().and_then(Record::served_until), earlier];
        ends.into_iter().flatten().min().filter(|_| self.progress.may_have_pods() && !component.reloads_certificate())
    }

    /// The same, if its update strategy leaves pods of an earlier template running.
    pub fn kept_pods_expire(&self, component: &Component) -> Option<Timestamp> {
        let Progress { strategy, total, updated, .. } = self.progress;
        self.pods_expire(component).filter(|_| strategy != Strategy::ReplacesAll && total > updated)
    }

    /// When the chain that the template gives pods starts and ends.
    pub fn served_span(&self, component: &Component) -> Option<(Timestamp, Timestamp)> {
        match &self.record {
            Some(record) => record.served.as_ref()?.span(),
            None => Served { expires: self.pods_expire(component).map(Time), ..Served::default() }.span(),
        }
    }

    pub fn served(&self) -> Option<&Served> {
        self.record.as_ref()?.served.as_ref()
    }
}
