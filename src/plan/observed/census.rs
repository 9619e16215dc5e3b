//! What a circle as a whole presents and trusts.
//!
//! A circle may be the whole fleet. Its answer is small and seldom changes, so a member is woken for that,
//! and not for each step of every other member.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use k8s_openapi::jiff::Timestamp;

use super::{
    live::{Facts, Live},
    record::Record,
    topic::Topic,
};
use crate::{
    certs::{RootId, RootMark},
    plan::{key::Key, kind::Kind},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub circle: Topic,
    /// The roots that every store should hold.
    pub roots: Vec<RootId>,
    pub passed_over: Rc<BTreeSet<Key>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Census {
    /// Those whose pods may lack one of the roots.
    pub lacking: Option<Holders>,
    /// Every other root that some pod may present.
    pub presented: BTreeMap<RootId, Presented>,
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

impl Holders {
    fn just(member: &Key, expires: Option<Timestamp>) -> Self {
        Self { last: member.clone(), are_several: false, expires }
    }

    /// Returns whether `member` is now the one that is named.
    fn add(&mut self, member: &Key, expires: Option<Timestamp>) -> bool {
        self.are_several = self.are_several || self.last != *member;
        let is_last = (expires, member) >= (self.expires, &self.last);
        if is_last {
            (self.last, self.expires) = (member.clone(), expires);
        }
        is_last
    }

    /// For two circles, of which one may lie within the other.
    pub fn join(&mut self, other: &Self) {
        self.add(&other.last, other.expires);
        self.are_several |= other.are_several;
    }
}

impl Census {
    pub fn take<'a>(question: &Question, circle: impl Iterator<Item = (&'a Key, &'a Rc<Live>)>) -> Self {
        let mut census = Self::default();
        let is_other = |root: &RootId| !question.roots.contains(root);
        for (key, live) in circle {
            match &live.facts {
                Facts::Copy(copy) if !question.passed_over.contains(&copy.member) => {
                    if !copy.notes.trusts_all(&question.roots) {
                        census.lacking.get_or_insert_with(|| Holders::just(&copy.member, None)).add(&copy.member, None);
                    }
                    if let Some(root) = copy.notes.root.filter(|root| is_other(&root.id)) {
                        let expires = copy.secret.leaf.as_ref().ok().map(|leaf| leaf.expires);
                        census.note(root.id, &copy.member, expires, copy.root.map(|root| (root, key)));
                    }
                }
                Facts::Workload(workload) => {
                    for root in workload.presented_roots().filter(is_other) {
                        let component = Key { kind: Kind::Component, ..key.clone() };
                        if !question.passed_over.contains(&component) {
                            census.note(
                                root,
                                &component,
                                workload.record.as_ref().and_then(Record::served_until),
                                None,
                            );
                        }
                    }
                }
                _ => {}
            }
        }
        census
    }

    fn note(&mut self, id: RootId, member: &Key, expires: Option<Timestamp>, sample: Option<(RootMark, &Key)>) {
        let known =
            self.presented.entry(id).or_insert_with(|| Presented { by: Holders::just(member, expires), sample: None });
        let is_last = known.by.add(member, expires);
        if let Some((root, copy)) = sample.filter(|_| is_last || known.sample.is_none()) {
            known.sample = Some((root, copy.clone()));
        }
    }
}
