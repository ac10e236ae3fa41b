//! Lanes: forking, comparing, landing and deleting. Git itself must accept all that is made.

use std::path::Path;

use serde_json::{Value, json};
use turnback_agents::script::Stage;
use turnback_protocol::{
    CallStatus, Colour, Comparison, Continuation, Deletion, ErrorCode, Lane, LaneEventKind,
    LaneState, Lanes, MadeLane, Verdict,
};

use crate::support::{Agent, Picture, Sandbox, assert_contains, lines, messages, verdict};

/// A repository with uncommitted and ignored files, in which an agent has made two edits.
fn worked_in() -> (Sandbox, Agent, String, Picture) {
    let sandbox =
        Sandbox::with_files(&[("a", &lines(&[])), (".gitignore", ".env\ndeps/\n"), ("gone", "x")]);
    sandbox.commit();
    sandbox.sh(
        "echo secret > .env; chmod 600 .env; echo draft > untracked; mkdir empty; ln -s a link",
    );
    let mut agent = sandbox.agent();
    let (call, picture) = agent.run("Edit", |agent| {
        let first = (agent.shell("sed -i s/01/first/ a; rm gone"), sandbox.picture());
        agent.edit("a", "line 20", "second");
        first
    });
    (sandbox, agent, call, picture)
}

fn lanes(sandbox: &Sandbox) -> Vec<Lane> {
    sandbox.json::<Lanes>(&["lane", "list"]).lanes
}

fn new_lane(sandbox: &Sandbox, arguments: &[&str]) -> Lane {
    sandbox.json::<MadeLane>(&[&["lane", "new"], arguments].concat()).lane
}

fn picture(lane: &Lane) -> Picture {
    Picture::of(Path::new(&lane.root))
}

#[track_caller]
fn sh_in(sandbox: &Sandbox, lane: &Lane, script: &str) -> String {
    sandbox.sh(&format!("cd '{}'; {script}", lane.root))
}

#[track_caller]
fn assert_no_trace(sandbox: &Sandbox) {
    assert_eq!(lanes(sandbox).len(), 1);
    assert!(!sandbox.outside("project-lanes").exists());
    assert_eq!(
        sandbox.sh(
            "git fsck --strict --no-dangling; git worktree list | wc -l; git branch --format='%(refname:short)'"
        ),
        "1\nmain\n"
    );
}

#[test]
fn a_fork_has_the_files_and_the_conversation_of_its_checkpoint() {
    let (sandbox, agent, call, then) = worked_in();
    sandbox.json::<Lane>(&["lane", "set", "main", "--colour", "red", "--issue", "SHOP-7"]);
    let now = sandbox.picture();

    let fork: Continuation = sandbox.json(&["continue", &call, "--lane"]);

    let lane = fork.lane.unwrap();
    picture(&lane).assert_same_as(&then);
    sandbox.assert_looks_like(&now);
    assert_eq!((&*lane.name, lane.branch.as_deref()), ("project-run-1", Some("project-run-1")));
    assert_eq!((lane.colour, lane.issue.as_deref()), (Colour::Red, Some("SHOP-7")));
    assert_eq!(
        sh_in(&sandbox, &lane, "git fsck --strict; git status --short"),
        " M a\n D gone\n?? link\n?? untracked\n"
    );
    assert_eq!(sandbox.json::<Value>(&["steps", "-C", &lane.root])["steps"], json!([]));

    let mut forked = sandbox.launch(&fork.launch);
    assert_eq!((&fork.launch.cwd, &messages(&forked)[..3]), (&lane.root, &messages(&agent)[..3]));
    assert_contains(&forked.prompt("Go on"), &lane.root);
    forked.write("own", "x");
    forked.stop("Done.");
    sandbox.go(&["rollback", "run:2", "--before", "-C", &lane.root]);
    picture(&lane).assert_same_as(&then);
}

#[test]
fn a_forked_agent_is_kept_out_of_the_original_folder() {
    let (sandbox, _, call, _) = worked_in();
    let fork: Continuation = sandbox.json(&["continue", &call, "--lane", "other"]);
    let mut forked = sandbox.launch(&fork.launch);
    forked.prompt("Go on");
    let (old, new) = (sandbox.folder(), fork.lane.unwrap().root);
    let ask = |id: &str, tool: &str, input: Value| {
        sandbox.hook(forked.0.payload(
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": id}),
        ))
    };

    assert_contains(
        &ask("1", "Write", json!({"file_path": format!("{old}/a"), "content": ""})),
        "\"deny\"",
    );
    assert_contains(&ask("2", "Bash", json!({"command": format!("cd {old} && make")})), &new);
    assert_eq!(ask("3", "Bash", json!({"command": format!("touch {new}/a")})), "");
    assert_eq!(ask("4", "Write", json!({"file_path": format!("{new}/b"), "content": old})), "");
    assert_eq!(
        sandbox.json::<Value>(&["show", "1"])["checkpoint"]["status"],
        json!(CallStatus::Denied)
    );
}

