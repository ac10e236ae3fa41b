//! Seeing and settling lines that conflict.

use turnback_protocol::Verdict;

use super::{ALL, answer, pending, three_hunks};
use crate::support::{Sandbox, assert_contains, lines, planned};

/// Is given the sides as git gives them, and keeps both lines.
const TOOL: &str = r#"#!/bin/sh
grep -qx two "$1" && grep -qx mine "$2" && sed 's/^line 20$/line 20, and mine/' "$3" > "$4"
"#;

/// The person has rewritten the second hunk, and a line that the agent never touched.
fn conflicting() -> Sandbox {
    let (sandbox, _) = three_hunks();
    sandbox.replace("a", "two", "mine");
    sandbox.replace("a", "line 12", "elsewhere");
    sandbox
}

fn with_line_20(text: &str) -> String {
    lines(&[(12, "elsewhere"), (20, text)])
}

fn use_tool(sandbox: &Sandbox, script: &str) {
    sandbox.add_program("settle", script);
    sandbox.sh(r#"git config merge.tool own; git config mergetool.own.trustExitCode true
        git config mergetool.own.cmd 'settle "$BASE" "$LOCAL" "$REMOTE" "$MERGED"'"#);
}

#[test]
fn a_conflict_shows_its_line_and_both_texts() {
    let shown = conflicting().turnback(&["rollback", "--dry-run"]).exits(3).stdout;

    for part in ["ine 20", "mine", "--overwrite", "--markers", "--mergetool"] {
        assert_contains(&shown, part);
    }
}

#[test]
fn overwriting_takes_only_the_conflicting_lines_and_no_later_run() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Later", |it| (it.edit("a", "two", "2"), it.edit("a", "line 28", "later")));
    sandbox.replace("a", "line 12", "elsewhere");

    sandbox.go(&["revert", "run:1", "--overwrite"]);

    assert_eq!(sandbox.read("a"), lines(&[(12, "elsewhere"), (28, "later")]));
    sandbox.go(&["revert", "run:2"]);
    assert_eq!(sandbox.read("a"), lines(&[(12, "elsewhere")]));
}

#[test]
fn markers_are_no_success_and_can_be_redone() {
    let sandbox = conflicting();
    let before = sandbox.read("a");

    sandbox.go_partly(&["rollback", "--markers"]);

    assert_eq!(
        sandbox.read("a"),
        with_line_20("<<<<<<< now\nmine\n=======\nline 20\n>>>>>>> turnback")
    );
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("a"), before);
}

#[test]
fn a_mergetool_that_fails_writes_nothing_of_the_file() {
    let sandbox = conflicting();
    let before = sandbox.read("a");
    use_tool(&sandbox, "#!/bin/sh\necho half > \"$4\"; exit 1\n");

    sandbox.go_partly(&["rollback", "--mergetool"]);

    assert_eq!(sandbox.read("a"), before);
}

#[test]
fn in_a_terminal_one_is_kept_one_undone_and_one_edited_then_merged_and_redone() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("b", "rate 20\n")]);
    sandbox.commit();
    use_tool(&sandbox, TOOL);
    sandbox
        .agent()
        .run("Count", |it| (it.write("a", &lines(&ALL[..2])), it.shell("sed -i s/20/25/ b")));

    let mut terminal = sandbox.in_terminal(&[], &["review"]);
    for (question, key) in [("(1/3)", "k\n"), ("(2/3)", "s\n"), ("(3/3)", "u\n")] {
        terminal.wait_for(question);
        terminal.type_keys(key);
    }
    terminal.exits(0);
    assert_eq!((pending(&sandbox), sandbox.read("b")), (vec!["a:20".into()], "rate 20\n".into()));
    sandbox.replace("a", "two", "mine");
    let edited = sandbox.read("a");

    let mut terminal = sandbox.in_terminal(&[], &["rollback", "--mergetool"]);
    terminal.wait_for("Go ahead?");
    terminal.type_keys("d\n");
    terminal.wait_for("+line 20, and mine");
    assert_eq!(sandbox.read("a"), edited);
    terminal.type_keys("y\n");
    terminal.exits(0);
    assert_eq!(sandbox.read("a"), lines(&[(20, "line 20, and mine")]));

    answer(&sandbox, "redo", "y");
    assert_eq!(sandbox.read("a"), edited);
}

#[test]
fn landing_a_lane_is_settled_the_same_way() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[(20, "two")]))]);
    sandbox.commit();
    use_tool(&sandbox, TOOL);
    let lane = sandbox.json::<turnback_protocol::MadeLane>(&["lane", "new", "try"]).lane.root;
    sandbox.agent_in(&lane).run("Try", |it| it.write("a", &lines(&[ALL[0]])));
    sandbox.replace("a", "two", "mine");

    sandbox.go(&["lane", "land", "try", "--mergetool"]);

    assert_eq!(sandbox.read("a"), lines(&[ALL[0], (20, "line 20, and mine")]));
}

#[test]
fn a_bug_is_reverted_after_a_formatter_and_flagged() {
    let sandbox = Sandbox::with_files(&[("a", "if (age>=18) {admit(name)}\n")]);
    let mut agent = sandbox.agent();
    agent.run("Bug", |it| it.edit("a", "18", "81"));
    agent.run("Format", |it| it.write("a", "if (age >= 81) {\n  admit(name);\n}\n"));

    let plan = sandbox.go(&["revert", "run:1"]).plan;

    assert_eq!(sandbox.read("a"), "if (age >= 18) {\n  admit(name);\n}\n");
    assert_eq!(planned(&plan, "a").verdict, Verdict::Merge);
    assert_contains(planned(&plan, "a").reason.as_ref().unwrap(), "word by word");
}

#[test]
fn an_edit_that_is_no_longer_on_disk_is_not_shown_as_the_present() {
    let (sandbox, mut agent) = three_hunks();
    sandbox.replace("a", "two", "mine");
    agent.run("Again", |it| it.edit("a", "mine", "again"));

    let shown = sandbox.turnback(&["rollback", "run:1", "--before", "--dry-run"]).exits(3).stdout;

    assert_contains(&shown, "has since written over that edit");
    assert_contains(&shown, "edited to  mine");
}
