//! What a group as a whole presents and trusts.
//!
//! A group may be the whole fleet. Its answer is small and seldom changes, so a member is woken for that,
//! and not for each step of every other member.

use std::{collections::BTreeMap, rc::Rc};

use k8s_openapi::jiff::Timestamp;

use super::{
    live::{Facts, Live},
    record::Record,
    topic::Topic,
};
use crate::{
    certs::{RootId, RootMark},
    plan::{key::Key, kind::Kind, settings::passed_over::PassedOver},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub group: Topic,
    /// Only the objects that have this topic too count.
    pub also_in: Option<Topic>,
    /// The roots that every store should hold.
    pub roots: Vec<RootId>,
    /// Only the Certificates that were valid by then count.
    pub valid_by: Option<Timestamp>,
    pub passed_over: Rc<PassedOver>,
}

impl Question {
    pub fn about(group: Topic, passed_over: Rc<PassedOver>) -> Self {
        Self { group, also_in: None, roots: Vec::new(), valid_by: None, passed_over }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Census {
    /// Those whose pods may lack one of the roots, and are making progress.
    pub lacking: Option<Holders>,
    /// Those that are not.
    pub stuck: Option<Holders>,
    /// Every other root that some pod may present.
    pub presented: BTreeMap<RootId, Presented>,
    /// The Certificates that renew last, so that the others' renewals change no answer. The latest comes first.
    pub certificates: Vec<Key>,
}

impl Census {
    pub const MOST_CERTIFICATES: usize = 20;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Presented {
    pub by: Holders,
    /// The root, and a copy that holds it.
    pub sample: Option<(RootMark, Key)>,
}

/// Each change of the name costs a write to every status that shows it. So it is that of the one whose turn comes last.
#[derive(Clone, Debug, PartialEq)]
pub struct Holders {
    pub last: Key,
    pub are_several: bool,
    /// Rollouts for a new certificate go by the expiry of the old, and all others by name.
    expires: Option<Timestamp>,
}

/// Each object's part in a census, so that a change to one costs no look at the others.
pub struct Tally {
    question: Question,
    entries: BTreeMap<Finding, Entries>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Lacks,
    IsStuck,
    Presents(RootId),
    /// It presents the root, and has its certificate too.
    Holds(RootId),
    Predates,
}

/// In the order of their turns, each with the root if it holds that.
type Entries = BTreeMap<Place, Option<RootMark>>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    expires: Option<Timestamp>,
    member: Key,
    object: Key,
}

impl Holders {
    fn of(entries: &Entries) -> Option<Self> {
        let Place { expires, member, .. } = entries.keys().next_back()?;
        Some(Self {
            last: member.clone(),
            are_several: entries.keys().any(|it| it.member != *member),
            expires: *expires,
        })
    }

    /// For two groups, of which one may lie within the other.
    pub fn join(&mut self, other: &Self) {
        self.are_several |= other.are_several || self.last != other.last;
        if (other.expires, &other.last) > (self.expires, &self.last) {
            (self.last, self.expires) = (other.last.clone(), other.expires);
        }
    }
}

impl Tally {
    pub fn take<'a>(question: &Question, group: impl Iterator<Item = (&'a Key, &'a Rc<Live>)>) -> Self {
        let mut tally = Self { question: question.clone(), entries: BTreeMap::new() };
        group.for_each(|(key, live)| tally.add(key, live));
        tally
    }

    pub fn answers(&self, question: &Question) -> bool {
        self.question == *question
    }

    pub fn add(&mut self, key: &Key, live: &Live) {
        for (finding, place, root) in self.findings(key, live) {
            self.entries.entry(finding).or_default().insert(place, root);
        }
    }

    pub fn remove(&mut self, key: &Key, live: &Live) {
        for (finding, place, _) in self.findings(key, live) {
            self.entries.get_mut(&finding).and_then(|entries| entries.remove(&place));
        }
        self.entries.retain(|_, entries| !entries.is_empty());
    }

    pub fn census(&self) -> Census {
        let presented = self.entries.iter().filter_map(|(finding, entries)| {
            let Finding::Presents(root) = finding else { return None };
            let holder = self.entries.get(&Finding::Holds(*root)).and_then(Entries::last_key_value);
            let sample = holder.and_then(|(place, mark)| Some(((*mark)?, place.object.clone())));
            Some((*root, Presented { by: Holders::of(entries)?, sample }))
        });
        let holders = |finding| self.entries.get(&finding).and_then(Holders::of);
        let certificates = self.entries.get(&Finding::Predates).into_iter().flat_map(|it| it.keys().rev());
        Census {
            lacking: holders(Finding::Lacks),
            stuck: holders(Finding::IsStuck),
            presented: presented.collect(),
            certificates: certificates.take(Census::MOST_CERTIFICATES).map(|it| it.object.clone()).collect(),
        }
    }

    fn findings(&self, key: &Key, live: &Live) -> Vec<(Finding, Place, Option<RootMark>)> {
        let Question { also_in, roots, valid_by, passed_over, .. } = &self.question;
        if also_in.as_ref().is_some_and(|topic| !Topic::all_of(key, live).contains(topic)) {
            return Vec::new();
        }
        let place = |member: &Key, expires| Place { expires, member: member.clone(), object: key.clone() };
        let mut findings = Vec::new();
        match &live.facts {
            Facts::Copy(copy) => {
                if copy.notes.follows_unknown_pods || !copy.notes.lets_in_all(roots) {
                    let finding = if copy.notes.is_stuck { Finding::IsStuck } else { Finding::Lacks };
                    findings.push((finding, place(&copy.member, None), None));
                }
                if let Some(root) = copy.notes.root.filter(|root| !roots.contains(&root.id)) {
                    let expires = copy.secret.leaf.as_ref().ok().map(|leaf| leaf.chain_expires);
                    findings.push((Finding::Presents(root.id), place(&copy.member, expires), None));
                    if copy.root.is_some() {
                        findings.push((Finding::Holds(root.id), place(&copy.member, expires), copy.root));
                    }
                }
            }
            Facts::Workload(workload) => {
                let component = Key { kind: Kind::Component, ..key.clone() };
                let expires = workload.record.as_ref().and_then(Record::served_until);
                let others = workload.presented_roots().filter(|root| !roots.iter().any(|it| it.fits(*root)));
                findings.extend(others.map(|root| (Finding::Presents(root), place(&component, expires), None)));
            }
            Facts::Certificate(state) if state.valid_since <= *valid_by => {
                findings.push((
                    Finding::Predates,
                    place(&Key { kind: Kind::Component, ..key.clone() }, state.renews_at()),
                    None,
                ));
            }
            _ => {}
        }
        findings.retain(|(_, place, _)| !passed_over.contains(&place.member));
        findings
    }
}
