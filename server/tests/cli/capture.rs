//! What is captured comes back, and what is not is named.

use std::fs;

use turnback_protocol::{CallStatus, ErrorCode, Gap, Verdict};

use crate::support::{Sandbox, assert_contains, lines, planned, verdict};

const BIG: u64 = 100 << 20;

#[track_caller]
fn reason<'a>(gaps: &'a [Gap], path: &str) -> &'a str {
    let gap = gaps.iter().find(|gap| gap.path.as_deref() == Some(path));
    &gap.unwrap_or_else(|| panic!("{path} is not in {gaps:#?}")).reason
}

#[test]
fn every_effect_of_a_failed_shell_call_is_undone() {
    let files = [("edited", "red\n"), ("moved", "m\n"), ("tree/deep/f", "f\n"), ("tool", "t\n")];
    let sandbox = Sandbox::with_files(&files);
    sandbox.sh("mkdir tree/empty; : > tree/nothing; chmod 750 tree/deep; ln -s ../tool tree/link");
    let before = sandbox.picture();
    let call = sandbox.agent().run("Shuffle", |agent| {
        agent.shell(
            "sed -i s/red/blue/ edited; mv moved there; rm -r tree; chmod 755 tool
            mkdir -p new/empty; ln -s edited link; exit 1",
        )
    });
    let after = sandbox.picture();
    assert_eq!(sandbox.timeline().call(&call).status, Some(CallStatus::Failed));

    sandbox.back();
    sandbox.assert_looks_like(&before);
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&after);
}

#[test]
fn an_interrupted_call_is_undone() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Build");
    let call = agent.begin_shell("./build");
    sandbox.write("half-built", "x\n");
    let call = agent.interrupt(call);
    assert_eq!(sandbox.timeline().call(&call).status, Some(CallStatus::Interrupted));

    sandbox.back();
    assert!(!sandbox.exists("half-built"));
}

#[test]
fn a_file_that_was_created_and_deleted_exists_in_between() {
    let sandbox = Sandbox::new();
    let created = sandbox.agent().run("Try", |agent| {
        let created = agent.write("x", "brief\n");
        agent.shell("rm x");
        created
    });

    sandbox.go(&["rollback", &created]);
    assert_eq!(sandbox.read("x"), "brief\n");
}

#[test]
fn an_ignored_secret_returns_with_its_mode() {
    for command in ["echo KEY=other > .env", "rm .env", "rm .env; echo KEY=other > .env"] {
        let sandbox = Sandbox::with_files(&[(".gitignore", ".env\n"), (".env", "KEY=dummy\n")]);
        sandbox.sh("chmod 600 .env");
        sandbox.commit();
        let before = sandbox.picture();
        sandbox.agent().run("Configure", |agent| agent.shell(command));

        sandbox.back();
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn a_folder_that_stops_being_ignored_was_not_created() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "*.tmp\n")]);
    sandbox.commit();
    sandbox.write(".gitignore", "*.tmp\ndata/\n");
    sandbox.write("data/deep/results", "precious\n");
    let before = sandbox.picture();
    sandbox.agent().run("Track it", |agent| {
        agent.edit(".gitignore", "data/\n", "");
        agent.shell("ls data");
    });

    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_path_that_a_file_tool_names_is_captured_in_an_ignored_folder() {
    let sandbox = Sandbox::with_files(&[("node_modules/x/index.js", "old\n")]);
    sandbox.agent().run("Patch", |agent| agent.edit("node_modules/x/index.js", "old", "new"));

    sandbox.back();
    assert_eq!(sandbox.read("node_modules/x/index.js"), "old\n");
}

#[test]
fn a_path_outside_the_lane_is_kept_unless_ticked() {
    let sandbox = Sandbox::new();
    let outside = sandbox.outside("home/settings");
    let outside = outside.to_str().unwrap();
    sandbox.write(outside, "old\n");
    sandbox.agent().run("Configure", |agent| agent.edit(outside, "old", "new"));

    let outcome = sandbox.go_partly(&[Sandbox::BACK, &["--overwrite", "--include", "."]].concat());
    assert_eq!(verdict(&outcome.plan, outside), Verdict::Keep);
    assert_eq!(sandbox.read(outside), "new\n");

    sandbox.go(&["rollback", "run:1", "--before", "--include", "../home/settings"]);
    assert_eq!(sandbox.read(outside), "old\n");
}

