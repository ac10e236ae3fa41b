//! Deleting lanes, and getting their files back.

use std::path::Path;

use serde_json::json;
use turnback_protocol::{Deletion, ErrorCode, Lane, LaneEventKind, LaneState, MadeLane};

use super::{new_lane, picture, sh_in, worked_in};
use crate::support::{Sandbox, assert_contains};

#[test]
fn deleting_names_what_is_lost_and_the_rest_can_be_had_back() {
    let (sandbox, ..) = worked_in();
    let lane = new_lane(&sandbox, &["other"]);
    sh_in(&sandbox, &lane, "echo c > c; git add c; git commit -qm c; echo last words > untracked");
    let last = picture(&lane);
    sh_in(&sandbox, &lane, "mkdir deps; touch deps/data");
    assert_contains(
        &sandbox.turnback(&["lane", "delete", "other"]).exits(1).stderr,
        "deps (ignored)",
    );
    assert_eq!(sandbox.json::<Lane>(&["lane", "archive", "other"]).state, LaneState::Archived);

    let deletion: Deletion = sandbox.json(&["lane", "delete", "other", "--yes"]);

    assert!(!Path::new(&lane.root).exists());
    assert_contains(&deletion.notes.join(" "), "The branch other stays");
    let kinds: Vec<_> = deletion.lane.events.iter().map(|event| event.kind).collect();
    assert_eq!(kinds, [LaneEventKind::Created, LaneEventKind::Archived, LaneEventKind::Deleted]);
    assert_eq!(sandbox.sh("git fsck --strict; git worktree list | wc -l"), "1\n");
    picture(&new_lane(&sandbox, &["--from", "other"])).assert_same_as(&last);
    assert_eq!(sandbox.refused(&["lane", "delete", "main", "--yes"]).code, ErrorCode::BadInput);
}

#[test]
fn deleting_names_a_staged_version_and_spares_loose_commits_and_a_lane_inside() {
    let (sandbox, ..) = worked_in();
    let lane = new_lane(&sandbox, &["other"]);
    let delete = ["lane", "delete", "other", "--yes"];
    sh_in(&sandbox, &lane, "git worktree add -q deps/inner");
    assert_contains(&sandbox.refused(&delete).message, "deps/inner");

    sh_in(
        &sandbox,
        &lane,
        "git worktree remove deps/inner; rmdir deps; git checkout -q --detach; git commit -qam loose",
    );
    assert_contains(&sandbox.refused(&delete).hint, "git branch");

    sh_in(&sandbox, &lane, "git branch kept; echo staged | tee a > b; git add a b; echo later > a");
    let asked = sandbox.turnback(&delete).exits(0).stderr;
    assert!(asked.contains("a (its staged version)") && !asked.contains("b (its"), "{asked}");
}

#[test]
fn a_locked_worktree_is_not_deleted() {
    let (sandbox, ..) = worked_in();
    let lane = new_lane(&sandbox, &["other"]);
    let before = picture(&lane);
    sandbox.sh(&format!("git worktree lock {}", lane.root));

    let refusal = sandbox.refused(&["lane", "delete", "other", "--yes"]);

    assert_contains(&refusal.hint, "git worktree unlock");
    picture(&lane).assert_same_as(&before);
}

#[test]
fn a_folder_that_took_a_lanes_place_is_not_deleted() {
    let (sandbox, ..) = worked_in();
    let root = new_lane(&sandbox, &["other"]).root;
    sandbox
        .sh(&format!("git worktree remove --force {root}; mkdir {root}; echo mine > {root}/mine"));
    assert_contains(&sandbox.refused(&["lane", "delete", "other", "--yes"]).message, "no longer");
    assert_eq!(sandbox.read(format!("{root}/mine")), "mine\n");
}

