//! One request at a time for an object that many components share. Without this, every pass in
//! flight would fetch or create the same thing.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, Weak},
};

use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::plan::Key;

#[derive(Default)]
pub struct Locks(RefCell<HashMap<Key, Weak<Mutex<()>>>>);

impl Locks {
    pub async fn lock(&self, key: &Key) -> OwnedMutexGuard<()> {
        let mutex = {
            let mut locks = self.0.borrow_mut();
            locks.retain(|_, lock| lock.strong_count() > 0);
            let mutex = locks.get(key).and_then(Weak::upgrade).unwrap_or_default();
            locks.insert(key.clone(), Arc::downgrade(&mutex));
            mutex
        };
        mutex.lock_owned().await
    }
}