#[test]
fn no_write_passes_through_a_symlink() {
    let sandbox = Sandbox::with_files(&[("folder/a", "old\n")]);
    sandbox.agent().run("Edit", |agent| agent.edit("folder/a", "old", "new"));
    sandbox.sh("mv folder ../elsewhere; ln -s ../elsewhere folder");

    sandbox.go_partly(Sandbox::BACK);
    sandbox.try_going(&["rollback", "run:1", "--before", "--overwrite"]);
    assert_eq!(sandbox.read("../elsewhere/a"), "new\n");
}

#[test]
fn uncapturable_files_are_named_and_so_is_their_loss() {
    let sandbox = Sandbox::unprivileged();
    sandbox.sh("mkfifo pipe; echo secret > locked; chmod 000 locked");
    let deletion = sandbox.agent().run("Work", |agent| {
        agent.shell("echo 1 > count");
        assert_contains(reason(&sandbox.status().gaps, "locked"), "read");
        agent.shell("rm -f locked")
    });

    assert_contains(reason(&sandbox.timeline().call(&deletion).gaps, "locked"), "read");
    for plan in [sandbox.preview(Sandbox::BACK), sandbox.go_partly(Sandbox::BACK).plan] {
        assert_eq!(verdict(&plan, "locked"), Verdict::Unrestorable);
    }
    assert_eq!(sandbox.sh("ls"), "pipe\n");
}

#[test]
fn a_file_that_grew_past_the_limit_is_copied_before_it_is_overwritten() {
    let sandbox = Sandbox::with_files(&[("big", "small at first\n")]);
    sandbox.agent().run("Grow", |agent| agent.shell(&format!("truncate -s {BIG} big")));

    sandbox.back();
    assert_eq!(sandbox.read("big"), "small at first\n");
    sandbox.go(&["redo"]);
    assert_eq!(fs::metadata(sandbox.path("big")).unwrap().len(), BIG);
}

#[test]
fn a_shell_call_that_no_hook_saw_is_a_gap_on_its_row_and_in_the_preview() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let missed = sandbox.agent().run("Work", |agent| {
        agent.edit("a", "old", "new");
        agent.0.hooks = false;
        let missed = agent.shell("echo unseen > b");
        agent.0.hooks = true;
        missed
    });

    assert!(!sandbox.timeline().call(&missed).gaps.is_empty());
    assert_contains(&sandbox.turnback(&["timeline"]).exits(0).stdout, "! ");
    let plan = sandbox.go_partly(Sandbox::BACK).plan;
    assert!(plan.gaps.iter().any(|gap| gap.native_id.as_ref() == Some(&missed)), "{plan:#?}");
    assert_eq!((&*sandbox.read("a"), sandbox.exists("b")), ("old\n", true));
}

#[test]
fn a_formatter_hooks_rewrite_belongs_to_the_edit() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.agent().run("Edit", |agent| {
        for (old, new) in [("line 01", "line  one"), ("line_02", "line  two")] {
            let call = agent.begin_edit("a", old, new);
            agent.finish_edit(call, Some("sed -i 's/  */_/' a"));
        }
    });
    assert!(sandbox.read("a").starts_with("line_one\nline_two\nline_03\n"));

    assert_eq!(verdict(&sandbox.back().plan, "a"), Verdict::Restore);
    assert_eq!(sandbox.read("a"), lines(&[]));
}

