//! How a correction to a child reaches a running app: with the component's next edit, and never with an upgrade or a
//! takeover. The pod template has [editions](crate::plan::edition) instead.
//!
//! Both the status and each corrected child say that the time has come. A restore loses the one, and whoever replaces
//! a child by hand the other.

use super::Draft;
use crate::{
    api::Spec,
    json,
    plan::{
        kind::Kind,
        status::set_reference,
        world::{Step, unless_unavailable},
    },
};

const REFERENCE: &str = "corrected";
/// Stands for the spec with which corrections are waiting.
const UNCORRECTED_REFERENCE: &str = "uncorrectedSpec";

/// An autoscaler changes the spec with nobody watching, and whoever suspends an app wants nothing else to change.
fn edited_part(spec: &Spec) -> String {
    json::digest_of(&Spec { replicas: None, suspend: None, ..spec.clone() })
}

impl Draft<'_> {
    /// Notes in the status that the component is new, or has been edited.
    pub fn admit_corrections(&mut self) -> Step {
        let (app, component) = (self.app, self.app.component);
        let is_due = match component.status.observed_generation {
            _ if app.follows_go_operator() => false,
            seen @ Some(1..) if seen == component.metadata.generation => false,
            Some(1..) => component.status.references.get(UNCORRECTED_REFERENCE) != Some(&edited_part(app.spec)),
            _ => unless_unavailable(self.running())?.is_some_and(|running| running.latest().is_none()),
        };
        if is_due {
            set_reference(self.plan.status_mut(), REFERENCE, Some("true".to_owned()));
            set_reference(self.plan.status_mut(), UNCORRECTED_REFERENCE, None);
        }
        Ok(())
    }

    /// Whether a child gets a correction that makes a difference to it. If not, the status says that this `effect` waits.
    pub fn corrects(&mut self, kind: Kind, name: &str, effect: &str) -> Step<bool> {
        let is_due = self.mark_if_due(kind, name)?;
        if !is_due {
            set_reference(self.plan.status_mut(), UNCORRECTED_REFERENCE, Some(edited_part(self.app.spec)));
            self.waiting_corrections.insert(format!("With the next edit of the spec, {kind} {name} {effect}"));
        }
        Ok(is_due)
    }

    /// Whether the time for a child's corrections has come. If so, the child will say that.
    pub fn mark_if_due(&mut self, kind: Kind, name: &str) -> Step<bool> {
        let (live, component) = (self.child(kind, name)?, self.app.component);
        // A new component's first status is written only after its children, by when it has a workload.
        let has_status = component.status.observed_generation > Some(0) || self.app.follows_go_operator();
        if !has_status && live.as_ref().is_some_and(|live| live.is_corrected) {
            set_reference(self.plan.status_mut(), REFERENCE, Some("true".to_owned()));
        }
        let is_due = self.plan.status.references.contains_key(REFERENCE) || live.is_none_or(|live| live.is_corrected);
        if is_due {
            self.corrected.push(self.key(kind, name));
        }
        Ok(is_due)
    }

    pub fn name_waiting_corrections(&mut self) {
        self.plan.remarks.extend(std::mem::take(&mut self.waiting_corrections));
    }
}
