//! Planning, without touching the disk: which changes to flip, and what each path then holds.

pub mod merge;
mod moves;
mod path;
mod plan;
pub mod rebuild;
mod select;
mod selector;

pub use path::PathPlan;
pub use plan::{Choices, plan};
pub use select::{Steps, exact, redo, revert, rollback, transitions};
pub use selector::Selector;

use crate::error::Result;
use crate::store::ObjectId;
use crate::workspace::{LanePath, State};

/// The lane as it is now, and the content that the store has.
pub trait Present {
    fn state(&self, path: &LanePath) -> State;
    fn is_linked(&self, path: &LanePath) -> bool;
    /// Everything in a folder, captured or not. `None` if that is not known.
    fn list(&self, folder: &LanePath) -> Option<Vec<LanePath>>;
    /// See [`State::in_store`].
    fn in_store(&self, state: State) -> Result<State>;
    fn read(&self, content: ObjectId) -> Result<Vec<u8>>;
    /// Stores the result of a merge.
    fn keep(&self, content: &[u8]) -> Result<ObjectId>;
}
