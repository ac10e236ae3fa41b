//! Whose a change is, when the person or another session works while a command runs.

use std::io::{BufRead, BufReader};

use serde_json::json;
use turnback_protocol::{AuthorKind, Blame, Verdict};

use crate::support::{Sandbox, assert_contains, lines, planned, verdict};

/// Runs `meanwhile` during a call of `command`, which is itself not run.
fn during(sandbox: &Sandbox, command: &str, meanwhile: impl FnOnce()) -> String {
    sandbox.agent().run("Work", |agent| {
        let call = agent.begin_shell(command);
        meanwhile();
        agent.0.finish(call, json!({}), "").unwrap()
    })
}

fn first_author(sandbox: &Sandbox, path: &str) -> AuthorKind {
    let blame: Blame = sandbox.json(&["blame", path]);
    blame.authors[blame.lines[0].author as usize].kind
}

#[test]
fn what_changes_during_a_test_run_or_a_build_is_kept_and_named() {
    for command in ["npm test 2>&1 | tail -8", "cargo build", "git log | head", "echo 1 > other"] {
        let sandbox = Sandbox::with_files(&[("notes.md", "old\n"), ("gone.md", "old\n")]);
        let call =
            during(&sandbox, command, || drop(sandbox.sh("echo mine > notes.md; rm gone.md")));

        assert_eq!(first_author(&sandbox, "notes.md"), AuthorKind::Uncertain);
        assert_eq!(sandbox.timeline().call(&call).gaps.len(), 2);
        let outcome = sandbox.go_partly(Sandbox::BACK);
        assert_eq!(verdict(&outcome.plan, "notes.md"), Verdict::Keep, "{command}");
        assert_contains(&outcome.notice, "notes.md");
        assert_contains(&outcome.plan.notes.concat(), "--include");
        assert_eq!((&*sandbox.read("notes.md"), sandbox.exists("gone.md")), ("mine\n", false));

        sandbox.go(&[Sandbox::BACK, &["--exclude", "notes.md", "--include", "gone.md"]].concat());
        assert_eq!((&*sandbox.read("notes.md"), &*sandbox.read("gone.md")), ("mine\n", "old\n"));
    }
}

#[test]
fn what_formatters_scripts_and_builds_write_goes_back() {
    let package =
        r#"{"scripts": {"tidy": "prettier --write .", "test": "eslint --fix . && jest"}}"#;
    for (command, work) in [
        ("npm run tidy", "echo new > src/a.js"),
        ("npm test", "echo new > src/a.js"),
        ("./generate", "rm src/a.js; echo new > src/b.js"),
        ("pytest", "mkdir src/__pycache__; echo new > src/__pycache__/a.pyc"),
        ("cargo test", "echo new > Cargo.lock"),
        ("make", "cp /bin/true app"),
        ("tsc", "mkdir dist; echo new > dist/a.js"),
        ("cd src && sed -i s/old/new/ *.js && npm run build", "echo new > src/a.js"),
        // Its agent has not told where it starts.
        ("sed -i s/old/new/ a.js", "echo new > src/a.js"),
    ] {
        let sandbox = Sandbox::with_files(&[("package.json", package), ("src/a.js", "old\n")]);
        let before = sandbox.picture();
        during(&sandbox, command, || drop(sandbox.sh(work)));

        sandbox.back();
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn an_editors_own_files_are_neither_brought_back_nor_deleted() {
    let sandbox =
        Sandbox::with_files(&[("a.js", "old\n"), (".a.js.swp", "b0VIM"), ("#a.js#", "x")]);
    during(&sandbox, "./script", || {
        drop(sandbox.sh("rm .a.js.swp '#a.js#'; touch .b.swp .swp b~ new"))
    });

    assert_eq!(sandbox.back().plan.files.len(), 1);
    assert_eq!(sandbox.sh("LC_ALL=C ls -A"), ".b.swp\n.swp\na.js\nb~\n");
}

#[test]
fn a_file_whose_swap_file_came_and_went_was_written_by_the_person() {
    let sandbox = Sandbox::with_files(&[("notes.md", "old\n")]);
    during(&sandbox, "npm test", || {
        sandbox.sh("touch .notes.md.swp; echo mine > notes.md; rm .notes.md.swp");
    });

    assert_eq!(first_author(&sandbox, "notes.md"), AuthorKind::Person);
    sandbox.back();
    assert_eq!(sandbox.read("notes.md"), "mine\n");
}

#[test]
fn a_folder_that_is_moved_or_deleted_while_vim_has_a_file_of_it_open_comes_back() {
    for command in ["mv src lib", "rm -rf src"] {
        let sandbox = Sandbox::with_files(&[("src/a.js", "old\n"), ("src/.a.js.swp", "b0VIM")]);
        sandbox.agent().run("Tidy", |agent| agent.shell(command));

        sandbox.back();
        assert_eq!((&*sandbox.read("src/a.js"), sandbox.exists("lib/a.js")), ("old\n", false));
    }
}

#[test]
fn a_command_owns_what_it_names_while_another_session_runs_one_too() {
    for other in ["npm test", "./script"] {
        let sandbox = Sandbox::with_files(&[("a.js", "1\n")]);
        let mut writer = sandbox.agent();
        let mut call = String::new();
        during(&sandbox, other, || call = writer.run("Edit", |it| it.shell("sed -i s/1/2/ a.js")));

        sandbox.go(&["rollback", &call, "--before"]);
        assert_eq!(sandbox.read("a.js"), "1\n");
    }
}

#[test]
fn what_is_written_after_a_calls_end_is_not_its_own_though_the_snapshot_is_late() {
    let files = ["edited", "mine", "theirs/deleted", "ours/deleted"].map(|name| (name, "old\n"));
    let sandbox = Sandbox::with_files(&files);
    sandbox.add_program("tidy", "#!/bin/sh\necho new > edited; rm theirs/deleted\n");
    let mut agent = sandbox.agent();
    agent.prompt("Work");
    let call = agent.begin_shell("tidy");
    sandbox.while_busy(|| {
        agent.finish_shell(call);
        agent.stop("Done.");
        sandbox.sh("echo mine > mine; rm ours/deleted");
    });

    assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "mine"), Verdict::Keep);
    assert_eq!(sandbox.sh("cat edited mine theirs/deleted; ls ours"), "old\nmine\nold\n");
}

