//! Random histories of two sessions and a person, checked against a simple model.
//!
//! `TURNBACK_TEST_CASES` sets how many there are, and `TURNBACK_TEST_SEED` the first one's seed.

mod edits;
mod history;
mod model;
mod repository;

use self::history::History;
use crate::support::Sandbox;

/// A daemon keeps a watcher for each history's folder, and a user may have only so many.
const HISTORIES_PER_DAEMON: usize = 25;

/// A late one leaves only scans and named paths to go by, as on macOS and Windows.
const WATCHERS: [&str; 3] = ["prompt", "late", "prompt"];

#[test]
fn going_back_keeps_its_promises_in_any_history() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let first: u64 = number("TURNBACK_TEST_SEED", 0);
    let seeds: Vec<_> = (first..first + number("TURNBACK_TEST_CASES", 75)).collect();
    for (seeds, watcher) in seeds.chunks(HISTORIES_PER_DAEMON).zip(WATCHERS.iter().cycle()) {
        let sandbox = Sandbox::new();
        sandbox.set_variable("TURNBACK_TEST_WATCHER", watcher);
        let mut editor = sandbox.client();
        seeds.iter().for_each(|&seed| History::new(&sandbox, &mut editor, seed).play());
    }
}