#[test]
fn a_lane_that_another_lanes_agent_works_in_is_not_deleted_until_that_has_stopped() {
    let (sandbox, mut agent, ..) = worked_in();
    let root = new_lane(&sandbox, &["other"]).root;
    agent.prompt("Work over there");
    let call = json!({"cwd": root, "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "1"});
    sandbox.hook(agent.0.payload("PreToolUse", call));
    let working = sandbox.timeline().session.unwrap().id;
    sandbox.agent().run("A later session", |agent| agent.say("Nothing to do."));

    let refusal = sandbox.refused(&["lane", "delete", "other", "--yes"]);
    assert_eq!((refusal.code, refusal.session), (ErrorCode::RunActive, Some(working)));
    sandbox.turnback(&["lane", "delete", "other", "--yes", "--agent-stopped"]).exits(0);
    assert!(!sandbox.exists(root));
}

#[test]
fn a_worktree_that_git_removed_comes_back_with_its_last_work() {
    let sandbox = Sandbox::with_files(&[("a", "a\n"), ("old", "old\n"), ("deep/b", "b\n")]);
    sandbox.commit();
    let lane = new_lane(&sandbox, &["side"]);
    let mut agent = sandbox.agent_in(&lane.root);
    agent.run("Draft", |agent| [agent.write("draft", "draft\n"), agent.shell("rm old")]);
    let last = picture(&lane);
    // Snapshots catch the removal half way, and at its end.
    sh_in(&sandbox, &lane, "rm -r deep");
    sandbox.turnback(&["lane", "diff", "side"]).exits(0);
    sandbox.sh(&format!("git worktree remove --force {}", lane.root));
    agent.end();

    let again: MadeLane = sandbox.json(&["lane", "new", "again", "--from", "side"]);

    picture(&again.lane).assert_same_as(&last);
    assert_contains(&again.notes.join(" "), "side was removed outside Turnback");
    sandbox.go(&["lane", "land", "side"]);
    sandbox.assert_looks_like(&last);
}

#[test]
fn no_lane_is_made_from_a_removed_worktree_that_had_no_snapshot() {
    let (sandbox, ..) = worked_in();
    sandbox.sh("git worktree add -q ../unseen; turnback lane list; git worktree remove ../unseen");
    assert_contains(&sandbox.refused(&["lane", "new", "--from", "unseen"]).hint, "--commit");
    assert!(!sandbox.outside("project-lanes").exists());
}

#[test]
fn deleting_names_the_work_that_never_landed() {
    let (sandbox, ..) = worked_in();
    let lane = new_lane(&sandbox, &["other"]);
    let question = || sandbox.turnback(&["lane", "delete", "other"]).exits(1).stderr;
    assert!(!question().contains("landed"));

    sh_in(&sandbox, &lane, "sed -i s/40/theirs/ a; echo b > b; git add b; git commit -qm b");
    assert_contains(&question(), "never landed in project: \"a\", \"b\".");
    sandbox.sh("git merge -q other");
    assert_contains(&question(), "never landed in project: \"a\".");
    sandbox.go(&["lane", "land", "other"]);
    sandbox.replace("a", "theirs", "reworked");
    assert!(!question().contains("landed"));
}

#[test]
fn a_lane_is_not_deleted_under_an_agent_that_waits_for_a_prompt() {
    let (sandbox, ..) = worked_in();
    let [quit, vouched] = ["quit", "vouched"].map(|name| new_lane(&sandbox, &[name]));
    let mut agents = [&quit, &vouched].map(|lane| sandbox.agent_in(&lane.root));

    let refusal = sandbox.refused(&["lane", "delete", "quit", "--yes"]);

    assert_contains(&refusal.message, "Claude Code is still open");
    assert!(sandbox.exists(&quit.root));
    agents[0].end();
    sandbox.json::<Deletion>(&["lane", "delete", "quit", "--yes"]);
    sandbox.json::<Deletion>(&["lane", "delete", "vouched", "--yes", "--agent-stopped"]);
    assert!(!sandbox.outside("project-lanes").exists());
}
