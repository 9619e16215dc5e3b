//! The link of a change of root that a member takes part in.

use super::blocker::blocker;
use super::report::{Link, State, Subject};
use crate::api::{Component, Phase, RotationStatus};
use crate::plan::Reason;

pub(super) const KIND: &str = "Rotation";

pub(super) fn link(component: &Component) -> Option<Link> {
    let RotationStatus { phase, since, retiring, waiting_for, certificates, jobs, message, .. } =
        component.status.rotation.as_ref()?;
    let mut words = match phase {
        Phase::Trust => "stores are gaining the new root",
        Phase::Use => "certificates are moving to the new root",
        Phase::Retire => "stores are dropping the old root",
        Phase::Unknown => "is under way",
    }
    .to_owned();
    words.extend(since.as_ref().map(|time| format!(", since {}", time.0)));
    words.extend((!retiring.is_empty()).then(|| format!(". Retiring {}", retiring.join(", "))));
    let message = message.as_deref().unwrap_or_default();
    if !waiting_for.is_empty() {
        words += &format!(". It waits for {}", waiting_for.join(", "));
    }
    words.extend((!message.is_empty()).then(|| format!(". {message}")));

    let is_awaited = blocker(component) == Some(Reason::TrustPending);
    let link = Subject(KIND, phase.name()).is(if is_awaited { State::Blocked } else { State::Warning }, words);
    let own = (component.metadata.namespace.as_deref(), component.metadata.name.as_deref());
    let mut holders = waiting_for.iter().filter_map(|member| member.split_once('/'));
    Some(
        link.advise(match holders.find(|(namespace, name)| (Some(*namespace), Some(*name)) != own) {
            Some((namespace, name)) => format!(
                "If this lasts, run `diagnose -n {namespace} {name}`. \
             An administrator can go on without a member, by naming it in the setting passOver."
            ),
            None if !jobs.is_empty() => "It goes on once that Job has ended, or has been deleted.".to_owned(),
            None if waiting_for.is_empty() && !certificates.is_empty() => {
                "Calls go on meanwhile. An administrator can go on without a Certificate, by naming it in passOver."
                    .to_owned()
            }
            None if waiting_for.is_empty() => {
                "It goes on by itself, unless the setting holdRotation is true or a namespace \
             cannot be listed. For such a namespace, an administrator can put NAMESPACE/* in passOver."
                    .to_owned()
            }
            None => "It goes on once this component has rolled out.".to_owned(),
        }),
    )
}
