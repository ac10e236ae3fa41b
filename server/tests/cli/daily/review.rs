//! What is left to review, and keeping and undoing it.

use turnback_protocol::{Form, GoBack, KeepParams, Review, ReviewParams, methods};

use super::{ALL, answer, pending, places, three_hunks};
use crate::support::{Sandbox, assert_contains, lines};

fn undoing(sandbox: &Sandbox, hunk: &str) -> GoBack {
    let (folder, hunks) = (sandbox.folder(), vec![hunk.into()]);
    GoBack { folder, form: Form::Hunks, hunks, ..GoBack::default() }
}

#[test]
fn hunks_are_kept_undone_and_skipped_and_a_restart_remembers() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Raise the rate", |it| it.shell("sed -i s/20/25/ b"));
    sandbox.replace("a", "line 12", "mine");
    assert_eq!(pending(&sandbox), ["a:5", "a:20", "a:35", "b:1"]);

    let said = answer(&sandbox, "review", "k u s u");

    assert_contains(&said, "“Raise the rate”");
    assert_contains(&said, "1 kept, 2 undone, 1 left to review");
    assert_eq!(sandbox.read("a"), lines(&[ALL[0], (12, "mine"), ALL[2]]));
    assert_eq!(sandbox.read("b"), "rate 20\n");
    sandbox.stop_daemon();
    assert_eq!(pending(&sandbox), ["a:35"]);

    sandbox.go(&["redo"]);
    sandbox.go(&["redo"]);
    assert_eq!(pending(&sandbox), ["a:20", "a:35", "b:1"]);
}

#[test]
fn a_kept_hunk_can_still_be_rolled_back() {
    let (sandbox, _) = three_hunks();
    answer(&sandbox, "review --keep-all", "");
    assert_eq!(pending(&sandbox), [""; 0]);

    sandbox.go(&["rollback"]);

    assert_eq!(sandbox.read("a"), lines(&[]));
}

#[test]
fn a_commit_accepts_what_it_holds_and_no_more() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Raise the rate", |it| it.shell("sed -i s/20/25/ b"));

    sandbox.sh("printf 'y\\nn\\ny\\nn\\n' | git add -p; git commit -qm Some");

    assert_eq!(pending(&sandbox), ["a:20", "b:1"]);
    sandbox.commit();
    assert_eq!(pending(&sandbox), [""; 0]);
    agent.run("Once more", |it| it.edit("a", "two", "2"));
    answer(&sandbox, "review", "u");
    assert_eq!(sandbox.read("a"), lines(ALL));
}

#[test]
fn hunks_follow_unsaved_text_whatever_the_files_line_endings() {
    let saved = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let sandbox = Sandbox::with_files(&[("a", &saved(lines(&[])))]);
    sandbox.agent().run("Count", |it| it.write("a", &saved(lines(ALL))));
    let text = lines(&[(2, "new\nnewer\nnewest"), ALL[0], (35, "three, edited")]);
    let (folder, path) = (sandbox.folder(), Some("a".into()));

    let params = ReviewParams { folder, path, text: Some(text), patch: false };
    let review = sandbox.editor().request::<methods::Review>(params);

    assert_eq!(places(&review), ["a:7", "a:37"]);
    assert_eq!(Vec::from_iter(review.files[0].hunks.iter().map(|it| it.edited)), [false, true]);
}

#[test]
fn the_persons_edit_in_a_hunk_goes_only_with_consent() {
    let (sandbox, _) = three_hunks();
    sandbox.replace("a", "one", "one, and mine");
    let edited = sandbox.read("a");

    assert_contains(&answer(&sandbox, "review", "u n q"), "those edits would go with it");
    assert_eq!(sandbox.read("a"), edited);

    answer(&sandbox, "review", "u y q");
    assert_eq!(sandbox.read("a"), lines(&ALL[1..]));
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("a"), edited);
}

#[test]
fn a_hunk_that_has_changed_since_it_was_shown_is_neither_kept_nor_undone() {
    let (sandbox, mut agent) = three_hunks();
    let hunks = sandbox.json::<Review>(&["review"]).files.remove(0).hunks;
    agent.run("Again", |it| it.edit("a", "one", "first"));
    let (mut editor, folder) = (sandbox.editor(), sandbox.folder());

    editor.refused::<methods::Preview>(undoing(&sandbox, &hunks[0].id));
    let stale = KeepParams { folder, hunks: vec![hunks[0].id.clone()], ..KeepParams::default() };
    editor.refused::<methods::Keep>(stale);

    assert_eq!(pending(&sandbox), ["a:5", "a:20", "a:35"]);
    assert!(editor.request::<methods::Preview>(undoing(&sandbox, &hunks[1].id)).effective);
}

#[test]
fn a_binary_file_gets_an_answer_and_no_write() {
    let sandbox = Sandbox::with_files(&[("logo", "\0old")]);
    sandbox.agent().run("Draw", |it| it.shell("printf '\\0new' > logo"));

    assert_contains(&answer(&sandbox, "review", "u"), "not text");
    assert_contains(&answer(&sandbox, "rollback -p", "y"), "not text");

    assert_eq!(sandbox.read("logo"), "\0new");
    let advice = answer(&sandbox, "review", "u").split('`').nth(1).unwrap().to_owned();
    sandbox.sh(&format!("{advice} --yes"));
    assert_eq!((sandbox.read("logo"), pending(&sandbox)), ("\0old".into(), vec![]));
}

#[test]
fn a_new_and_a_deleted_file_are_one_hunk_each() {
    let (sandbox, mut agent) = three_hunks();
    answer(&sandbox, "review --keep-all", "");
    let before = sandbox.picture();
    agent.run("Replace", |it| it.shell("rm b; echo new > c"));

    answer(&sandbox, "review", "u u");

    sandbox.assert_looks_like(&before);
}

#[test]
fn a_run_is_kept_or_undone_by_itself() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("More", |it| (it.edit("a", "line 12", "four"), it.edit("b", "20", "25")));
    agent.run("Still more", |it| it.edit("a", "line 28", "five"));
    let mut editor = sandbox.editor();
    let mut begin = |flow: &str, run: &str| {
        let params =
            serde_json::json!({"folder": sandbox.folder(), "flow": flow, "checkpoint": run});
        editor.call("turnback/dialog", params)["result"].take()
    };

    begin("keepHunks", "run:1");
    assert_eq!(pending(&sandbox), ["a:12", "a:28", "b:1"]);
    let next = begin("undoHunks", "run:2")["question"]["buttons"][0]["next"].take();
    editor.call("turnback/dialog", serde_json::json!({"folder": sandbox.folder(), "next": next}));

    assert_eq!(pending(&sandbox), ["a:28"]);
    assert_eq!(sandbox.read("a"), lines(&[ALL, &[(28, "five")]].concat()));
}

#[test]
fn the_persons_line_that_an_agent_has_written_over_is_shown_and_comes_back() {
    for replacement in ["again", "line 05"] {
        let (sandbox, mut agent) = three_hunks();
        sandbox.replace("a", "one", "mine");
        let mine = sandbox.read("a");
        sandbox.set_clock(60);
        agent.run("Again", |it| it.edit("a", "mine", replacement));

        assert_contains(&answer(&sandbox, "review", "u q"), "-mine\n");

        assert_eq!(sandbox.read("a"), mine);
    }
}
