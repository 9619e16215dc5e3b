//! Finds, before any child is written, what the API server or cert-manager would refuse half-way
//! through a rollout. A field is checked only where it takes effect, so that nothing which works
//! with the Go operator is refused.

mod bindings;
mod certificate;
mod connections;
mod contradictions;
mod cron_job;
mod entrance;
mod mutual;
mod network;
mod pod;
mod report;
mod syntax;
#[cfg(test)]
mod tests;
mod workload;

pub(super) use contradictions::CONTRADICTIONS;
pub use entrance::Entrance;
use report::Report;

use super::{Api, Component, Problem, given, legacy};

impl Api {
    /// How this API spells a v1 field path such as `spec.statefulSet.storage.size`.
    pub fn spelling(self, path: &str) -> String {
        match self {
            Self::V1 => path.to_owned(),
            Self::Legacy => legacy::spelling(path),
        }
    }
}

impl Component {
    /// Everything that only an edit of this component can put right.
    pub fn validate(&self) -> Vec<Problem> {
        if let Some(problem) = &self.unreadable {
            return vec![problem.clone()];
        }
        let mut report = Report { api: self.api, problems: Vec::new() };
        check_identity(self, &mut report);
        bindings::check(self, &mut report);
        contradictions::check(self, &mut report);
        connections::check(self, &mut report);
        cron_job::check(self, &mut report);
        mutual::check(self, &mut report);
        workload::check_container(&self.spec, &mut report);
        pod::check_app(&self.spec, &mut report);
        if self.spec.create_knative_service != Some(true) {
            workload::check(self, &mut report);
            pod::check_rest(&self.spec, &mut report);
            network::check(&self.spec, &mut report);
            certificate::check(self, &mut report);
        }
        report.problems
    }
}

fn check_identity(component: &Component, report: &mut Report) {
    let Component { metadata, spec, .. } = component;
    match given(&metadata.name) {
        Some(name) => report.check("metadata.name", syntax::service_name(name)),
        None => report.refuse("metadata.name", "is required"),
    }
    report.text("spec.applicationName", &spec.application_name, syntax::label_value);

    // The component's own label wins, and then the field is never used.
    let labels = metadata.labels.as_ref();
    if !labels.is_some_and(|labels| labels.contains_key("app.kubernetes.io/version")) {
        report.text("spec.applicationVersion", &spec.application_version, syntax::label_value);
    }
}
