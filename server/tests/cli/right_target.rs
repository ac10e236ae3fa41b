//! An action changes the step that was chosen, in the folder that the person is looking at.

use serde_json::{from_value, json};
use turnback_protocol::{
    ActionKind, ApplyParams, Blame, Continuation, Diff, GoBack, Lanes, MadeLane, Outcome, methods,
};

use crate::support::{Sandbox, assert_contains, lines};

const LANE: &str = "../project-lanes/side";

fn repository() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.commit();
    sandbox
}

fn make_lane(sandbox: &Sandbox) -> String {
    sandbox.json::<MadeLane>(&["lane", "new", "side"]).lane.root
}

fn in_lane(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    sandbox.json(&[&["-C", LANE], arguments, &["--yes"]].concat())
}

/// Does what an editor that has `folder` open does for a line's Revert This Step.
fn revert_line(sandbox: &Sandbox, folder: &str, path: &str, line: usize) {
    let blame: Blame = sandbox.json(&["-C", folder, "blame", path]);
    let actions = &blame.authors[blame.lines[line - 1].author as usize].actions;
    let revert = actions.iter().find(|it| it.action.kind == ActionKind::Revert).unwrap();
    assert_eq!(revert.action.disabled, None);
    let request: GoBack = from_value(json!({
        "folder": folder, "form": "revert",
        "session": revert.session, "checkpoint": revert.checkpoint, "lane": revert.lane,
    }))
    .unwrap();
    let mut editor = sandbox.client();
    let preview = editor.request::<methods::Preview>(request.clone()).id;
    assert!(!editor.request::<methods::Apply>(ApplyParams { request, preview }).plan.partial);
}

#[test]
fn an_inherited_line_is_reverted_in_the_lane_while_the_source_is_busy() {
    let sandbox = repository();
    let mut agent = sandbox.agent();
    agent.run("Add", |agent| agent.write("new", "new\n"));
    let lane = make_lane(&sandbox);
    agent.prompt("Go on");

    revert_line(&sandbox, &lane, "new", 1);
    assert_eq!([sandbox.exists("new"), sandbox.exists(format!("{LANE}/new"))], [true, false]);
    in_lane(&sandbox, &["redo"]);
    assert_eq!(sandbox.read(format!("{LANE}/new")), "new\n");
}

#[test]
fn a_file_of_another_lane_is_reverted_where_it_lies() {
    let sandbox = repository();
    sandbox.agent().run("Add", |agent| agent.write("new", "new\n"));
    let lane = make_lane(&sandbox);

    revert_line(&sandbox, &sandbox.folder(), &format!("{lane}/new"), 1);
    assert_eq!([sandbox.exists("new"), sandbox.exists(format!("{LANE}/new"))], [true, false]);
}

#[test]
fn a_landed_line_is_reverted_where_it_landed_also_after_its_lane_is_gone() {
    let sandbox = repository();
    make_lane(&sandbox);
    let (_, second, _) = sandbox.agent_in(LANE).run("Edit", |agent| {
        let first = agent.edit("a", "line 01", "one");
        (first, agent.edit("a", "line 10", "ten"), agent.edit("a", "line 15", "fifteen"))
    });
    let in_the_lane = sandbox.read(format!("{LANE}/a"));
    sandbox.replace("a", "line 20", "mine");
    sandbox.go(&["lane", "land", "side"]);

    revert_line(&sandbox, &sandbox.folder(), "a", 1);
    sandbox.go(&["revert", &second]);
    assert_eq!(sandbox.read("a"), lines(&[(15, "fifteen"), (20, "mine")]));
    assert_eq!(sandbox.read(format!("{LANE}/a")), in_the_lane);

    sandbox.turnback(&["lane", "delete", "side", "--yes", "--agent-stopped"]).exits(0);
    revert_line(&sandbox, &sandbox.folder(), "a", 15);
    assert_eq!(sandbox.read("a"), lines(&[(20, "mine")]));
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("a"), lines(&[(15, "fifteen"), (20, "mine")]));
}

