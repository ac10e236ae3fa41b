//! Random histories of two sessions and a person, played on an engine in this process and checked
//! against a simple model.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `TURNBACK_TEST_CASES` | How many histories there are |
//! | `TURNBACK_TEST_SEED` | The first one's seed |
//! | `TURNBACK_TEST_REPOSITORY_EVERY` | The seeds that this divides have a repository |

mod edits;
mod history;
mod hunks;
mod model;
#[path = "../support/picture.rs"]
mod picture;
mod recorder;
mod repository;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs, panic};

use rayon::prelude::*;
use tempfile::TempDir;

use self::history::History;

const TEST: &str = "going_back_keeps_its_promises_in_any_history";

/// Set in a process that plays a batch: where the repository to copy is.
const TEMPLATE: &str = "TURNBACK_TEST_TEMPLATE";

/// The engine reads the home folder and its kind of watcher from the environment. So this program
/// starts itself again for each batch of seeds, with an environment of its own.
const BATCH: u64 = 25;

/// A late one leaves only scans and named paths to go by, as on macOS and Windows.
const WATCHERS: [&str; 3] = ["prompt", "late", "prompt"];

#[test]
fn going_back_keeps_its_promises_in_any_history() {
    let first = number("TURNBACK_TEST_SEED", 0);
    let usual = if env::var_os("ALL_TESTS").is_some() { 200 } else { 50 };
    let seeds = first..first + number("TURNBACK_TEST_CASES", usual);
    let every = number("TURNBACK_TEST_REPOSITORY_EVERY", 3);
    if let Some(template) = env::var_os(TEMPLATE) {
        return play(seeds, every, Path::new(&template));
    }
    let folder = TempDir::with_prefix("turnback-test-").unwrap();
    let template = folder.path().join("template");
    fs::create_dir(&template).unwrap();
    let mut shell = isolated(Path::new("/bin/sh"), folder.path());
    shell.args(["-ec", repository::LAY_OUT]).current_dir(&template);
    assert!(shell.status().unwrap().success());

    let has_failed = |&batch: &u64| {
        let own = seeds.start.max(batch * BATCH)..seeds.end.min((batch + 1) * BATCH);
        !passes(own, every, WATCHERS[batch as usize % WATCHERS.len()], &template)
    };
    let batches = (seeds.start / BATCH..seeds.end.div_ceil(BATCH)).into_par_iter();
    assert_eq!(batches.filter(has_failed).count(), 0, "batches have failed, as shown above");
}

fn number(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |it| it.parse().unwrap())
}

/// Plays one batch in a process of its own.
fn passes(seeds: Range<u64>, every: u64, watcher: &str, template: &Path) -> bool {
    let folder = TempDir::with_prefix("turnback-test-").unwrap();
    let output = isolated(&env::current_exe().unwrap(), folder.path())
        .args([TEST, "--exact", "--nocapture"])
        .env(TEMPLATE, template)
        .env("TURNBACK_TEST_SEED", seeds.start.to_string())
        .env("TURNBACK_TEST_CASES", seeds.count().to_string())
        .env("TURNBACK_TEST_REPOSITORY_EVERY", every.to_string())
        .env("TURNBACK_TEST_WATCHER", watcher)
        .env("TURNBACK_TEST_BUSY", folder.path().join(recorder::BUSY))
        .output()
        .unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed")
}

/// A process in `folder` that knows nothing of whoever runs the tests.
fn isolated(program: &Path, folder: &Path) -> Command {
    let home = folder.join("home");
    fs::create_dir(&home).unwrap();
    fs::write(home.join(".gitconfig"), repository::SETTINGS).unwrap();
    let mut command = Command::new(program);
    command.env_clear().current_dir(folder).env("HOME", home).env("TMPDIR", folder);
    command.env("PATH", "/usr/bin:/bin").env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

/// Goes on past a failure, so that a long run shows them all.
fn play(seeds: Range<u64>, every: u64, template: &Path) {
    let folder = env::current_dir().unwrap();
    let fails = |&seed: &u64| {
        let template = seed.is_multiple_of(every).then_some(template);
        panic::catch_unwind(|| History::new(&folder, template, seed).play()).is_err()
    };
    let failed: Vec<_> = seeds.filter(fails).collect();
    assert!(failed.is_empty(), "These seeds fail: {failed:?}");
}