#[test]
fn lanes_come_from_the_present_from_a_commit_and_onto_another_base() {
    let (sandbox, _, call, _) = worked_in();
    picture(&new_lane(&sandbox, &[])).assert_same_as(&sandbox.picture());
    assert_eq!(new_lane(&sandbox, &[]).name, "project-fork-2");

    let clean = new_lane(&sandbox, &["topic/clean", "--commit", "HEAD"]);
    assert_eq!(sh_in(&sandbox, &clean, "git status --short; ls"), "a\ngone\n");
    sh_in(&sandbox, &clean, "echo newer > b; git add b; git commit -qm b");

    let moved = new_lane(&sandbox, &["moved", "--at", &call, "--base", "topic/clean"]);
    assert_eq!(
        sh_in(&sandbox, &moved, "git log -1 --format=%s; cat b; head -1 a"),
        "b\nnewer\nline first\n"
    );
}

#[test]
fn a_plain_folder_is_copied_and_lands_like_a_repository() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("deep/b", "b")]);
    let lane = new_lane(&sandbox, &["copy"]);
    picture(&lane).assert_same_as(&sandbox.picture());
    assert!(sandbox.json::<Lanes>(&["lane", "list", "-C", &lane.root]).lanes[1].current);

    sh_in(&sandbox, &lane, "rm -r deep");
    sandbox.go(&["lane", "land", "copy"]);
    assert!(!sandbox.exists("deep"));
}

#[test]
fn landing_merges_can_be_repeated_and_can_be_undone() {
    let (sandbox, _, call, _) = worked_in();
    let lane = new_lane(&sandbox, &["other", "--at", &call]);
    sh_in(
        &sandbox,
        &lane,
        "sed -i 's/line 40/theirs/' a; mkdir new deps; echo n > new/n; git add -A; git commit -qm work",
    );
    let before = sandbox.picture();

    assert_eq!(verdict(&sandbox.go(&["lane", "land", "other"]).plan, "a"), Verdict::Merge);
    assert_eq!(sandbox.read("a"), lines(&[(1, "line first"), (20, "second"), (40, "theirs")]));
    assert!(sandbox.exists("new/n") && !sandbox.exists("deps"));

    sh_in(&sandbox, &lane, "sed -i s/theirs/again/ a");
    assert_eq!(sandbox.go(&["lane", "land", "other"]).plan.files.len(), 1);
    assert_contains(&sandbox.read("a"), "again");
    sandbox.go(&["redo"]);
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&before);

    sandbox.replace("a", "line 40", "ours");
    assert_eq!(
        verdict(&sandbox.go_partly(&["lane", "land", "other"]).plan, "a"),
        Verdict::Conflict
    );
}

#[test]
fn a_worktree_that_git_made_is_found_and_lands_from_the_common_commit() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("old/b", "b")]);
    sandbox.commit();
    sandbox.sh("git worktree add -qb feature ../elsewhere; sed -i s/01/main/ a; git commit -qam main; cd ../elsewhere; \
                sed -i s/40/feature/ a; git rm -qr old; git commit -qam feature; echo loose > loose");
    assert_eq!(lanes(&sandbox)[1].branch.as_deref(), Some("feature"));

    sandbox.go(&["lane", "land", "feature"]);

    assert_eq!(sandbox.read("a"), lines(&[(1, "line main"), (40, "line feature")]));
    assert!(sandbox.exists("loose") && !sandbox.exists("old"));
    sandbox.sh("git worktree remove --force ../elsewhere");
    assert_eq!(lanes(&sandbox)[1].state, LaneState::Deleted);
}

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
fn a_taken_or_invalid_name_and_an_overlapping_base_leave_no_trace() {
    let (sandbox, ..) = worked_in();
    assert_contains(&sandbox.refused(&["lane", "new", "main"]).message, "exists");
    assert_contains(&sandbox.refused(&["lane", "new", "my lane?"]).hint, "my-lane");
    assert_contains(&sandbox.refused(&["lane", "new", "main/below"]).message, "main");
    assert_eq!(sandbox.refused(&["lane", "new", "--commit", "nowhere"]).code, ErrorCode::NotFound);
    let other = sandbox.sh("git commit-tree -p HEAD -m empty $(git mktree < /dev/null)");
    assert_contains(&sandbox.refused(&["lane", "new", "--base", other.trim()]).hint, "overlap");
    assert_no_trace(&sandbox);
}

