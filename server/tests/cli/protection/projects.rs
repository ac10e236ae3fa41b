//! A project is known by its folder and its repository, not by its path alone.

use turnback_engine::process::start_time;
use turnback_protocol::Sessions;

use super::project;
use crate::support::{Picture, Sandbox, assert_contains, wait_for};

fn after_a_run(command: &str) -> (Sandbox, Picture) {
    let sandbox = project();
    let (before, mut agent) = (sandbox.picture(), sandbox.agent_without_transcript());
    agent.run("Tidy", |agent| agent.shell(command));
    (sandbox, before)
}

#[test]
fn a_project_that_is_renamed_or_moved_to_another_disk_keeps_its_history() {
    for moving in [
        "mv project moved",
        "turnback daemon stop; mv project moved",
        "cp -a project moved; rm -r project",
    ] {
        eprintln!("{moving}");
        let (sandbox, before) = after_a_run("rm -r data; echo 2 > app.py");
        sandbox.sh(&format!(
            "cd ..; {moving}; turnback -C moved rollback run:1 --before --yes; mkdir project"
        ));

        Picture::of(&sandbox.outside("moved")).assert_same_as(&before);
        assert_eq!(sandbox.json::<Sessions>(&["sessions"]).sessions, []);
    }
}

#[test]
fn a_copy_and_another_project_at_the_old_path_start_their_own() {
    let (sandbox, _) = after_a_run("echo 2 > app.py");
    sandbox.sh("cp -a . ../copy");
    assert_eq!(sandbox.json::<Sessions>(&["sessions", "-C", "../copy"]).sessions, []);

    sandbox.sh("cd ..; mv project moved; mkdir project; echo other > project/app.py");
    assert_eq!(sandbox.json::<Sessions>(&["sessions"]).sessions, []);
    assert_eq!(sandbox.json::<Sessions>(&["sessions", "-C", "../moved"]).sessions.len(), 1);
}

#[test]
fn a_project_that_the_agent_removed_is_rolled_back_from_outside() {
    let sandbox = project();
    let (before, log) = (sandbox.picture(), sandbox.sh("git log"));
    let mut agent = sandbox.agent();
    agent.prompt("Tidy");
    let call = agent.begin_shell("cd ..; rm -rf project");
    sandbox.set_folder("..");
    agent.finish_shell(call);
    agent.stop("Done.");

    sandbox.stop_daemon();
    sandbox.go(&[Sandbox::BACK, &["-C", "project"]].concat());
    sandbox.assert_looks_like(&before);
    assert_eq!(sandbox.sh("git -C project log"), log);
}

#[test]
fn a_store_that_an_agents_call_deletes_is_written_again() {
    for harm in ["rm -rf ../turnback", "rm -rf ../turnback/projects"] {
        let sandbox = project();
        let before = sandbox.picture();
        sandbox.agent().run("Tidy", |agent| {
            agent.shell("echo 2 > app.py; echo id > data/labels.csv");
            let (daemon, call) =
                (sandbox.status().pid, agent.begin_shell(&format!("{harm} model.bin")));
            // It complains if the daemon happens to add a file to a folder that it is emptying.
            sandbox.sh(&format!("{harm} model.bin || true"));
            // Without its socket it leaves. Until then, real hooks lack their program too.
            if !harm.ends_with("projects") {
                wait_for("the daemon's end", || start_time(daemon).is_none());
            }
            agent.0.finish(call, Default::default(), "").unwrap()
        });

        sandbox.stop_daemon();
        // Other projects' stores may have gone with it.
        let gaps = sandbox.go_partly(Sandbox::BACK).plan.gaps;
        assert!(
            gaps.iter().all(|gap| gap.to_string().contains("/turnback:")
                || gap.to_string().contains("/projects:")),
            "{gaps:#?}"
        );
        sandbox.assert_looks_like(&before);
        sandbox.assert_verifies();
    }
}

#[test]
fn a_project_that_the_agent_moved_loses_nothing_and_the_move_is_named() {
    let moves = [
        "mv project moved/here",
        "mv project moved/here; mkdir project",
        "cp -a project moved/here; rm -r project",
    ];
    for moving in moves {
        eprintln!("{moving}");
        let sandbox = project();
        let (before, mut agent) = (sandbox.picture(), sandbox.agent_without_transcript());
        agent.prompt("Tidy");
        agent.shell("mkdir ../moved; echo 2 > app.py; echo new > new; rm data/labels.csv");
        let call = agent.begin_shell(&format!("cd ..; {moving}"));
        sandbox.set_folder("..");
        agent.finish_shell(call);
        agent.stop("Done.");

        if moving == moves[0] {
            let refusal = sandbox.sh("! turnback -C project rollback run:1 --before --yes 2>&1");
            assert_contains(&refusal, "has been moved to");
        }
        let said = sandbox.sh("turnback -C moved/here rollback run:1 --before --yes || true");
        Picture::of(&sandbox.outside("moved/here")).assert_same_as(&before);
        assert_contains(&said, "it moved the project");
        sandbox.sh("git -C moved/here fsck");
    }
}

#[test]
fn files_that_change_in_the_call_that_moves_the_project_are_no_success() {
    let sandbox = project();
    let mut agent = sandbox.agent_without_transcript();
    agent.prompt("Tidy");
    let call = agent.begin_shell("rm app.py; cd ..; mv project moved");
    sandbox.set_folder("..");
    agent.finish_shell(call);
    agent.stop("Done.");

    let said =
        sandbox.turnback(&["-C", "moved", "rollback", "run:1", "--before", "--yes"]).exits(3);

    assert_contains(&said.stdout, "files changed as it moved the project");
}

#[test]
fn a_run_that_only_deleted_the_repository_is_the_last_run() {
    let sandbox = project();
    let log = sandbox.sh("git log");
    sandbox.agent().run("Tidy", |agent| agent.shell("rm -rf .git"));

    sandbox.go(&["rollback"]);

    assert_eq!(sandbox.sh("git log"), log);
}
