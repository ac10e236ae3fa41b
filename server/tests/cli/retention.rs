//! What goes with time and size, what never does, and that the rest stays whole.

use turnback_protocol::{AuthorKind, Blame, Lanes, Space, Verdict};

use crate::support::{Sandbox, assert_contains, lines, planned, verdict};

const DAY: u64 = 86_400;
const VERSION_BYTES: usize = 300_000;

/// It does not compress, and shares nothing with another seed's.
fn noise(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; VERSION_BYTES];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// One run a day, each with a new version of `data`. Returns the calls.
fn versions(sandbox: &Sandbox, days: std::ops::Range<u64>) -> Vec<String> {
    let mut agent = sandbox.agent();
    let version = |day| {
        sandbox.set_clock(day * DAY);
        sandbox.write(sandbox.outside("next"), noise(day));
        agent.run("Next", |agent| agent.shell("cp ../next data"))
    };
    days.map(version).collect()
}

fn limit(sandbox: &Sandbox, bytes: u64) {
    let config = format!("[retention]\nmax-store-bytes = {bytes}\n");
    sandbox.write(sandbox.outside("turnback/config.toml"), config);
}

/// Whether each call's version can still be had.
fn kept(sandbox: &Sandbox, calls: &[String]) -> Vec<bool> {
    calls.iter().map(|call| !sandbox.preview(&["rollback", call, "--exact"]).partial).collect()
}

fn lane_names(sandbox: &Sandbox) -> Vec<String> {
    sandbox.json::<Lanes>(&["lane", "list"]).lanes.into_iter().map(|lane| lane.name).collect()
}

#[test]
fn under_the_limit_nothing_goes_however_old() {
    let sandbox = Sandbox::new();
    let calls = versions(&sandbox, 0..3);
    sandbox.set_clock(1000 * DAY);
    let space: Space = sandbox.json(&["gc"]);
    assert!(space.uses[1].bytes > 2 * VERSION_BYTES as u64, "{space:?}");
    assert_eq!(kept(&sandbox, &calls), [true; 3]);
    sandbox.assert_verifies();
}

#[test]
fn over_the_limit_the_oldest_content_goes_first_and_its_rows_say_so() {
    let sandbox = Sandbox::new();
    let calls = versions(&sandbox, 0..12);
    let full = sandbox.json::<Space>(&["gc"]).bytes_after;
    // An active run holds the daemon's own clean-up off.
    let mut busy = sandbox.agent();
    busy.prompt("Wait");
    sandbox.set_clock(100 * DAY);
    limit(&sandbox, full - VERSION_BYTES as u64);

    let planned_space: Space = sandbox.json(&["gc", "--dry-run"]);
    assert_eq!(kept(&sandbox, &calls[..1]), [true]);
    let space: Space = sandbox.json(&["gc"]);
    assert_eq!(space.freed, planned_space.freed);
    assert!(space.bytes_after <= space.limit, "{space:?}");
    assert_eq!(kept(&sandbox, &calls[..5]), [false, false, false, true, true]);

    let cause = "removed to keep the store within its size limit";
    let shown: turnback_protocol::Detail = sandbox.json(&["show", &calls[1]]);
    assert_contains(&shown.checkpoint.gaps[0].reason, cause);
    let events = sandbox.history(&["--type", "command,cleanup"]).events;
    assert_contains(&events[0].label, "Removed old file versions for space: 3");
    let says_so: Vec<_> = events.iter().rev().map(|it| it.description.contains(cause)).collect();
    assert_eq!(says_so[..5], [true, true, true, true, false]);
    assert_contains(&sandbox.turnback(&["diff", &calls[1]]).exits(0).stdout, "not captured");

    let plan = sandbox.go_partly(&["rollback", &calls[0]]).plan;
    assert_eq!(verdict(&plan, "data"), Verdict::Unrestorable);
    assert_eq!(std::fs::read(sandbox.path("data")).unwrap(), noise(11));
    sandbox.go(&["rollback", &calls[3]]);
    assert_eq!(std::fs::read(sandbox.path("data")).unwrap(), noise(3));
    sandbox.assert_verifies();
}

#[test]
fn recent_work_a_named_checkpoint_and_what_a_redo_needs_never_go() {
    let sandbox = Sandbox::with_files(&[("other", "old\n")]);
    let mut calls = versions(&sandbox, 0..2);
    sandbox.turnback(&["checkpoint", "-m", "Release"]).exits(0);
    let named = sandbox.picture();
    let undone = sandbox.agent().run("Edit", |agent| agent.write("other", "the agent's\n"));
    let operation = sandbox.go(&["revert", &undone]).checkpoint.unwrap();
    calls.extend(versions(&sandbox, 2..4));
    calls.extend(versions(&sandbox, 50..52));
    limit(&sandbox, 1);

    let space: Space = sandbox.json(&["gc"]);
    assert_contains(&space.message, "It stays over its limit");
    assert_eq!(kept(&sandbox, &calls), [false, true, false, true, true, true]);
    sandbox.go(&["revert", &operation]);
    assert_eq!(sandbox.read("other"), "the agent's\n");
    let mark = sandbox.history(&["--type", "checkpoint"]).events.pop().unwrap();
    sandbox.go(&["rollback", &mark.checkpoint.unwrap(), "--exact"]);
    sandbox.assert_looks_like(&named);
    sandbox.assert_verifies();
}