#[test]
fn no_commit_and_a_stopped_rebase_are_refused_and_a_detached_head_works() {
    let sandbox = Sandbox::with_files(&[("a", "1")]);
    sandbox.sh("git init -qb main");
    assert_contains(&sandbox.refused(&["lane", "new"]).message, "no commit");

    sandbox.commit();
    sandbox.sh("echo 2 > a; git commit -qam 2; git checkout -q --detach HEAD~; echo 3 > a; git commit -qam 3");
    assert_eq!(new_lane(&sandbox, &[]).commit.unwrap(), sandbox.sh("git rev-parse HEAD").trim());

    sandbox.sh("! git rebase main");
    assert_contains(&sandbox.refused(&["lane", "new"]).message, "a rebase");
    assert_contains(&sandbox.refused(&["undo", "--yes"]).message, "a rebase");
}

#[test]
fn a_submodule_has_its_files_and_the_note_says_what_it_lacks() {
    let sandbox = Sandbox::with_files(&[("../library/code", "code")]);
    sandbox.sh("cd ../library; git init -q; git add .; git commit -qm l; cd ../project; git init -qb main; \
                git -c protocol.file.allow=always submodule -q add ../library");
    sandbox.commit();

    let made: MadeLane = sandbox.json(&["lane", "new"]);

    picture(&made.lane).assert_same_as(&sandbox.picture());
    assert_contains(&made.notes.join(" "), "no history: \"library\"");
    assert_eq!(sh_in(&sandbox, &made.lane, "git status --short"), "");
}

#[test]
fn a_full_disk_or_a_crash_leaves_no_half_made_lane() {
    let (sandbox, ..) = worked_in();
    for (fault, steps) in [("TURNBACK_TEST_FAIL_AT", 1..7), ("TURNBACK_TEST_CRASH_AT", 1..100)] {
        for step in steps {
            sandbox.stop_daemon();
            sandbox.set_variable(fault, step.to_string());
            let ran = sandbox.turnback(&["continue", "run:1", "--lane", "other", "--print"]);
            sandbox.set_variable(fault, "0");
            sandbox.stop_daemon();
            if let [_, whole] = &lanes(&sandbox)[..] {
                assert!(fault.contains("CRASH") && step > 10, "{fault} {step}");
                return picture(whole).assert_same_as(&sandbox.picture());
            }
            assert_eq!(ran.code, Some(1));
            assert_no_trace(&sandbox);
        }
    }
    panic!("the lane was never made");
}

#[test]
fn what_was_written_in_a_half_made_or_scratch_lane_can_be_had_back() {
    let (sandbox, ..) = worked_in();
    for step in 1.. {
        sandbox.stop_daemon();
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", step.to_string());
        sandbox.turnback(&["lane", "new", "half"]).exits(1);
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", "0");
        if sandbox.exists("../project-lanes/half") {
            break;
        }
    }
    sandbox.write("../project-lanes/half/mine", "typed in half\n");
    sandbox.turnback(&["bisect", "--", "sh", "-c", "echo typed in scratch > mine"]).exits(1);

    let deleted: Vec<_> = lanes(&sandbox).into_iter().skip(1).map(|lane| lane.name).collect();
    assert_eq!(deleted.len(), 2);
    assert!(!sandbox.exists("../project-lanes"));
    for name in deleted {
        sandbox.turnback(&["lane", "new", &format!("{name}-back"), "--from", &name]).exits(0);
        let place = if name == "half" { "half" } else { "scratch" };
        assert_eq!(
            sandbox.read(format!("../project-lanes/{name}-back/mine")),
            format!("typed in {place}\n")
        );
    }
}

