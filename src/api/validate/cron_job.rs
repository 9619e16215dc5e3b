//! Checks of `spec.cronJob`, and of what cannot go with it.

use super::report::Report;
use super::syntax::{LABEL_LIMIT, Verdict, require};
use crate::api::{Component, Service, Spec, given, parse_duration};

/// A Job's name is a label on its pods, and ends in the minute for which it was due.
const NAME_LIMIT: usize = LABEL_LIMIT - "-0123456789".len();
const WORDS: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// A field of a schedule. Its names stand for the numbers from the least on.
struct Unit {
    what: &'static str,
    least: usize,
    most: usize,
    names: &'static str,
}

const UNITS: [Unit; 5] = [
    Unit { what: "minute", least: 0, most: 59, names: "" },
    Unit { what: "hour", least: 0, most: 23, names: "" },
    Unit { what: "day of the month", least: 1, most: 31, names: "" },
    Unit { what: "month", least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
    Unit { what: "day of the week", least: 0, most: 6, names: "sun mon tue wed thu fri sat" },
];

pub(super) fn check(component: &Component, report: &mut Report) {
    let Some(cron_job) = &component.spec.cron_job else { return };
    let length = component.metadata.name.as_deref().unwrap_or_default().len();
    if length > NAME_LIMIT {
        report.refuse("metadata.name", format!("has {length} characters, but a CronJob's may have {NAME_LIMIT}"));
    }
    report.check("spec.cronJob.schedule", schedule(&cron_job.schedule));
    report.choice("spec.cronJob.concurrencyPolicy", &cron_job.concurrency_policy, &["Allow", "Forbid", "Replace"]);
    report.annotations("spec.cronJob", &cron_job.annotations);
    for (field, why) in conflicts(component) {
        report.refuse(format_args!("spec.{field}"), format!("{why}; remove it, or spec.cronJob"));
    }
}

/// Each field that is set and cannot go with a CronJob, and why.
fn conflicts(component: &Component) -> impl Iterator<Item = (&'static str, &'static str)> {
    const SERVICE: &str = "needs a Service, which a CronJob does not have";
    const OTHER_KIND: &str = "asks for another kind of workload";
    const SIZE: &str = "is about pods that run all the time";
    let Spec { connections, rollout, .. } = &component.spec;
    let (spec, service) = (&component.spec, component.spec.service.clone().unwrap_or_default());
    let fields = [
        (spec.expose == Some(true), "expose", SERVICE),
        (spec.route.is_some(), "route", SERVICE),
        (spec.monitoring.is_some(), "monitoring", SERVICE),
        (connections.as_ref().is_some_and(|it| !it.from.is_empty()), "connections.from", SERVICE),
        (component.is_mutual(), "trust.mutual", SERVICE),
        (rollout.as_ref().is_some_and(|it| given(&it.drain).is_some()), "rollout.drain", SERVICE),
        // The Go operator writes the defaults of these two into every spec.
        (service.main_port() != Service::DEFAULT_PORT, "service.port", SERVICE),
        (given(&service.type_).is_some_and(|it| it != "ClusterIP"), "service.type", SERVICE),
        (service.target_port.is_some(), "service.targetPort", SERVICE),
        (service.port_name.is_some(), "service.portName", SERVICE),
        (service.node_port.is_some(), "service.nodePort", SERVICE),
        (!service.ports.is_empty(), "service.ports", SERVICE),
        (!service.annotations.is_empty(), "service.annotations", SERVICE),
        (service.bindable == Some(true), "service.bindable", SERVICE),
        (service.session_affinity.is_some(), "service.sessionAffinity", SERVICE),
        (spec.deployment.is_some(), "deployment", OTHER_KIND),
        (spec.stateful_set.is_some(), "statefulSet", OTHER_KIND),
        (spec.create_knative_service == Some(true), "createKnativeService", OTHER_KIND),
        (spec.replicas.is_some(), "replicas", SIZE),
        (spec.autoscaling.is_some(), "autoscaling", SIZE),
        (spec.disruption_budget.is_some(), "disruptionBudget", SIZE),
    ];
    fields.into_iter().filter(|(is_set, ..)| *is_set).map(|(_, field, why)| (field, why))
}

/// The cron crates read other dialects than Kubernetes', with seconds, `L`, or a Sunday of 7.
fn schedule(text: &str) -> Verdict {
    require(!text.contains("TZ"), || format!("{text:?} must leave the time zone to spec.cronJob.timeZone"))?;
    if let Some(interval) = text.strip_prefix("@every ") {
        return parse_duration(interval).map(drop);
    }
    if WORDS.contains(&text) {
        return Ok(());
    }
    let fields: Vec<_> = text.split_whitespace().collect();
    require(fields.len() == UNITS.len(), || {
        format!("{text:?} must have five fields, such as \"0 3 * * *\", or be one of {}", WORDS.join(", "))
    })?;
    fields.into_iter().zip(UNITS).try_for_each(|(field, unit)| {
        let is_valid = field.split(',').filter(|range| !range.is_empty()).all(|range| unit.takes(range));
        require(is_valid, || format!("{field:?} must give the {}, from {} to {}", unit.what, unit.least, unit.most))
    })
}

impl Unit {
    fn takes(&self, range: &str) -> bool {
        let (range, step) = range.split_once('/').unwrap_or((range, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let is_ordered = self.number(first).zip(self.number(last)).is_some_and(|(first, last)| first <= last);
        (matches!(first, "*" | "?") || is_ordered) && step.parse::<usize>().is_ok_and(|step| step > 0)
    }

    fn number(&self, text: &str) -> Option<usize> {
        let named = self.names.split_whitespace().position(|name| name.eq_ignore_ascii_case(text));
        let number = named.map(|position| self.least + position).or(text.parse().ok())?;
        (self.least..=self.most).contains(&number).then_some(number)
    }
}
