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
