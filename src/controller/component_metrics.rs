//! What the metrics say about single components. Healthy ones are not named, so that the size of the page follows
//! the problems and not the fleet.

use k8s_openapi::jiff::Timestamp;

use super::component_state::State;
use crate::{
    api::Phase,
    api::{RotationStatus, Status},
    plan::{Expiries, Key, Plan, Reason, status},
    telemetry::Gauges,
};

/// A webhook or Knative may give any text as its reason.
const LONGEST_REASON: usize = 64;
const MOST_AWAITED: usize = 5;

/// What is kept of a component's last plan.
#[derive(Default)]
pub struct ComponentMetrics {
    /// Why it is not Ready.
    pub reason: Option<Box<str>>,
    /// Every warning. The condition has room for only one's reason, which could hide a failing renewal.
    warnings: Box<[Reason]>,
    expiries: Expiries,
    rotation: Option<Box<RotationStatus>>,
}

impl ComponentMetrics {
    pub fn of(plan: &Plan, status: &Status) -> Self {
        // A plan that could not be made has read no Secret, and the status still has the last word on it.
        let (read, reported) = (plan.expiries, status.certificate.as_ref());
        let secret = read.secret.or_else(|| Some(reported?.not_after.as_ref()?.0));
        let pods = read.pods.or_else(|| Some(reported?.pods_not_after.as_ref()?.0));
        Self {
            reason: why_not_ready(status).map(|reason| reason.chars().take(LONGEST_REASON).collect()),
            warnings: plan.warnings.iter().map(|warning| warning.reason.clone()).collect(),
            expiries: Expiries { secret, pods, ..read },
            rotation: status.rotation.clone().map(|it| RotationStatus { message: None, ..it }.into()),
        }
    }

    pub fn add_to(&self, gauges: &mut Gauges, component: &Key, state: State) {
        let (namespace, name) = (&*component.namespace, &*component.name);
        if let Some(reason) = self.reason.as_deref().filter(|_| state != State::Ready) {
            gauges.unhealthy.push([namespace, name, state.name(), reason].map(String::from));
        }
        gauges.warnings.extend(self.warnings.iter().map(|reason| [namespace, name, reason.name()].map(String::from)));

        self.rotation.iter().for_each(|rotation| add_rotation(gauges, component, rotation));

        let Expiries { secret, pods, route } = self.expiries;
        for (certificate, expiry) in [("secret", secret), ("pods", pods), ("route", route)] {
            let Some(expiry) = expiry.map(Timestamp::as_second) else { continue };
            let own = (expiry, name.to_owned());
            let first = gauges.first_expiries.entry((namespace.to_owned(), certificate)).or_insert_with(|| own.clone());
            // The name settles a tie, so that every scrape names the same component.
            if own < *first {
                *first = own;
            }
        }
    }
}

fn add_rotation(gauges: &mut Gauges, member: &Key, rotation: &RotationStatus) {
    if rotation.phase == Phase::Unknown {
        return;
    }
    let phase = rotation.phase.name();
    *gauges.rotating.entry(phase).or_default() += 1;
    // A wait for a renewal that is yet to fall due is not stuck.
    let renewal = rotation.certificates.first().filter(|_| rotation.waiting_for.is_empty());
    let since = rotation.since.as_ref().max(renewal.and_then(|it| it.renewal_time.as_ref()));
    if let Some(since) = since.map(|time| time.0.as_second()) {
        gauges.rotating_since.entry(phase).and_modify(|first| *first = since.min(*first)).or_insert(since);
    }
    let awaited = rotation.waiting_for.iter().take(MOST_AWAITED).filter_map(|name| name.split_once('/'));
    let others = awaited.filter(|awaited| *awaited != (&member.namespace, &member.name));
    gauges.awaited.extend(others.map(|(namespace, name)| [namespace, name].map(String::from)));
}