#[test]
fn a_replay_sets_the_lane_up_and_sends_the_later_prompts_in_order() {
    let (sandbox, mut agent, call, _) = worked_in();
    agent.run("Second", |_| ());
    agent.run("--Third", |_| ());
    let config = format!(
        "[projects.'{}']\nlane-setup = 'ln -s \"$TURNBACK_SOURCE/deps\" .'",
        sandbox.folder()
    );
    sandbox.write(sandbox.outside("turnback/config.toml"), config);
    sandbox.add_program(
        "claude",
        "#!/bin/sh\ntest -L deps && echo \"$*\" | sed 's/--resume [^ ]* //' >> ../../calls",
    );
    let replay = |arguments: &[&str]| {
        sandbox.write(sandbox.outside("calls"), "");
        sandbox.turnback(&[&["continue"], arguments, &["--rerun", "--lane"]].concat()).exits(0);
        sandbox.read(sandbox.outside("calls"))
    };

    assert_eq!(
        replay(&[&call]),
        "-p -- Carry on with the request above.\n-p -- Second\n-- --Third\n"
    );
    assert_eq!(replay(&["run:2", "--before", "--prompt", "Edited"]), "-p -- Edited\n-- --Third\n");
    assert_contains(
        &sandbox.refused(&["continue", "run:3", "--rerun"]).message,
        "No prompt follows",
    );
}

#[test]
fn going_back_past_a_fork_changes_the_fork_and_never_its_source() {
    let (sandbox, _, call, after_call) = worked_in();
    let now = sandbox.picture();
    let lane = sandbox.json::<Continuation>(&["continue", "run:1", "--lane"]).lane.unwrap();
    let go = |arguments: &[&str]| sandbox.go(&[arguments, &["-C", &lane.root]].concat());

    go(&["rollback", &call]);
    picture(&lane).assert_same_as(&after_call);
    go(&["revert", &call]);
    assert_eq!(sh_in(&sandbox, &lane, "git diff"), "");
    go(&["rollback", "run:1"]);
    picture(&lane).assert_same_as(&now);
    go(&["rollback", &call, "--exact"]);
    picture(&lane).assert_same_as(&after_call);
    sandbox.assert_looks_like(&now);

    // What the fork has flipped is still in effect in its source.
    sandbox.back();
    assert_eq!(sandbox.sh("git diff"), "");
    picture(&lane).assert_same_as(&after_call);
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
fn a_plain_folder_never_reaches_the_repository_of_dotfiles_above_it() {
    let sandbox = Sandbox::with_files(&[("../home/plain/a", "a"), ("../home/.profile", "1")]);
    sandbox.sh("cd; git init -qb main; git add .profile; git commit -qm 1; echo 2 > .profile; git commit -qam 2");
    let plain = sandbox.outside("home/plain");
    for option in ["--base", "--commit"] {
        let arguments = ["lane", "new", option, "HEAD~", "-C", plain.to_str().unwrap()];
        assert_eq!(sandbox.refused(&arguments).code, ErrorCode::NotFound);
    }
    assert_eq!(sandbox.sh("cd; cat .profile; git branch"), "2\n* main\n");
}

#[test]
fn head_as_a_base_is_the_sources_own() {
    let (sandbox, ..) = worked_in();
    let head = sh_in(
        &sandbox,
        &new_lane(&sandbox, &["other"]),
        "git commit -qam work; git rev-parse HEAD",
    );
    for option in ["--base", "--commit"] {
        let lane = new_lane(&sandbox, &["--from", "other", option, "HEAD"]);
        assert_eq!(lane.commit.unwrap(), head.trim());
    }
}

#[test]
fn landing_after_a_rebase_brings_only_the_lanes_own_work() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.commit();
    let lane = new_lane(&sandbox, &["other"]);
    sandbox.sh("sed -i s/01/main/ a; echo old > dropped; git add .; git commit -qm main");
    sh_in(&sandbox, &lane, "sed -i s/40/theirs/ a; git commit -qam theirs; git rebase -q main");
    sandbox.sh("sed -i s/main/newer/ a; rm dropped");

    sandbox.go(&["lane", "land", "other"]);

    assert_eq!(sandbox.read("a"), lines(&[(1, "line newer"), (40, "line theirs")]));
    assert!(!sandbox.exists("dropped"));
}