#[test]
fn the_persons_edit_between_two_removed_versions_is_not_rolled_back() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.turnback(&["checkpoint"]).exits(0);
    let mut agent = sandbox.agent();
    agent.run("One", |agent| agent.edit("a", "line 01", "agent one"));
    sandbox.replace("a", "line 20", "mine");
    agent.run("Two", |agent| agent.edit("a", "line 40", "agent two"));
    let present = sandbox.read("a");
    sandbox.set_clock(100 * DAY);
    limit(&sandbox, 1);
    sandbox.turnback(&["gc"]).exits(0);

    let plan = sandbox.go_partly(Sandbox::BACK).plan;
    assert_contains(planned(&plan, "a").reason.as_ref().unwrap(), "size limit");
    assert_eq!(sandbox.read("a"), present);
    let blame: Blame = sandbox.json(&["blame", "a"]);
    let author = |line: usize| blame.authors[blame.lines[line - 1].author as usize].kind;
    assert_eq!([author(2), author(20)], [AuthorKind::Earlier, AuthorKind::Uncertain]);
}

#[test]
fn a_deleted_lane_goes_after_thirty_days_and_an_archived_one_stays() {
    let sandbox = Sandbox::with_files(&[("a", "one\n")]);
    sandbox.commit();
    for name in ["deleted", "archived", "source"] {
        sandbox.turnback(&["lane", "new", name]).exits(0);
        let mut agent = sandbox.agent_in(&format!("../project-lanes/{name}"));
        agent.run(&format!("Work in {name}"), |agent| agent.write(name, &format!("only{name}\n")));
        agent.end();
    }
    sandbox.go(&["lane", "land", "deleted"]);
    let mut agent = sandbox.agent_in("../project-lanes/deleted");
    agent.run("More", |it| it.write("b", "unlanded\n"));
    agent.end();
    sandbox.turnback(&["lane", "new", "fork", "--from", "source"]).exits(0);
    sandbox.turnback(&["lane", "archive", "archived"]).exits(0);
    for name in ["deleted", "source"] {
        sandbox.turnback(&["lane", "delete", name, "--yes"]).exits(0);
    }

    sandbox.set_clock(29 * DAY);
    sandbox.turnback(&["gc"]).exits(0);
    assert!(sandbox.store_holds("unlanded"));

    sandbox.set_clock(31 * DAY);
    sandbox.turnback(&["gc"]).exits(0);
    assert_eq!(lane_names(&sandbox), ["project", "archived", "fork", "source"]);
    assert!(!sandbox.store_holds("unlanded") && !sandbox.store_holds("Work in deleted"));
    let prompts = sandbox.json::<turnback_protocol::History>(&["search", "work in"]).events;
    assert_eq!(
        prompts.iter().map(|it| &it.label).collect::<Vec<_>>(),
        ["Work in source", "Work in archived"]
    );
    assert_contains(&sandbox.history(&[]).events[0].label, "the deleted lane deleted");
    assert_contains(&sandbox.turnback(&["blame", "deleted"]).exits(0).stdout, "Land deleted");
    sandbox.go(&["redo"]);
    assert!(!sandbox.exists("deleted"));
    sandbox.assert_verifies();
}

#[test]
fn a_lane_that_was_moved_or_is_away_keeps_its_history_and_one_that_git_removed_does_not() {
    let sandbox = Sandbox::with_files(&[("a", "one\n")]);
    sandbox.commit();
    for name in ["moved", "away", "archived", "removed"] {
        sandbox.turnback(&["lane", "new", name]).exits(0);
        sandbox
            .turnback(&["checkpoint", "-m", name, "-C", &format!("../project-lanes/{name}")])
            .exits(0);
    }
    sandbox.turnback(&["lane", "archive", "archived"]).exits(0);
    sandbox.sh("git worktree move moved ../elsewhere; mv ../project-lanes/away ../unmounted
                git worktree remove archived; git worktree remove removed");
    lane_names(&sandbox);

    sandbox.set_clock(40 * DAY);
    sandbox.turnback(&["gc"]).exits(0);
    let marks = sandbox.history(&["--type", "checkpoint"]).events.into_iter().map(|it| it.label);
    assert_eq!(marks.collect::<Vec<_>>(), ["archived", "away", "moved"]);
}

#[test]
fn the_daemon_cleans_up_by_itself() {
    let sandbox = Sandbox::new();
    versions(&sandbox, 0..3);
    limit(&sandbox, 1);
    sandbox.set_clock(100 * DAY);
    let mut editor = sandbox.editor();
    let (store, sql) = (sandbox.status().store, "SELECT count(*) = 2 FROM removals");
    let connection = rusqlite::Connection::open(store).unwrap();
    editor.wait_until(|| connection.query_row(sql, [], |row| row.get(0)).unwrap());
    sandbox.assert_verifies();
}

#[test]
fn a_mistake_in_the_configuration_removes_nothing() {
    let sandbox = Sandbox::new();
    versions(&sandbox, 0..1);
    sandbox.write(sandbox.outside("turnback/config.toml"), "[retention]\nmax-store-bytes = 'lots'");
    let refusal = sandbox.refused(&["gc"]);
    assert_contains(&refusal.message, "line 2");
    assert_contains(&refusal.hint, "nothing is cleaned up");
}

#[test]
fn what_a_preview_merged_is_swept() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.agent().run("Edit", |agent| agent.edit("a", "line 01", "agent"));
    sandbox.replace("a", "line 20", "mine");
    sandbox.preview(Sandbox::BACK);
    assert_eq!(sandbox.json::<Space>(&["gc"]).freed[0].label, "Content that nothing needs");
    assert_eq!(sandbox.json::<Space>(&["gc"]).freed, []);
    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(20, "mine")]));
}
