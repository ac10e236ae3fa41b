//! Works out which changes to flip, and what each path then holds. It writes nothing in a lane, and
//! knows the disk and the store only through [`Present`].

mod data;
mod databases;
mod disk;
mod fit;
mod hold;
pub mod merge;
mod merger;
mod moves;
mod path;
mod path_plan;
mod portions;
pub mod rebuild;
mod rebuilt_moves;
mod renames;
mod select;
mod selector;
mod steps;
#[cfg(test)]
mod tests;

pub use disk::Disk;
pub use fit::{Choices, plan};
pub use hold::Hold;
pub use path_plan::{MoveRow, PathPlan, Sides};
pub use select::{exact, redo, revert, rollback, transitions};
pub use selector::Selector;
pub use steps::{PathSteps, Step, Steps};

use crate::error::Result;
use crate::store::ObjectId;

use crate::workspace::{LanePath, State};

/// The lane as it is now, and the content that the store has.
pub trait Present {
    fn state(&self, path: &LanePath) -> State;
    fn is_linked(&self, path: &LanePath) -> bool;
    /// Everything in a folder, captured or not. `None` if that is not known.
    fn list(&self, folder: &LanePath) -> Option<Vec<LanePath>>;
    /// Whether anything is at the path on disk, captured or not.
    fn exists(&self, path: &LanePath) -> bool;
    fn is_ignored(&self, path: &LanePath) -> bool;
    /// Whether it is now as in git's HEAD.
    fn is_committed(&self, path: &LanePath) -> Result<bool>;
    /// Whether a stash holds a change to it.
    fn is_stashed(&self, path: &LanePath) -> bool;
    /// Whether a build or a running program would write it anew.
    fn is_made_again(&self, path: &LanePath) -> bool;
    /// Whether it is an SQLite database now.
    fn is_database(&self, path: &LanePath) -> bool;
    /// Whether it is followed only for protection: an ignored or outside file, or a link or folder among such.
    fn is_data(&self, path: &LanePath) -> bool;

    /// The program that has it open for writing, in words.
    fn writer_of(&self, path: &LanePath) -> Option<String>;

    /// The same for a file that has been deleted from there.
    fn writer_of_deleted(&self, path: &LanePath) -> Option<String>;

    /// Whether two stored versions of a path have the same content, or as databases the same rows.
    fn are_alike(&self, path: &LanePath, one: State, other: State) -> Result<bool>;

    fn holds_database(&self, state: State) -> bool;

    /// Whether a program has it open, or that cannot be told.
    fn may_be_open(&self, path: &LanePath) -> bool;
    /// See [`State::in_store`].
    fn in_store(&self, state: State) -> Result<State>;
    fn read(&self, content: ObjectId) -> Result<Vec<u8>>;
    /// Stores the result of a merge.
    fn keep(&self, content: &[u8]) -> Result<ObjectId>;
}
