//! When each component passed each milestone, as watches see it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::support::{process::Task, *};

#[derive(Clone, Copy, Debug)]
pub enum Milestone {
    /// Its Certificate is Ready.
    Issued,
    /// Its Deployment exists.
    Deployed,
    /// It reports Ready.
    Ready,
}

impl Milestone {
    pub const ALL: [Self; 3] = [Self::Issued, Self::Deployed, Self::Ready];

    /// Calls back with the component's name whenever an object shows this milestone.
    pub fn watch(self, api: &Api, mut on_passed: impl FnMut(&str) + Send + 'static) -> Task {
        let kind = match self {
            Self::Issued => CERTIFICATE,
            Self::Deployed => DEPLOYMENT,
            Self::Ready => COMPONENT,
        };
        api.watch(kind, move |change| {
            change.present().iter().filter_map(|object| self.passed_by(object)).for_each(&mut on_passed);
        })
    }

    fn passed_by(self, object: &Value) -> Option<&str> {
        let owner = object["metadata"]["ownerReferences"][0]["name"].as_str();
        match self {
            Self::Issued => owner.filter(|_| is_true(object, "Ready")),
            Self::Deployed => owner,
            Self::Ready => is_true(object, "Ready").then(|| name_of(object)),
        }
    }
}

type Times = Arc<Mutex<HashMap<String, Instant>>>;

pub struct Progress([(Times, Task); 3]);

impl Progress {
    pub fn follow(api: &Api) -> Self {
        Self(Milestone::ALL.map(|milestone| {
            let times = Times::default();
            let sink = times.clone();
            let watch = milestone.watch(api, move |name| {
                sink.lock().unwrap().entry(name.into()).or_insert_with(Instant::now);
            });
            (times, watch)
        }))
    }

    fn times(&self, milestone: Milestone) -> &Times {
        &self.0[milestone as usize].0
    }

    pub fn count(&self, milestone: Milestone) -> usize {
        self.times(milestone).lock().unwrap().len()
    }

    pub fn time(&self, milestone: Milestone, name: &str) -> Option<Instant> {
        self.times(milestone).lock().unwrap().get(name).copied()
    }

    /// When the last of `count` components passed a milestone, unless the deadline comes first.
    pub async fn wait(&self, milestone: Milestone, count: usize, deadline: Instant) -> Option<Instant> {
        while self.count(milestone) < count {
            if Instant::now() > deadline {
                return None;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        self.times(milestone).lock().unwrap().values().max().copied()
    }
}
