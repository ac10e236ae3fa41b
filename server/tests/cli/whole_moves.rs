//! A move, a swap or a chain of them is one row, and goes back whole or not at all.

use turnback_protocol::{Preview, Verdict};

use crate::support::{Sandbox, assert_contains, lines, verdict};

fn rows(plan: &Preview) -> Vec<&str> {
    let shown = plan.files.iter().filter(|file| file.part_of.is_none());
    shown.map(|file| file.label.as_deref().unwrap_or(&file.change.path)).collect()
}

fn after(command: &str) -> Sandbox {
    let [a, b] = ["a", "b"].map(|name| lines(&[(1, name)]));
    let sandbox = Sandbox::with_files(&[("src/a", &a), ("src/deep/b", &b), ("src/empty", "")]);
    sandbox.sh("mkdir src/hollow");
    sandbox.commit();
    sandbox.agent().run("Move", |agent| agent.shell(command));
    sandbox
}

const MOVES: [(&str, &str, [&str; 2]); 5] = [
    ("mv src lib", "lib/ → src/", ["src/a", "lib/deep"]),
    ("mv src/a src/c && echo more >> src/c", "src/c → src/a", ["src/a", "src/c"]),
    ("cp src/a src/c; rm src/a", "src/c → src/a", ["src/a", "src/c"]),
    ("cd src; mv a t; mv deep/b a; mv t deep/b", "src/a ⇄ src/deep/b", ["src/a", "src/deep/b"]),
    ("cd src; mv deep/b c; mv a deep/b", "src/a, src/c, src/deep/b", ["src/a", "src/c"]),
];

#[test]
fn a_choice_about_one_half_holds_for_the_whole_in_every_form() {
    let forms: [&[&str]; 3] =
        [Sandbox::BACK, &["revert", "run:1"], &[Sandbox::BACK, &["--exact"]].concat()];
    for (command, row, halves) in MOVES {
        let sandbox = after(command);
        let moved = sandbox.picture();
        for (form, half) in forms.iter().flat_map(|form| halves.map(|half| (form, half))) {
            let plan = sandbox.preview(&[form, &["--exclude", half][..]].concat());
            assert_eq!(rows(&plan), [row], "{form:?}");
            assert!(plan.files.iter().all(|file| file.verdict == Verdict::Keep), "{plan:#?}");
        }
        sandbox.go(&["revert", "run:1", "--", halves[1]]);
        assert_eq!(sandbox.sh("git status --porcelain"), "", "{command}");

        assert_eq!(rows(&sandbox.go(&["redo", "--", halves[0]]).plan).len(), 1, "{command}");
        sandbox.assert_looks_like(&moved);
    }
}

#[test]
fn a_move_stays_when_something_else_has_taken_the_old_name() {
    for taker in ["ln -s lib src", "echo mine > src"] {
        let sandbox = after("mv src lib");
        sandbox.sh(taker);
        let before = sandbox.picture();

        for form in [Sandbox::BACK, &["revert", "run:1"]] {
            assert_eq!(rows(&sandbox.go_partly(form).plan), ["lib/ → src/"]);
            sandbox.assert_looks_like(&before);
        }
        sandbox.go(&["revert", "run:1", "--overwrite"]);
        assert_eq!(sandbox.sh("git status --porcelain"), "");
    }
}

#[test]
fn a_move_stays_when_its_old_folder_is_in_the_way() {
    let sandbox = after("mv src/deep/b b");
    sandbox.sh("rmdir src/deep; echo mine > src/deep");
    let before = sandbox.picture();

    let plan = sandbox.go_partly(&[Sandbox::BACK, &["--overwrite"]].concat()).plan;
    assert_eq!(verdict(&plan, "b"), Verdict::Unrestorable);
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_swap_with_one_half_in_conflict_stays_whole() {
    for command in [
        "cd src; mv a t; mv deep/b a; mv t deep/b",
        "cd src; cp a t; cat deep/b > a; cat t > deep/b; rm t",
    ] {
        let sandbox = after(command);
        sandbox.replace("src/a", "b\n", "mine\n");
        let before = sandbox.picture();

        let text = sandbox.turnback(&["revert", "run:1", "--yes"]).exits(3).stdout;
        assert_contains(&text, "conflict  src/a ⇄ src/deep/b");
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn a_lanes_move_lands_whole_or_not_at_all() {
    let sandbox = after("true");
    sandbox.turnback(&["lane", "new", "tidy"]).exits(0);
    sandbox.sh("cd ../project-lanes/tidy; mv src/a src/c");
    sandbox.write("src/c", "mine\n");
    let before = sandbox.picture();

    assert_eq!(rows(&sandbox.go_partly(&["lane", "land", "tidy"]).plan), ["src/a → src/c"]);
    sandbox.assert_looks_like(&before);
}

#[test]
fn an_edit_after_a_swap_or_a_chain_never_lands_in_the_other_file() {
    for command in [
        "cd src; mv a t; mv deep/b a; mv t deep/b",
        "cd src; cp a t; cat deep/b > a; cat t > deep/b; rm t",
        "cd src; mv a c; mv deep/b a",
        "cd src; mv deep/b a",
    ] {
        let sandbox = after(command);
        sandbox.replace("src/a", "line 40", "mine");
        let before = sandbox.picture();

        assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "src/a"), Verdict::Conflict);
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn a_file_that_was_replaced_through_a_temporary_one_keeps_a_later_edit() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.agent().run("Edit", |agent| {
        agent.shell("sed 's/line 01/agent/' a > new");
        agent.shell("mv new a");
    });
    sandbox.replace("a", "line 40", "mine");

    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(40, "mine")]));
}