#[test]
fn a_deleted_lanes_history_can_go_although_its_work_was_reverted_elsewhere() {
    let sandbox = repository();
    make_lane(&sandbox);
    let mut agent = sandbox.agent_in(LANE);
    let call = agent.run("Edit", |agent| agent.edit("a", "line 01", "one"));
    agent.end();
    sandbox.go(&["lane", "land", "side"]);
    sandbox.go(&["revert", &call]);
    sandbox.turnback(&["lane", "delete", "side", "--yes"]).exits(0);

    sandbox.set_clock(31 * 24 * 3600);
    sandbox.turnback(&["gc"]).exits(0);
    assert_eq!(sandbox.json::<Lanes>(&["lane", "list"]).lanes.len(), 1);
    sandbox.assert_verifies();
}

#[test]
fn a_step_that_git_has_merged_is_reverted_here() {
    let sandbox = repository();
    make_lane(&sandbox);
    let first = sandbox.agent_in(LANE).run("Edit", |agent| {
        let first = agent.edit("a", "line 01", "one");
        agent.edit("a", "line 10", "ten");
        agent.shell("git commit -qam edits");
        first
    });
    sandbox.sh("git merge -q side");

    sandbox.go(&["revert", &first]);
    assert_eq!(sandbox.read("a"), lines(&[(10, "ten")]));
    assert_eq!(sandbox.read(format!("{LANE}/a")), lines(&[(1, "one"), (10, "ten")]));
}

#[test]
fn every_action_in_a_lane_leaves_its_source_alone() {
    let sandbox = repository();
    let mut agent = sandbox.agent();
    let first = agent.run("Add", |agent| agent.write("first", "1\n"));
    agent.run("Add more", |agent| agent.write("second", "2\n"));
    let lane = make_lane(&sandbox);
    sandbox.write("only-in-main", "mine\n");
    sandbox.write(format!("{LANE}/only-in-lane"), "mine\n");
    let (files, head) = (sandbox.picture(), sandbox.timeline().head());
    let has = |name: &str| sandbox.exists(format!("{LANE}/{name}"));

    let diff: Diff = sandbox.json(&["-C", LANE, "diff", &first, "now"]);
    let compared: Vec<_> = diff.files.iter().map(|file| &file.path).collect();
    assert_eq!(compared, ["only-in-lane", "second"]);

    assert!(!in_lane(&sandbox, &["rollback", "run:2", "--before"]).plan.moves_head);
    assert_eq!([has("first"), has("second"), has("only-in-lane")], [true, false, true]);
    in_lane(&sandbox, &["rollback", &first, "--exact"]);
    assert_eq!([has("first"), has("only-in-lane")], [true, false]);
    sandbox.assert_looks_like(&files);
    assert_eq!(sandbox.timeline().head(), head);

    let continued: Continuation = sandbox.json(&["-C", LANE, "continue", &first]);
    assert_eq!(continued.launch.cwd, lane);
}

#[test]
fn redo_takes_back_the_step_that_is_named_and_only_once() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    for name in ["a", "b", "c"] {
        agent.run(name, |agent| agent.write(name, name));
    }
    let head = sandbox.timeline().head();
    let older = sandbox.go(&["rollback", "run:3", "--before"]).checkpoint.unwrap();
    let newer = sandbox.go(&["rollback", "run:2", "--before"]).checkpoint.unwrap();

    sandbox.go(&["redo", &older]);
    assert_eq!([sandbox.exists("b"), sandbox.exists("c")], [false, true]);
    assert_contains(&sandbox.refused(&["redo", &older, "--yes"]).message, "already been undone");
    sandbox.go(&["redo", &newer]);
    assert_eq!([sandbox.exists("b"), sandbox.exists("c")], [true, true]);
    assert_eq!(sandbox.timeline().head(), head);
}
