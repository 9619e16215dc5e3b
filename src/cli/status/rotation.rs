//! How far each change of root has come, put together from what its members report.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt,
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Serialize;

use super::line::{Line, State};
use crate::{
    api::{AwaitedCertificate, Phase, RotationStatus},
    cli::terminal::one_line,
};

/// In text, so that a fleet's rotation fits on a screen.
const MOST_SHOWN: usize = 5;

/// The members that are to drop the same roots. This is also the format of `status -o json`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rotation<'a> {
    retiring: BTreeSet<&'a str>,
    members: usize,
    /// How many of them would give a new pod a certificate under one of those roots.
    on_retiring_root: usize,
    phases: Vec<InPhase<'a>>,
    /// Those of other people that keep one of the roots.
    certificates: Vec<Certificate<'a>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Certificate<'a> {
    #[serde(flatten)]
    awaited: &'a AwaitedCertificate,
    way_out: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct InPhase<'a> {
    phase: Phase,
    members: usize,
    /// When the first of them entered it.
    since: Option<&'a Time>,
    waiting_for: Vec<Awaited<'a>>,
    /// From those that wait for no member, as during a delay or a hold.
    messages: BTreeSet<&'a str>,
}

#[derive(Debug, Serialize)]
struct Awaited<'a> {
    name: &'a str,
    /// `None` for a member that was not selected.
    state: Option<State>,
    reason: Option<&'a str>,
}

impl<'a> Rotation<'a> {
    pub fn all(lines: &'a [Line]) -> Vec<Self> {
        let mut groups = BTreeMap::<BTreeSet<&str>, Vec<_>>::new();
        for (line, status) in lines.iter().filter_map(|line| Some((line, line.rotation.as_ref()?))) {
            groups.entry(status.retiring.iter().map(String::as_str).collect()).or_default().push((line, status));
        }
        let by_name = lines.iter().map(|line| (format!("{}/{}", line.namespace, line.name), line)).collect();
        groups.into_iter().map(|(retiring, members)| Self::of(retiring, &members, &by_name)).collect()
    }

    fn of(
        retiring: BTreeSet<&'a str>,
        members: &[(&'a Line, &'a RotationStatus)],
        lines: &HashMap<String, &'a Line>,
    ) -> Self {
        let mut phases = BTreeMap::<_, Vec<_>>::new();
        for (_, status) in members {
            phases.entry(status.phase).or_default().push(*status);
        }
        let roots = members.iter().filter_map(|(line, _)| line.root.as_deref());
        let mut certificates = BTreeMap::new();
        for (line, awaited) in members.iter().flat_map(|(line, it)| it.certificates.iter().map(move |it| (line, it))) {
            let way_out = awaited.way_out(line.issuer.as_deref());
            certificates.insert(&awaited.name, Certificate { awaited, way_out });
        }
        Self {
            certificates: certificates.into_values().collect(),
            members: members.len(),
            on_retiring_root: roots.filter(|root| retiring.contains(root)).count(),
            phases: phases.into_iter().map(|(phase, members)| InPhase::of(phase, &members, lines)).collect(),
            retiring,
        }
    }
}

impl<'a> InPhase<'a> {
    fn of(phase: Phase, members: &[&'a RotationStatus], lines: &HashMap<String, &'a Line>) -> Self {
        let names: BTreeSet<_> = members.iter().flat_map(|member| &member.waiting_for).collect();
        let awaited = |name: &'a String| {
            let line = lines.get(name);
            Awaited { name, state: line.map(|it| it.state), reason: line.and_then(|it| it.reason.as_deref()) }
        };
        let mut waiting_for: Vec<_> = names.into_iter().map(awaited).collect();
        // A member that is merely rolling will get out of the way by itself.
        waiting_for.sort_by_key(|it| matches!(it.state, Some(State::Progressing | State::Warning | State::Ready)));
        let unhindered = members.iter().filter(|it| it.waiting_for.is_empty() && it.certificates.is_empty());
        Self {
            phase,
            members: members.len(),
            since: members.iter().filter_map(|member| member.since.as_ref()).min(),
            waiting_for,
            messages: unhindered.filter_map(|member| member.message.as_deref()).collect(),
        }
    }
}

impl fmt::Display for Rotation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { members, on_retiring_root, .. } = self;
        let roots = one_line(&Vec::from_iter(self.retiring.iter().copied()).join(", "));
        match self.retiring.len() {
            0 => writeln!(f, "Rotation: {}", count(*members))?,
            _ => writeln!(
                f,
                "Rotation away from {roots}: {}, {on_retiring_root} still signed under it",
                count(*members)
            )?,
        }
        for InPhase { phase, members, since, waiting_for, messages } in &self.phases {
            let since = since.map(|time| format!(", since {}", time.0)).unwrap_or_default();
            writeln!(f, "  {phase}: {}{since}", count(*members))?;
            write_some(f, waiting_for.iter())?;
            write_some(f, messages.iter())?;
        }
        if !self.certificates.is_empty() {
            writeln!(f, "  Certificates of others that keep the old root:")?;
        }
        write_some(f, self.certificates.iter().map(|it| format!("{}: {}", it.awaited.name, it.way_out)))
    }
}

impl fmt::Display for Awaited<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "waits for {}", self.name)?;
        match (self.state, self.reason) {
            (Some(state), Some(reason)) => write!(f, " ({state:?}, {reason})"),
            (Some(state), None) => write!(f, " ({state:?})"),
            (None, _) => Ok(()),
        }
    }
}

fn write_some(f: &mut fmt::Formatter<'_>, items: impl ExactSizeIterator<Item = impl fmt::Display>) -> fmt::Result {
    let left_out = items.len().saturating_sub(MOST_SHOWN);
    items.take(MOST_SHOWN).try_for_each(|item| writeln!(f, "    {}", one_line(&item.to_string())))?;
    if left_out > 0 { writeln!(f, "    and {left_out} more") } else { Ok(()) }
}

fn count(members: usize) -> String {
    format!("{members} member{}", if members == 1 { "" } else { "s" })
}