#[test]
fn what_is_in_a_folder_that_is_renamed_after_a_calls_end_is_not_the_calls() {
    let sandbox = Sandbox::with_files(&[("old/inner/file", "text\n")]);
    sandbox.add_program("idle", "#!/bin/sh\n");
    let mut agent = sandbox.agent();
    agent.prompt("Work");
    let call = agent.begin_shell("idle");
    sandbox.while_busy(|| {
        agent.finish_shell(call);
        agent.stop("Done.");
        sandbox.sh("mv old new");
    });

    assert_eq!(sandbox.timeline().checkpoints().map(|it| it.diff.files).sum::<u32>(), 0);
}

#[test]
fn save_all_during_a_command_is_the_persons_however_late_it_is_taken_in() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.outside("turnback/config.toml"), "[capture]\nwatch = false\n");
    let names: Vec<_> = (0..40).map(|number| format!("f{number}")).collect();
    names.iter().for_each(|name| sandbox.write(name, "old\n"));
    let mut editor = sandbox.editor();
    during(&sandbox, "./script", || {
        names.iter().for_each(|name| editor.type_text(name, name));
        names.iter().for_each(|name| sandbox.write(name, name));
        editor.report_save(&names[0], &names[0]);
        editor.catch_up();
        sandbox.while_busy(|| {
            names[1..].iter().for_each(|name| editor.report_save(name, name));
            editor.wait_for_arrival();
            sandbox.set_clock(60);
        });
        editor.catch_up();
    });

    assert_eq!(sandbox.back().plan.files, []);
}

#[test]
fn a_save_that_is_on_disk_before_the_typing_is_reported_is_the_persons() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let mut editor = sandbox.editor();
    during(&sandbox, "./script", || {
        sandbox.write("a", "mine\n");
        editor.type_text("a", "mine\n");
        editor.report_save("a", "mine\n");
        editor.catch_up();
    });

    sandbox.back();
    assert_eq!(sandbox.read("a"), "mine\n");
}

#[test]
fn a_save_that_changes_nothing_leaves_the_agents_change_the_agents() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let mut editor = sandbox.editor();
    during(&sandbox, "./script", || {
        sandbox.write("a", "new\n");
        editor.type_text("a", "new\n");
        editor.save("a", "new\n");
    });

    sandbox.back();
    assert_eq!(sandbox.read("a"), "old\n");
}

