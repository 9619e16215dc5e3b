//! The one place where a pod template is decided.

use super::{cause::Cause, version::Version};
use crate::plan::{
    outcome::Prerequisite,
    policy::{Urgency, Verdicts, Wait},
    trust::contents::Contents,
};

#[derive(Default)]
pub struct Facts {
    /// What the spec renders to, unless it cannot be rendered.
    pub edited: Option<Candidate>,
    /// What an edit must wait for.
    pub edit_waits: Vec<Wait>,
    /// The live template with the newest certificate and roots, for as long as an edit waits or is refused.
    pub refreshed: Option<Candidate>,
    /// How to write the workload's other fields while its template stays. Without this, all of it stays.
    pub kept: Option<Version>,
    /// The image that the spec stands for.
    pub image: Option<String>,
    /// What must be written before the pods of an edit start.
    pub prerequisites: Vec<Prerequisite>,
    /// The app is suspended, or its workload is past its deadline, keeps its old pods or has no ready one.
    pub is_stalled: bool,
    /// There is no template to go to only while cert-manager writes new key stores.
    pub awaits_stores: bool,
    /// The server refused a write of the last pass.
    pub has_failed_write: bool,
    /// It has gone on refusing, for longer than a hiccup lasts.
    pub keeps_failing: bool,
}

impl Facts {
    /// A new template goes out in one write with the workload's other fields, so a refusal of any would stop it.
    pub fn may_have_refused_edit(&self) -> bool {
        self.has_failed_write && self.edited.as_ref().is_some_and(|edited| edited.restart.is_some())
    }
}

/// A template that the workload could have next.
pub struct Candidate {
    /// For a member, the copy that it names.
    pub copy: Option<Contents>,
    /// That copy has yet to be written.
    pub lacks_copy: bool,
    /// Set if it needs new pods.
    pub restart: Option<(Cause, Version)>,
    pub waits: Vec<Wait>,
    pub urgencies: Vec<Urgency>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// The template stays as it is.
    Keep,
    /// Write the copy, and decide again. If the server refuses it, an edit goes out on the mounted one.
    Stage,
    Roll,
}

pub struct Outcome<'a> {
    pub decision: Decision,
    /// The template that the workload is heading for.
    pub next: Option<&'a Candidate>,
    /// Rule 4: the one that it gets if the server refuses that.
    pub fallback: Option<&'a Candidate>,
    /// `next` is what the spec renders to.
    pub follows_spec: bool,
    pub edit: Verdicts,
    pub restart: Verdicts,
    /// Rule 2: the app has stopped making progress, so those that only share its issuer go on without it.
    pub is_stuck: bool,
}

pub fn decide(facts: &Facts) -> Outcome<'_> {
    let urgencies = facts.edited.as_ref().map_or(&[][..], |edited| &edited.urgencies);
    let edit = Verdicts::of(facts.edit_waits.iter().cloned(), urgencies);
    let follows_spec = edit.is_clear() && facts.edited.is_some();
    let next = if follows_spec { facts.edited.as_ref() } else { facts.refreshed.as_ref() };
    let restart = next.map(|next| Verdicts::of(next.waits.iter().cloned(), &next.urgencies)).unwrap_or_default();
    let decision = match next {
        _ if !restart.is_clear() => Decision::Keep,
        Some(Candidate { lacks_copy: true, .. }) => Decision::Stage,
        Some(Candidate { restart: Some(_), .. }) => Decision::Roll,
        _ => Decision::Keep,
    };
    let is_stuck = facts.is_stalled
        || (next.is_none() && !facts.awaits_stores)
        || matches!(restart.binding(), Some(Wait::Account | Wait::UnlistedPeer(_) | Wait::Halted(_)))
        || (facts.keeps_failing && decision != Decision::Keep);
    let is_due = |it: &&Candidate| it.restart.is_some() && Verdicts::of(it.waits.clone(), &it.urgencies).is_clear();
    let needs_fallback = follows_spec && decision == Decision::Roll && facts.may_have_refused_edit();
    let fallback = if needs_fallback { facts.refreshed.as_ref().filter(is_due) } else { None };
    Outcome { decision, next, fallback, follows_spec, edit, restart, is_stuck }
}

#[cfg(test)]
mod tests {
    use super::{Decision::*, *};

    type Change = fn(&mut Facts);

    fn restart() -> Candidate {
        let restart = Some((Cause::Trust, Version { record: Default::default(), rendered: None }));
        Candidate { copy: None, lacks_copy: false, restart, waits: Vec::new(), urgencies: Vec::new() }
    }

    fn edited(facts: &mut Facts) -> &mut Candidate {
        facts.edited.as_mut().unwrap()
    }

    #[test]
    fn the_facts_give_the_decision_and_whether_others_wait_for_it() {
        #[rustfmt::skip]
        let rows: [(Change, Decision, &str); _] = [
            (|_| {}, Roll, ""),
            (|it| edited(it).restart = None, Keep, ""),
            (|it| edited(it).lacks_copy = true, Stage, ""),
            (|it| edited(it).waits = vec![Wait::Slot], Keep, ""),
            (|it| (edited(it).waits, edited(it).urgencies) = (vec![Wait::Slot], vec![Urgency::Edited]), Roll, ""),
            (|it| edited(it).waits = vec![Wait::Halted(Vec::new())], Keep, "stuck"),
            (|it| it.edit_waits = vec![Wait::Spec], Roll, "refreshed"),
            (|it| it.edited = None, Roll, "refreshed"),
            (|it| (it.edited, it.refreshed) = (None, None), Keep, "refreshed stuck"),
            (|it| (it.edited, it.refreshed, it.awaits_stores) = (None, None, true), Keep, "refreshed"),
            (|it| it.is_stalled = true, Roll, "stuck"),
            (|it| it.has_failed_write = true, Roll, ""),
            (|it| it.keeps_failing = true, Roll, "stuck"),
            (|it| (it.keeps_failing, edited(it).restart) = (true, None), Keep, ""),
        ];
        for (row, (change, decision, marks)) in rows.into_iter().enumerate() {
            let mut facts = Facts { edited: Some(restart()), refreshed: Some(restart()), ..Facts::default() };
            change(&mut facts);
            let outcome = decide(&facts);
            let expected = (decision, !marks.contains("refreshed"), marks.contains("stuck"));
            assert_eq!((outcome.decision, outcome.follows_spec, outcome.is_stuck), expected, "{row}");
        }
    }
}