/// The reason of `Ready`, or where that only points to another condition, that one's.
fn why_not_ready(status: &Status) -> Option<&str> {
    let reason = |type_| status::find(&status.conditions, type_).filter(|it| it.status != "True")?.reason.as_deref();
    let own = reason(status::READY)?;
    let behind = match Reason::named(own) {
        Reason::ApplicationNotReconciled => reason(status::RECONCILED),
        Reason::ResourcesNotReady => reason(status::RESOURCES_READY),
        _ => None,
    };
    behind.or(Some(own))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{plan::Kind, telemetry::metrics};

    /// From the reasons of Ready, Reconciled and ResourcesReady. One that is empty holds.
    fn status(reasons: [&str; 3]) -> Status {
        let types = [status::READY, status::RECONCILED, status::RESOURCES_READY];
        let conditions = types.into_iter().zip(reasons).map(|(type_, reason)| {
            json!({"type": type_, "status": if reason.is_empty() { "True" } else { "False" }, "reason": reason})
        });
        serde_json::from_value(json!({"conditions": conditions.collect::<Vec<_>>()})).unwrap()
    }

    /// The lines of the page that name a component, sorted.
    fn named(components: &[(&str, State, ComponentMetrics)]) -> Vec<String> {
        let mut gauges = Gauges::default();
        for (name, state, own) in components {
            own.add_to(&mut gauges, &Key::new(Kind::Component, "shop", name), *state);
        }
        let page = metrics().render(gauges);
        let mut lines: Vec<_> = page.lines().filter(|line| line.contains("name=")).map(String::from).collect();
        lines.sort();
        lines
    }

    #[test]
    fn the_reason_is_the_most_specific_that_the_conditions_give() {
        for (reasons, expected) in [
            (["", "", ""], None),
            (["ApplicationNotReconciled", "NameTaken", "NotCreated"], Some("NameTaken")),
            (["ResourcesNotReady", "", "ReplicaSetUpdating"], Some("ReplicaSetUpdating")),
            (["CrashLooping", "", "ReplicaSetUpdating"], Some("CrashLooping")),
            (["ResourcesNotReady", "", ""], Some("ResourcesNotReady")),
        ] {
            assert_eq!(why_not_ready(&status(reasons)), expected, "{reasons:?}");
        }
    }

    #[test]
    fn a_healthy_fleet_costs_one_series_for_its_first_expiry() {
        let healthy = |name, second| {
            let expiries = Expiries { secret: Timestamp::from_second(second).ok(), ..Expiries::default() };
            (name, State::Ready, ComponentMetrics::of(&Plan { expiries, ..Plan::default() }, &status([""; 3])))
        };
        assert_eq!(
            named(&[healthy("c", 100), healthy("a", 200), healthy("b", 100), healthy("d", 100)]),
            [r#"rco_first_expiry_timestamp_seconds{namespace="shop",name="b",certificate="secret"} 100"#]
        );
    }

    #[test]
    fn each_warning_shows_once_whichever_comes_first() {
        let warnings = [Reason::FieldIgnored, Reason::RenewalFailing, Reason::FieldIgnored].map(|it| it.because(""));
        let own = ComponentMetrics::of(&Plan { warnings: warnings.into(), ..Plan::default() }, &status([""; 3]));
        assert_eq!(
            named(&[("app", State::Ready, own)]),
            [
                r#"rco_component_warning{namespace="shop",name="app",reason="FieldIgnored"} 1"#,
                r#"rco_component_warning{namespace="shop",name="app",reason="RenewalFailing"} 1"#,
            ]
        );
    }

    #[test]
    fn a_foreign_reason_stays_one_short_label() {
        let reason = format!("a\"\\\n{}", "é".repeat(1000));
        let own = ComponentMetrics::of(&Plan::default(), &status(["ApplicationNotReconciled", &reason, ""]));
        let label = format!(r#"a\"\\\n{}"#, "é".repeat(LONGEST_REASON - 4));
        assert_eq!(
            named(&[("app", State::Failed, own)]),
            [format!(r#"rco_component_unhealthy{{namespace="shop",name="app",state="failed",reason="{label}"}} 1"#)]
        );
    }
}