#[test]
fn the_persons_edit_between_runs_is_theirs_while_the_agents_dev_server_runs() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.agent().run("Serve", |agent| {
        agent.edit("a", "line 01", "agent");
        agent.call("Bash", json!({"command": "npm run dev", "run_in_background": true}), "");
    });
    sandbox.replace("a", "line 40", "person");

    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(40, "person")]));
}

/// The agent starts `command` in the background, stops it, and says that no task is left.
fn stopped_task(sandbox: &Sandbox, command: &str, meanwhile: impl FnOnce()) -> String {
    let mut agent = sandbox.agent();
    agent.prompt("Clean up");
    let call = agent.call("Bash", json!({"command": command, "run_in_background": true}), "");
    meanwhile();
    agent.call("TaskStop", json!({"task_id": "b1"}), "");
    sandbox.hook(agent.0.payload("Stop", json!({"background_tasks": []})));
    call
}

#[test]
fn what_a_stopped_task_goes_on_deleting_comes_back() {
    let sandbox = Sandbox::with_files(&[("docs/1", "1"), ("docs/2", "2"), ("other", "3")]);
    let before = sandbox.picture();
    stopped_task(&sandbox, "rm -rf docs", || drop(sandbox.sh("rm docs/1")));
    sandbox.sh("rm docs/2");

    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_stopped_task_that_still_runs_is_named_with_what_it_may_have_done() {
    let sandbox = Sandbox::with_files(&[("docs/1", "1")]);
    sandbox.add_program("sweep", "#!/bin/sh\necho started; read line\n");
    let mut orphan = None;
    let call = stopped_task(&sandbox, "sweep", || {
        let child =
            orphan.insert(sandbox.command("sh").args(["-c", "exec sweep"]).spawn().unwrap());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    });
    let mut orphan = orphan.unwrap();
    sandbox.status();
    sandbox.sh("rm docs/1");

    let plan = sandbox.go_partly(Sandbox::BACK).plan;
    assert_eq!(planned(&plan, "docs/1").verdict, Verdict::Keep);
    assert_contains(&plan.gaps[0].reason, &format!("process {}", orphan.id()));
    assert_eq!(sandbox.timeline().call(&call).gaps[0].path.as_deref(), Some("docs/1"));

    orphan.stdin = None;
    sandbox.wait(orphan);
    assert_eq!(verdict(&sandbox.go_partly(&["revert", &call]).plan, "docs/1"), Verdict::Keep);
    sandbox.go(&[Sandbox::BACK, &["--include", "docs"]].concat());
    assert_eq!(sandbox.read("docs/1"), "1");
}

#[test]
fn a_scripts_overwrite_in_a_temporary_folder_is_not_taken_for_the_persons() {
    let files = [(".gitignore", "tmp\n"), ("tmp/export.csv", "rows\n"), ("tmp/state", "0\n")];
    let sandbox = Sandbox::with_files(&files);
    sandbox.commit();
    sandbox.agent().run("Look", |agent| agent.shell("./none || true"));
    // A server rewrites this one all day.
    sandbox.write("tmp/state", "10\n");
    during(&sandbox, "./migrate", || {
        drop(sandbox.sh("echo > tmp/export.csv; echo 200 > tmp/state"))
    });

    let kept = sandbox.go_partly(&["rollback", "run:1", "--before"]);
    assert_eq!(
        Vec::from_iter(kept.plan.files.iter().map(|it| &it.change.path)),
        ["tmp/export.csv"]
    );
    sandbox.go(&["rollback", "run:1", "--before", "--include", "tmp/export.csv"]);
    assert_eq!(["tmp/export.csv", "tmp/state"].map(|it| sandbox.read(it)), ["rows\n", "200\n"]);
}

#[test]
fn the_agents_lines_go_from_where_the_person_has_pasted_them() {
    let (own, block) = (lines(&[]), "fn discount(total: u32) -> u32 {\n    total * 9 / 10\n}\n");
    let sandbox = Sandbox::with_files(&[("cart", &own)]);
    sandbox.agent().run("Add it", |agent| agent.write("cart", &format!("{block}{own}")));

    sandbox.write("cart", format!("{own}mine\n{}", block.replace("}\n", "    // Mine.\n}\n")));
    assert_eq!(verdict(&sandbox.preview(&["rollback"]), "cart"), Verdict::Conflict);

    sandbox.write("cart", format!("{own}mine\n{block}"));
    sandbox.back();
    assert_eq!(sandbox.read("cart"), format!("{own}mine\n"));
}
