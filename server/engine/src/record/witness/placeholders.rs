//! The empty folders that an agent's sandbox makes for as long as a command runs. They are nobody's work.

use crate::agent;
use crate::workspace::{Difference, State};

pub fn set_apart(differences: &mut [Difference]) {
    for index in 0..differences.len() {
        let Difference { path, before, after, .. } = &differences[index];
        let is_named = || {
            let mut names = agent::all().iter().flat_map(|agent| agent.placeholders);
            names.any(|name| name.as_bytes() == path.name())
        };
        let comes_or_goes = (*before == State::Absent && after.is_folder())
            || (before.is_folder() && *after == State::Absent);
        let has_contents = || differences.iter().any(|other| path.contents().contains(&other.path));
        if comes_or_goes && is_named() && !has_contents() {
            differences[index].only_capture_changed = true;
        }
    }
}
