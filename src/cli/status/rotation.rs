//! How far each change of root has come, put together from what its members report.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt,
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Serialize;

use super::{
    estimate::Pace,
    line::{Line, State},
};
use crate::{
    api::{AwaitedCertificate, Phase, RotationStatus},
    cli::terminal::one_line,
};

/// In text, so that a fleet's rotation fits on a screen.
const MOST_SHOWN: usize = 5;

type Member<'a> = (&'a Line, &'a RotationStatus);

/// The members that take part in one change. This is also the format of `status -o json`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rotation<'a> {
    retiring: BTreeSet<&'a str>,
    /// Those that go, and then those that the members have afterwards.
    roots: Vec<Root<'a>>,
    members: usize,
    /// How many of them would give a new pod a certificate under a root that goes.
    on_retiring_root: usize,
    phases: Vec<InPhase<'a>>,
    /// Those of other people that keep one of the roots.
    certificates: Vec<Certificate<'a>>,
    /// Short of the wait for those. `None` if the change needs someone's help.
    seconds_left: Option<u64>,
}

#[derive(Debug, Serialize)]
struct Root<'a> {
    id: &'a str,
    retiring: bool,
    subject: Option<&'a str>,
    issuer: Option<&'a str>,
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
    jobs: &'a [String],
}

impl<'a> Rotation<'a> {
    pub fn all(lines: &'a [Line], pace: &Pace) -> Vec<Self> {
        let by_name = lines.iter().map(|line| (format!("{}/{}", line.namespace, line.name), line)).collect();
        let members = lines.iter().filter_map(|line| Some((line, line.rotation.as_ref()?)));
        let mut all: Vec<_> = changes(members).iter().map(|members| Self::of(members, &by_name, pace)).collect();
        all.sort_by(|one, other| one.retiring.cmp(&other.retiring));
        all
    }

    fn of(members: &[Member<'a>], lines: &HashMap<String, &'a Line>, pace: &Pace) -> Self {
        let statuses: Vec<_> = members.iter().map(|(_, status)| *status).collect();
        let mut phases = BTreeMap::<_, Vec<_>>::new();
        statuses.iter().for_each(|status| phases.entry(status.phase).or_default().push(*status));
        let phases: Vec<_> = phases.into_iter().map(|(phase, members)| InPhase::of(phase, &members, lines)).collect();
        let mut certificates = BTreeMap::new();
        for (line, awaited) in members.iter().flat_map(|(line, it)| it.certificates.iter().map(move |it| (line, it))) {
            let way_out = awaited.way_out(&line.namespace, line.issuer.as_deref());
            certificates.insert(&awaited.name, Certificate { awaited, way_out });
        }
        let retiring: BTreeSet<_> = statuses.iter().flat_map(|it| &it.retiring).map(String::as_str).collect();
        let served = members.iter().filter_map(|(line, _)| line.root.as_deref());
        let is_stuck = pace.is_held || phases.iter().flat_map(|it| &it.waiting_for).any(Awaited::needs_help);
        Self {
            roots: Root::all(&statuses, &retiring),
            certificates: certificates.into_values().collect(),
            members: members.len(),
            on_retiring_root: served.filter(|root| retiring.contains(root)).count(),
            seconds_left: (!is_stuck).then(|| pace.time_left(&statuses).as_secs()),
            phases,
            retiring,
        }
    }
}

/// Two members are in the same change if they have a root in common, whether that comes or goes.
fn changes<'a>(members: impl Iterator<Item = Member<'a>>) -> Vec<Vec<Member<'a>>> {
    let mut changes = Vec::<(BTreeSet<&String>, Vec<Member>)>::new();
    for member @ (_, status) in members {
        let own: BTreeSet<_> = status.roots.iter().chain(&status.retiring).collect();
        let joined = changes.extract_if(.., |(roots, _)| !roots.is_disjoint(&own)).reduce(|mut one, other| {
            one.0.extend(other.0);
            one.1.extend(other.1);
            one
        });
        let (roots, members) = changes.push_mut(joined.unwrap_or_default());
        roots.extend(own);
        members.push(member);
    }
    changes.into_iter().map(|(_, members)| members).collect()
}

impl<'a> Root<'a> {
    fn all(members: &[&'a RotationStatus], retiring: &BTreeSet<&'a str>) -> Vec<Self> {
        let mut roots = BTreeMap::new();
        for id in members.iter().flat_map(|it| it.roots.iter().chain(&it.retiring)) {
            roots.insert(&**id, Self { id, retiring: retiring.contains(&**id), subject: None, issuer: None });
        }
        for described in members.iter().flat_map(|it| &it.authorities) {
            if let Some(root) = roots.get_mut(&*described.id) {
                root.subject = root.subject.or(described.subject.as_deref());
                root.issuer = root.issuer.or(described.issuer.as_deref());
            }
        }
        let mut roots: Vec<_> = roots.into_values().collect();
        roots.sort_by_key(|root| (!root.retiring, root.issuer));
        roots
    }
}

impl Awaited<'_> {
    /// A member that is merely rolling will get out of the way by itself. Nobody can tell when a Job ends.
    fn needs_help(&self) -> bool {
        let is_moving = matches!(self.state, None | Some(State::Progressing | State::Warning | State::Ready));
        !is_moving || !self.jobs.is_empty()
    }
}

impl<'a> InPhase<'a> {
    fn of(phase: Phase, members: &[&'a RotationStatus], lines: &HashMap<String, &'a Line>) -> Self {
        let names: BTreeSet<_> = members.iter().flat_map(|member| &member.waiting_for).collect();
        let awaited = |name: &'a String| {
            let line = lines.get(name);
            let jobs = line.and_then(|it| it.rotation.as_ref()).map_or(&[][..], |it| &it.jobs);
            Awaited { name, state: line.map(|it| it.state), reason: line.and_then(|it| it.reason.as_deref()), jobs }
        };
        let mut waiting_for: Vec<_> = names.into_iter().map(awaited).collect();
        waiting_for.sort_by_key(|it| it.state.is_some() && !it.needs_help());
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
        writeln!(f, "Change of CA: {}, {on_retiring_root} still signed under an old root", count(*members))?;
        for (heading, is_retiring) in [("Roots that go", true), ("Roots that stay", false)] {
            let roots: Vec<_> = self.roots.iter().filter(|root| root.retiring == is_retiring).collect();
            if !roots.is_empty() {
                writeln!(f, "  {heading}:")?;
            }
            write_some(f, roots.into_iter())?;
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
        write_some(f, self.certificates.iter().map(|it| format!("{}: {}", it.awaited.name, it.way_out)))?;
        let beside = if self.certificates.is_empty() { "" } else { ", beside the wait for those Certificates" };
        match self.seconds_left {
            Some(seconds) => writeln!(f, "  Time left: about {} min{beside}", seconds.div_ceil(60).max(1)),
            None => writeln!(f, "  Time left: unknown until the waits above end"),
        }
    }
}

impl fmt::Display for Root<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)?;
        self.subject.iter().try_for_each(|subject| write!(f, " \"{subject}\""))?;
        self.issuer.iter().try_for_each(|issuer| write!(f, " of {issuer}"))
    }
}

impl fmt::Display for Awaited<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "waits for {}", self.name)?;
        match (self.state, self.reason) {
            _ if !self.jobs.is_empty() => write!(f, " (Job {} is still running)", self.jobs.join(", ")),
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
