//! Conversations that go on in a new lane.

use serde_json::{Value, json};
use turnback_protocol::{CallStatus, Colour, Continuation, Lane};

use super::{picture, sh_in, worked_in};
use crate::support::{assert_contains, messages};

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