#[test]
fn a_background_subagents_late_edits_go_too() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let before = sandbox.picture();
    let mut agent = sandbox.agent();
    let mut subagent = agent.run("Delegate", |it| it.background_subagent("Edit"));

    subagent.edit("a", "old", "new");
    assert_eq!(sandbox.try_going(Sandbox::BACK).refusal().code, ErrorCode::RunActive);
    subagent.shell("echo late > b");
    subagent.stop("Edited.");
    agent.notify(&subagent);
    agent.stop("It has finished.");

    assert_eq!(sandbox.timeline().runs.len(), 1);
    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn fifty_thousand_files_from_one_call_all_go() {
    let sandbox = Sandbox::with_files(&[("out/kept", "kept\n")]);
    let before = sandbox.picture();
    let call = sandbox.agent().run("Generate", |it| it.shell("cd out && seq 50000 | xargs touch"));
    assert_eq!(sandbox.timeline().call(&call).diff.files, 50_000);

    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn hooks_alone_give_a_full_rollback() {
    let sandbox = Sandbox::with_files(&[("a", "old\n"), ("b", "old\n")]);
    let before = sandbox.picture();
    sandbox.agent_without_transcript().run("Work", |agent| {
        agent.edit("a", "old", "new");
        agent.shell("rm b");
    });

    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_shell_call_in_a_folder_that_is_not_captured_is_a_gap() {
    for (folder, cause) in [("../home", "file tools"), ("scratch", "ignored")] {
        let sandbox = Sandbox::with_files(&[(".gitignore", "scratch/\n")]);
        sandbox.switch_protection_off();
        sandbox.commit();
        let file = |name| format!("{folder}/{name}");
        ["a", "b"].into_iter().for_each(|name| sandbox.write(file(name), "old\n"));
        let call = sandbox.agent_in(folder).run("Work", |agent| {
            agent.edit("a", "old", "new");
            // A transcript has the same words for a refusal as for an interrupt.
            agent.0.transcript.written = false;
            let refused = agent.begin_shell("rm a");
            agent.ask_permission(&refused);
            agent.deny(refused);
            agent.shell("ls");
            agent.shell("ls b | xargs rm")
        });

        let plan = sandbox.go_partly(&["rollback", "run:1", "--before", "-C", folder]).plan;
        let [gap] = &plan.gaps[..] else { panic!("{plan:#?}") };
        assert_eq!(gap.native_id, Some(call));
        assert_contains(&gap.reason, cause);
        assert_eq!(sandbox.read(file("a")), "old\n");
    }
}

#[test]
fn an_ignored_file_or_folder_that_was_replaced_is_named() {
    let files = [(".gitignore", "*.db\ndata/\n"), ("dev.db", "\0rows"), ("data/x", "x\n")];
    let sandbox = Sandbox::with_files(&files);
    sandbox.switch_protection_off();
    let reset = r"printf '\0' > dev.db; mkdir fresh; rm -r data; mv fresh data";
    sandbox.agent().run("Reset", |agent| agent.shell(reset));

    let plan = sandbox.go_partly(Sandbox::BACK).plan;
    for (path, cause) in [("dev.db", "no copy"), ("data", "not captured")] {
        assert_eq!(verdict(&plan, path), Verdict::Unrestorable);
        assert_contains(planned(&plan, path).reason.as_ref().unwrap(), cause);
    }
}

#[test]
fn an_edit_with_neither_a_snapshot_nor_a_record_is_a_gap() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let mut agent = sandbox.agent_without_hooks();
    agent.0.transcript.written = false;
    let call = agent.run("Edit", |agent| {
        let call = agent.begin_edit("a", "old", "new");
        agent.0.hooks = true;
        agent.finish_edit(call, None)
    });

    assert!(!sandbox.timeline().call(&call).gaps.is_empty());
    assert_eq!(sandbox.go_partly(Sandbox::BACK).plan.gaps[0].native_id, Some(call));
}

#[test]
fn a_busy_file_does_not_fill_the_store_while_a_call_waits_for_permission() {
    const SIZE: u64 = 4 << 20;
    let sandbox = Sandbox::new();
    sandbox.agent().run("Run", |agent| {
        let call = agent.begin_shell("true");
        agent.ask_permission(&call);
        for _ in 0..16 {
            sandbox.sh(&format!("head -c {SIZE} /dev/urandom > ../next; mv ../next busy"));
            sandbox.status();
        }
        agent.deny(call);
        let last = sandbox.picture();
        let call = agent.shell("rm busy");
        agent.stop("Done.");
        sandbox.go(&["revert", &call]);
        sandbox.assert_looks_like(&last);
    });

    assert!(sandbox.status().store_bytes < 12 * SIZE);
}
