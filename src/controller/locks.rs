//! A limit on how many passes do the same thing at once. With a limit of one, the passes in flight do not each
//! fetch or create an object that many components share.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, Weak},
};

use tokio::sync::Semaphore;

use crate::plan::Key;

/// Each key has this many places.
#[derive(Default)]
pub struct Locks<const PLACES: usize = 1>(RefCell<HashMap<Key, Weak<Semaphore>>>);

impl<const PLACES: usize> Locks<PLACES> {
    /// The place is held until the result is dropped.
    pub async fn lock(&self, key: &Key) -> impl Sized + use<PLACES> {
        self.places(key).acquire_owned().await
    }

    pub fn try_lock(&self, key: &Key) -> Option<impl Sized + use<PLACES>> {
        self.places(key).try_acquire_owned().ok()
    }

    fn places(&self, key: &Key) -> Arc<Semaphore> {
        let mut locks = self.0.borrow_mut();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let places = locks.get(key).and_then(Weak::upgrade).unwrap_or_else(|| Semaphore::new(PLACES).into());
        locks.insert(key.clone(), Arc::downgrade(&places));
        places
    }
}
