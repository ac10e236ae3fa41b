//! Finding, naming and comparing lanes, and following their HEAD.

use turnback_protocol::{Comparison, Continuation, Deletion, Lane, LaneEventKind, LaneState};

use super::{lanes, new_lane, sh_in, worked_in};
use crate::support::{Sandbox, assert_contains};

#[test]
fn two_lanes_are_compared_by_files_tokens_and_tests() {
    let (sandbox, mut agent, call, _) = worked_in();
    let fork: Continuation = sandbox.json(&["continue", &call, "--lane", "other"]);
    sandbox.add_program(
        "pytest",
        "#!/bin/sh\ngrep -q second a && echo 3 passed || { echo 1 failed >&2; exit 1; }",
    );
    agent.run("Test", |agent| [agent.shell("pytest"), agent.shell("ls tests || true")]);
    sandbox.launch(&fork.launch).run("Test", |agent| agent.shell("pytest"));

    let Comparison { left, right, files, patch } = sandbox.json(&["lane", "diff", "other"]);

    assert_eq!(left.summary, "2 runs · 2.7k tokens · `pytest`: 3 passed");
    assert_eq!(right.summary, "1 run · 900 tokens · `pytest`: 1 failed");
    assert_eq!(files.iter().map(|file| &*file.path).collect::<Vec<_>>(), ["a"]);
    assert_contains(&patch.unwrap(), "-second\n+line 20\n");
}

#[test]
fn a_rebase_is_an_event_with_both_commits_and_moves_the_base() {
    let sandbox = Sandbox::with_files(&[("a", "a")]);
    sandbox.commit();
    let lane = new_lane(&sandbox, &["other"]);
    let old = sh_in(&sandbox, &lane, "touch b; git add b; git commit -qm b; git rev-parse HEAD");
    sandbox.commit();
    let new = sh_in(&sandbox, &lane, "git rebase -q main; git rev-parse HEAD");

    let [main, rebased] = &lanes(&sandbox)[..] else { panic!("two lanes") };
    let events: Vec<_> = rebased.events[1..]
        .iter()
        .map(|it| (it.kind, it.from.as_deref(), it.to.as_deref()))
        .collect();
    assert_eq!(
        events,
        [
            (LaneEventKind::Rebased, Some(old.trim()), Some(new.trim())),
            (LaneEventKind::BaseChanged, lane.base.as_deref(), main.commit.as_deref()),
        ]
    );
}

#[test]
fn a_name_that_two_lanes_share_is_refused_and_a_branch_comes_before_a_deleted_lane() {
    let (sandbox, ..) = worked_in();
    new_lane(&sandbox, &["one"]);
    sandbox.json::<Deletion>(&["lane", "delete", "one", "--yes"]);
    sandbox.sh("git worktree add -qb one ../1/same; git worktree add -qb two ../2/same");
    assert_contains(&sandbox.refused(&["lane", "delete", "same", "--yes"]).hint, "2/same");
    assert_contains(&sandbox.json::<Lane>(&["lane", "archive", "one"]).root, "1/same");
}

#[test]
fn a_copy_that_was_away_comes_back() {
    let sandbox = Sandbox::with_files(&[("a", "a")]);
    new_lane(&sandbox, &["copy"]);
    sandbox.sh("mv ../project-lanes ../away");
    assert_eq!(lanes(&sandbox)[1].state, LaneState::Deleted);
    sandbox.sh("mv ../away ../project-lanes");
    assert_eq!(lanes(&sandbox)[1].state, LaneState::Active);
}

#[test]
fn a_worktree_with_a_line_break_in_its_name_is_found() {
    let (sandbox, ..) = worked_in();
    sandbox
        .sh("git worktree add -q --detach '../two\nlines'; git worktree lock --reason why ../two*");
    assert_eq!(lanes(&sandbox)[1].name, "two\nlines");
}
