//! What a circle as a whole presents and trusts.
//!
//! A circle may be the whole fleet. Its answer is small and seldom changes, so a member is woken for that,
//! and not for each step of every other member.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use super::{
    live::{Facts, Live},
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

/// Rollouts tend to go in the order of names, so the last name stays true for longest.
#[derive(Clone, Debug, PartialEq)]
pub struct Holders {
    pub last: Key,
    pub are_several: bool,
}

impl Holders {
    fn add(&mut self, member: &Key) {
        if self.last != *member {
            *self = Self { last: member.max(&self.last).clone(), are_several: true };
        }
    }

    fn just(member: &Key) -> Self {
        Self { last: member.clone(), are_several: false }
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
                        census.lacking.get_or_insert_with(|| Holders::just(&copy.member)).add(&copy.member);
                    }
                    if let Some(root) = copy.notes.root.filter(|root| is_other(&root.id)) {
                        census.note(root.id, &copy.member, copy.root.map(|root| (root, key)));
                    }
                }
                Facts::Workload(workload) => {
                    for root in workload.presented_roots().filter(is_other) {
                        let component = Key { kind: Kind::Component, ..key.clone() };
                        if !question.passed_over.contains(&component) {
                            census.note(root, &component, None);
                        }
                    }
                }
                _ => {}
            }
        }
        census
    }

    fn note(&mut self, id: RootId, member: &Key, sample: Option<(RootMark, &Key)>) {
        let sample = sample.map(|(root, copy)| (root, copy.clone()));
        let fresh = || Presented { by: Holders::just(member), sample: None };
        let known = self.presented.entry(id).or_insert_with(fresh);
        known.by.add(member);
        known.sample = sample.or(known.sample.take());
    }
}
