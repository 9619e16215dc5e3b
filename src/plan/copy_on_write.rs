//! A value whose clones share it until one of them changes it. Every step of a plan clones the status, and few change it.

use std::{
    ops::{Deref, DerefMut},
    rc::Rc,
};

/// Assigns to a field of a [`CopyOnWrite`], which stays shared if the field has that value already.
macro_rules! assign {
    ($field:expr, $value:expr) => {{
        let value = $value;
        if $field != value {
            $field = value;
        }
    }};
}
pub(super) use assign;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CopyOnWrite<T>(Rc<T>);

impl<T> From<T> for CopyOnWrite<T> {
    fn from(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T: Clone> CopyOnWrite<T> {
    pub fn into_inner(self) -> T {
        Rc::unwrap_or_clone(self.0)
    }
}

impl<T> Deref for CopyOnWrite<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for CopyOnWrite<T> {
    fn deref_mut(&mut self) -> &mut T {
        Rc::make_mut(&mut self.0)
    }
}
