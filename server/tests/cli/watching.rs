//! Which folders are watched, and what happens when the watcher cannot keep up.

use std::fs;

use turnback_protocol::WatcherState;

use crate::support::{Sandbox, assert_contains, wait_for};

/// The lane and its two folders take three watches.
fn with_watches(count: u32) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("one/a", "old\n"), ("two/b", "old\n")]);
    sandbox.set_variable("TURNBACK_TEST_NO_WATCH_AT", (count + 1).to_string());
    sandbox
}

#[track_caller]
fn assert_changed(sandbox: &Sandbox, call: &str, paths: &[&str]) {
    let timeline = sandbox.timeline();
    assert_eq!(Vec::from_iter(timeline.call(call).files.iter().map(|file| &file.path)), paths);
}

fn watches_held(sandbox: &Sandbox) -> usize {
    let files = fs::read_dir(format!("/proc/{}/fdinfo", sandbox.status().pid)).unwrap().flatten();
    let texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
    texts.map(|text| text.matches("inotify wd:").count()).sum()
}

#[test]
fn with_too_few_watches_every_call_scans_and_status_says_so() {
    let sandbox = with_watches(2);
    let original = sandbox.picture();
    let mut agent = sandbox.agent();
    agent.prompt("Edit");

    let call = agent.shell("echo new > one/a; echo new > two/b");

    assert_changed(&sandbox, &call, &["one/a", "two/b"]);
    let status = sandbox.status();
    assert_eq!(status.watcher, WatcherState::Scanning);
    assert_contains(&status.watcher_message, "fs.inotify.max_user_watches");
    wait_for("other programs to get the watches", || watches_held(&sandbox) == 0);
    agent.stop("Done.");
    sandbox.back();
    sandbox.assert_looks_like(&original);
}

#[test]
fn watches_may_run_out_during_a_run_and_the_next_session_tries_again() {
    let sandbox = with_watches(3);
    let mut agent = sandbox.agent();
    agent.prompt("Edit");
    assert_eq!(sandbox.status().watcher, WatcherState::Watching);

    agent.shell("mkdir three");
    let call = agent.shell("echo new > three/c");

    assert_changed(&sandbox, &call, &["three/c"]);
    assert_eq!(sandbox.status().watcher, WatcherState::Scanning);
    agent.stop("Done.");
    agent.end();

    let call = sandbox.agent().run("Go on", |agent| agent.shell("echo newer > three/c"));
    assert_changed(&sandbox, &call, &["three/c"]);
    assert_eq!(sandbox.status().watcher, WatcherState::Watching);
}

#[test]
fn a_folder_that_is_left_out_takes_no_watch() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "build\n"), ("src/a", "old\n")]);

    sandbox.agent().run("Build", |agent| agent.shell("mkdir -p build/x/y node_modules/z"));

    assert_eq!(watches_held(&sandbox), 2);
}

#[test]
fn an_ignore_file_that_changes_is_read_anew() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "one/\n")]);
    sandbox.switch_protection_off();
    let mut agent = sandbox.agent();
    agent.prompt("Build");
    agent.shell("mkdir one");
    agent.shell("echo two/ > .gitignore; mkdir two");

    let call = agent.shell("echo new > one/a; echo new > two/b");

    assert_changed(&sandbox, &call, &["one/a"]);
}

#[test]
fn a_scan_finds_every_change_in_folders_that_had_long_been_still() {
    let names = ["same/edited", "added/a", "renamed/a", "removed/a", "swapped/a", "../spare/b"];
    let sandbox = Sandbox::with_files(&names.map(|name| (name, "old\n")));
    sandbox.let_age("../spare/b");
    let mut agent = sandbox.agent();
    agent.prompt("Change");
    let call = agent.begin_shell("./change");
    sandbox.stop_daemon();

    sandbox.sh(
        "touch -r added ../times; echo new > added/b; touch -r ../times added
         echo new > same/edited; mv renamed/a renamed/b; rm removed/a; mv swapped ..; mv ../spare swapped",
    );

    let call = agent.finish_shell(call);
    let changed =
        ["added/b", "removed/a", "renamed/a", "renamed/b", "same/edited", "swapped/a", "swapped/b"];
    assert_changed(&sandbox, &call, &changed);
}

#[test]
fn a_scan_tells_a_folder_from_the_names_that_sort_around_it() {
    let names = ["a/x", "a/y/z", "a-b/x", "a.c", "a0", "b/a/x", "b/a.c"];
    let sandbox = Sandbox::with_files(&names.map(|name| (name, name)));
    sandbox.write(sandbox.outside("turnback/config.toml"), "[capture]\nwatch = false\n");
    let original = sandbox.picture();

    let call = sandbox.agent().run("Remove", |agent| {
        agent.shell("rm -r a a0 b/a.c a-b; echo new > a-b; echo new > b/a/x")
    });

    assert_eq!(sandbox.status().watcher, WatcherState::Scanning);
    assert_changed(&sandbox, &call, &["a-b", "a-b/x", "a/x", "a/y/z", "a0", "b/a.c", "b/a/x"]);
    sandbox.back();
    sandbox.assert_looks_like(&original);
}
