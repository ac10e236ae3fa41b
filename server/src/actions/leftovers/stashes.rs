//! Stashes that were made, and stashes that are gone.

use std::collections::HashSet;

use super::{Survey, quote};
use crate::timeline::headline;
use crate::workspace::RepositoryChange::{StashMade, StashRemoved};

impl Survey<'_> {
    pub(super) fn stashes(&mut self) {
        let (mut seen, mut gone) = (HashSet::new(), Vec::new());
        for deed in self.deeds.clone() {
            let (StashMade { commit } | StashRemoved { commit }) = deed.change else { continue };
            // Only its first change tells whether it was there before the calls.
            if !seen.insert(commit) {
                continue;
            }
            match (deed.change, self.now.stashes.iter().rev().position(|it| it == commit)) {
                (StashMade { .. }, Some(number)) => {
                    let cause = format!("the stash {commit:.10} was made");
                    self.add(deed, cause, &[format!("stash drop 'stash@{{{number}}}'")]);
                    self.now.stashes.retain(|it| it != commit);
                }
                (StashRemoved { .. }, None) => gone.push((deed, commit)),
                _ => {}
            }
        }
        // Storing a stash renumbers the others, so this comes after the drops.
        for (deed, commit) in gone {
            if let Ok(stash) = self.git.info(commit) {
                let title = headline(&stash.message);
                let command = format!("stash store -m {} {commit:.10}", quote(&title));
                self.add(deed, format!("the stash “{title}” was popped or dropped"), &[command]);
            } else {
                let cause = format!("the stash {commit:.10} is gone, and git no longer has it");
                let line = self.line(&[format!("stash store {commit:.10}")]);
                let next_step = format!("Restore `.git/objects` from a backup, then run {line}.");
                self.found.push(deed.leftover(cause, next_step));
            }
        }
    }
}
