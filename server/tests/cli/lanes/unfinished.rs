//! Lanes that a crash or a bisect has left, and lanes that cannot be read or removed.

use std::path::Path;

use serde_json::json;
use turnback_agents::script::Stage;
use turnback_protocol::LaneState;

use super::{assert_no_trace, lanes, new_lane, picture, worked_in};
use crate::support::{Sandbox, assert_contains};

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

    assert_eq!(lanes(&sandbox).len(), 2);
    assert!(!sandbox.exists("../project-lanes"));
    for name in ["half", "project-bisect"] {
        sandbox.turnback(&["lane", "new", &format!("{name}-back"), "--from", name]).exits(0);
        let place = if name == "half" { "half" } else { "scratch" };
        assert_eq!(
            sandbox.read(format!("../project-lanes/{name}-back/mine")),
            format!("typed in {place}\n")
        );
    }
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
