//! One copy of each value that many objects have in common.
//!
//! The interning crates keep one table for the whole process, behind locks that a single thread has no use for.

use std::{hash::Hash, rc::Rc};

use foldhash::HashSet;

pub struct Pool<T: ?Sized>(HashSet<Rc<T>>);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(HashSet::default())
    }
}

impl<T: Hash + Eq + ?Sized> Pool<T> {
    /// The copy of `value` that everyone should hold.
    pub fn share(&mut self, value: &Rc<T>) -> Rc<T> {
        if let Some(known) = self.0.get(value) {
            return known.clone();
        }
        if self.0.len() == self.0.capacity() {
            self.0.retain(|it| Rc::strong_count(it) > 1);
            // With room to spare, a sweep that frees little is not followed by another at once.
            self.0.reserve(self.0.len() / 2);
        }
        self.0.insert(value.clone());
        value.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_shared_while_it_is_held_and_forgotten_afterwards() {
        let mut pool = Pool::default();
        let held = pool.share(&Rc::new(0));
        (1..10_000).for_each(|passing| drop(pool.share(&Rc::new(passing))));
        assert!(Rc::ptr_eq(&pool.share(&Rc::new(0)), &held));
        assert!(pool.0.capacity() < 16, "{}", pool.0.capacity());
    }
}