#[test]
fn the_agents_work_is_undone_under_the_name_that_the_person_has_given_its_file() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox
        .agent()
        .run("Work", |it| (it.edit("a", "line 01", "agent"), it.write("new", "agent\n")));
    sandbox.sh("mv a b; mv new renamed");
    let renamed = sandbox.picture();

    sandbox.back();
    assert_eq!((&*sandbox.sh("ls"), sandbox.read("b")), ("b\n", lines(&[])));
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&renamed);
}

#[test]
fn a_backup_that_the_person_makes_by_renaming_is_left_alone() {
    for backup in [
        "sed -i.bak 's/line 40/mine/' a",
        "mv a a.bak; turnback checkpoint; sed 's/line 40/mine/' a.bak > a",
    ] {
        let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
        sandbox.agent().run("Work", |agent| agent.edit("a", "line 01", "agent"));
        sandbox.sh(backup);

        sandbox.back();
        assert_eq!(
            ["a", "a.bak"].map(|it| sandbox.read(it)),
            [lines(&[(40, "mine")]), lines(&[(1, "agent")])]
        );
    }
}

#[test]
fn a_file_that_a_later_run_has_moved_is_named_with_what_to_do() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.run("Create", |it| it.write("new", "agent\n"));
    agent.run("Rename", |it| it.shell("mv new renamed"));

    let text = sandbox.turnback(&["revert", "run:1", "--yes"]).exits(3).stdout;
    assert_contains(&text, "moved it to renamed. Revert that call first");
    sandbox.go(&["revert", "run:2"]);
    sandbox.go(&["revert", "run:1"]);
    assert_eq!(sandbox.sh("ls"), "");
}

#[test]
fn a_folder_that_holds_unprotected_data_stays_whole_until_the_person_moves_it_back() {
    let files = [(".gitignore", "data/\n"), ("web/a", "old\n"), ("web/data/rows", "1\n")];
    let sandbox = Sandbox::with_files(&files);
    sandbox.switch_protection_off();
    let before = sandbox.picture();
    sandbox.agent().run("Move", |agent| {
        agent.shell("mv web client");
        agent.edit("client/a", "old", "new");
    });
    let moved = sandbox.picture();

    let text = sandbox.turnback(&[Sandbox::BACK, &["--yes"]].concat()).exits(3).stdout;
    assert_contains(&text, "Move the folder back yourself");
    sandbox.assert_looks_like(&moved);

    sandbox.sh("mv client web");
    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_cache_in_a_moved_folder_holds_nothing_up() {
    let files = [(".gitignore", "__pycache__/\n"), ("web/a", "a\n"), ("web/__pycache__/a.pyc", "")];
    let sandbox = Sandbox::with_files(&files);
    sandbox.agent().run("Move", |agent| agent.shell("mv web client"));

    sandbox.back();
    assert_eq!((&*sandbox.read("web/a"), sandbox.exists("client/a")), ("a\n", false));
}

#[test]
fn a_moved_folder_goes_back_without_its_dependencies_which_are_named() {
    let sandbox = Sandbox::with_files(&[("web/a", "a\n"), ("web/node_modules/x.js", "")]);
    sandbox.agent().run("Move", |agent| agent.shell("mv web client"));

    let text = sandbox.turnback(&[Sandbox::BACK, &["--yes"]].concat()).exits(3).stdout;
    assert_contains(&text, "Install or build it again");
    assert_eq!((&*sandbox.read("web/a"), sandbox.exists("client/a")), ("a\n", false));
    sandbox.sh("mv client/node_modules web");
    sandbox.back();
}

#[test]
fn a_lanes_move_of_a_folder_does_not_land_in_part() {
    let sandbox = after("true");
    sandbox.turnback(&["lane", "new", "tidy"]).exits(0);
    sandbox.sh("cd ../project-lanes/tidy; mv src lib");
    sandbox.replace("src/a", "line 40", "mine");
    let before = sandbox.picture();

    sandbox.go_partly(&["lane", "land", "tidy"]);
    assert_eq!(sandbox.read("src/deep/b"), lines(&[(1, "b")]));
    assert!(!sandbox.exists("lib/deep/b") && before.0.keys().all(|path| sandbox.exists(path)));
}

#[test]
fn a_new_symlink_with_a_deleted_ones_target_is_no_move() {
    let sandbox = Sandbox::with_files(&[("file", "text")]);
    sandbox.agent().run("Link", |agent| agent.shell("ln -s file link"));
    sandbox.sh("ln -s file mine; rm link");
    let before = sandbox.picture();

    sandbox.back();
    sandbox.assert_looks_like(&before);
}
