//! One file's hunks, and what undoing some of them leaves.

use bstr::ByteSlice;

use super::hunk::Hunk;
use super::trace::{Trace, replace};
use crate::error::{Error, Result};
use crate::plan::{PathSteps, Step};
use crate::store::{Moment, Store};
use crate::workspace::{LanePath, State};

pub struct FileReview<'a> {
    pub path: LanePath,
    pub trace: Trace<'a>,
    /// When it was last renamed by anybody but the person.
    pub(super) moved: Moment,
}

impl FileReview<'_> {
    /// Those that `ids` name, from the top down. Ids are compared by what `key` takes from them.
    pub fn find(&self, ids: &[&String], key: fn(&str) -> &str) -> Result<Vec<&Hunk>> {
        let mut wanted = std::collections::HashSet::<_>::from_iter(ids.iter().map(|id| key(id)));
        let found =
            Vec::from_iter(self.trace.hunks().filter(|it| wanted.remove(key(&it.id(&self.path)))));
        if wanted.is_empty() { Ok(found) } else { Err(stale(&self.path)) }
    }

    /// Undoing such a hunk would leave a file that the move could no longer take back.
    pub fn is_from_before_move(&self, hunk: &Hunk) -> bool {
        let mut changes = self.trace.parts(hunk).map(|part| self.trace.change(part));
        changes.any(|change| change.at < self.moved && change.path != self.path)
    }

    /// Whether the file was not there before its hunks.
    pub fn is_new(&self, hunks: &[&Hunk]) -> bool {
        let mut firsts = hunks.iter().filter_map(|hunk| hunk.parts.first());
        firsts.any(|part| self.trace.change(part).before == State::Absent)
    }

    pub fn steps_to_undo(&self, store: &Store, hunks: &[&Hunk]) -> Result<PathSteps> {
        let (now, old) = (self.trace.now.bytes(store)?, self.trace.old_lines(hunks)?);
        let lines = Vec::from_iter(now.lines_with_terminator().map(Vec::from));
        let replacements = hunks.iter().zip(&old).map(|(hunk, old)| (&hunk.lines, &old[..]));
        let mut lines = replace(&lines, 0, replacements);
        // A last line that has no ending may come back above one that was added since.
        let ending: &[u8] = if now.contains_str("\r\n") { b"\r\n" } else { b"\n" };
        for line in lines.iter_mut().rev().skip(1).filter(|line| !line.ends_with(b"\n")) {
            line.extend(ending);
        }

        let earlier = hunks.iter().flat_map(|hunk| hunk.parts.iter().rev());
        let mut states =
            [self.trace.now].into_iter().chain(earlier.map(|it| self.trace.change(it).before));
        let to = match states.find(|state| state.is_file()) {
            Some(file) if !lines.is_empty() || !self.is_new(hunks) => {
                file.with_content(store.put(&lines.concat())?)
            }
            _ => State::Absent,
        };
        let riders = self.trace.flips_without(hunks.iter().copied());
        Ok(PathSteps { steps: vec![Step::new(None, to)], riders, ..PathSteps::default() })
    }
}

pub fn stale(path: &LanePath) -> Error {
    Error::not_found(
        format!("That hunk of {path} has changed since it was shown, so nothing was done"),
        "Look at it again.",
    )
}