#[test]
fn landing_brings_what_a_lane_inherited_and_the_target_did_not() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sh_in(&sandbox, &new_lane(&sandbox, &["first"]), "sed -i s/01/first/ a");
    sandbox.json::<Deletion>(&["lane", "delete", "first", "--yes"]);
    let second = new_lane(&sandbox, &["second", "--from", "first"]);
    sh_in(&sandbox, &second, "sed -i s/40/second/ a");
    sandbox.go(&["lane", "land", "second"]);
    assert_eq!(sandbox.read("a"), lines(&[(1, "line first"), (40, "line second")]));

    let third = new_lane(&sandbox, &["third"]);
    sh_in(&sandbox, &third, "sed -i s/first/third/ a");
    sandbox.write("b", "later\n");
    sandbox.go(&["lane", "land", "project", "-C", &third.root]);
    assert_eq!(sh_in(&sandbox, &third, "head -1 a; cat b"), "line third\nlater\n");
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
fn an_interrupted_bisects_lane_stays_if_it_has_been_worked_in() {
    let (sandbox, ..) = worked_in();
    let works = [
        ("mkdir deps; echo idea > deps/note", "deps (ignored)"),
        ("git commit -qm mine --allow-empty", "commits that are on no branch"),
        ("echo mine > mine", "have been edited"),
    ];
    for (index, (work, reason)) in works.into_iter().enumerate() {
        // The first probe fails, and the second is interrupted.
        let command = format!("test -e gone || exit 1; {work}; kill -KILL $PPID");
        sandbox.turnback(&["bisect", "--shell", "--", &command]);

        let kept = lanes(&sandbox).remove(index + 1);
        assert_eq!(kept.state, LaneState::Archived);
        assert!(Path::new(&kept.root).join("a").exists());
        assert_contains(&sandbox.status().problems.last().unwrap().message, reason);
    }
    assert_eq!(sandbox.read("../project-lanes/project-bisect/deps/note"), "idea\n");
    let landed = sandbox.go(&["lane", "land", "project-bisect-3"]).plan.files;
    assert_eq!(landed.iter().map(|file| &*file.change.path).collect::<Vec<_>>(), ["mine"]);
}

#[test]
fn a_scratch_lane_that_cannot_be_removed_stops_nothing() {
    let sandbox = Sandbox::unprivileged();
    sandbox.write("a", "1\n");
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run("Edit", |agent| agent.shell("echo 2 > a"));
    sandbox.turnback(&["bisect", "--shell", "--", "chmod 500 ..; kill -KILL $PPID"]);

    for command in ["status", "history", "checkpoint", "gc"] {
        sandbox.turnback(&[command]).exits(0);
    }
    agent.run("More", |agent| agent.shell("echo 3 > a"));
    sandbox.back();

    assert_eq!(sandbox.read("a"), "1\n");
    assert_contains(&sandbox.status().problems.last().unwrap().message, "could not be removed");
    sandbox.sh("chmod 700 ../project-lanes");
}

#[test]
fn a_lane_that_cannot_be_read_stops_nothing_in_another() {
    let sandbox = Sandbox::unprivileged();
    sandbox.write("a", "1\n");
    sandbox.commit();
    let lane = new_lane(&sandbox, &["other"]);
    // An agent dies in the middle of a call there.
    let (mut agent, process) = sandbox.mortal_agent();
    agent.prompt("Work over there");
    let call = json!({"cwd": lane.root, "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "1"});
    process.hook(&agent.0.payload("PreToolUse", call)).unwrap();
    sandbox.sh(&format!("chmod 0 {}", lane.root));
    process.kill();
    sandbox.agent().run("Edit", |agent| agent.shell("echo 2 > a"));

    sandbox.back();

    assert_eq!(sandbox.read("a"), "1\n");
    sandbox.sh(&format!("chmod 700 {}", lane.root));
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

#[test]
fn a_lane_from_a_sparse_checkout_is_as_sparse() {
    let sandbox =
        Sandbox::with_files(&[("web/a", "a"), ("web/gone", "x"), ("api/b", "b"), ("doc/c", "c")]);
    sandbox.commit();
    sandbox.sh("git sparse-checkout init --cone; git sparse-checkout set web doc; rm web/gone");

    let lane = new_lane(&sandbox, &["other"]);

    picture(&lane).assert_same_as(&sandbox.picture());
    assert_eq!(sh_in(&sandbox, &lane, "git status --short"), " D web/gone\n");
    let clean = new_lane(&sandbox, &["--commit", "HEAD"]);
    assert_eq!(sh_in(&sandbox, &clean, "git status --short; ls"), "doc\nweb\n");

    // What git takes off the disk is not the lane's work, and a deleted lane keeps its own part.
    sh_in(&sandbox, &lane, "git sparse-checkout set web");
    assert_eq!(sandbox.go(&["lane", "land", "other"]).plan.files, []);
    sandbox.json::<Deletion>(&["lane", "delete", "other", "--yes"]);
    let again = new_lane(&sandbox, &["--from", "other"]);
    assert_eq!(sh_in(&sandbox, &again, "git status --short; ls"), " D web/gone\nweb\n");
}

#[test]
fn a_worktree_with_a_line_break_in_its_name_is_found() {
    let (sandbox, ..) = worked_in();
    sandbox
        .sh("git worktree add -q --detach '../two\nlines'; git worktree lock --reason why ../two*");
    assert_eq!(lanes(&sandbox)[1].name, "two\nlines");
}
