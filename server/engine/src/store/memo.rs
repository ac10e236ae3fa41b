//! What a reading connection has worked out, kept until anything is committed.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::Store;
use crate::error::Result;

const MAX_VALUES: usize = 256;

#[derive(Default)]
pub(super) struct Memo {
    /// SQLite's count of other connections' commits. A writing connection has none, and keeps nothing.
    version: Cell<Option<i64>>,
    values: RefCell<HashMap<(TypeId, i64), Box<dyn Any + Send>>>,
}

impl Memo {
    pub fn keep_if_at(&self, version: i64) {
        let mut values = self.values.borrow_mut();
        if self.version.replace(Some(version)) != Some(version) || values.len() > MAX_VALUES {
            values.clear();
        }
    }
}

impl Store {
    /// For a value that each page of a long list needs. It may depend on the store and `key` only.
    pub fn remember<T: Clone + Send + 'static>(
        &self,
        key: i64,
        work_out: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = (TypeId::of::<T>(), key);
        if let Some(known) = self.memo.values.borrow().get(&key).and_then(|it| it.downcast_ref()) {
            return Ok(T::clone(known));
        }
        let value = work_out()?;
        if self.memo.version.get().is_some() {
            self.memo.values.borrow_mut().insert(key, Box::new(value.clone()));
        }
        Ok(value)
    }
}
