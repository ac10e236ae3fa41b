//! The words and rules that every editor takes from the server.

use serde_json::{from_value, json};
use turnback_protocol::{AmendParams, ApplyParams, FileChoice, GoBack, methods};

use crate::support::{Sandbox, assert_contains, planned};

#[test]
fn each_choice_about_a_file_can_be_taken_back() {
    let sandbox = Sandbox::with_files(&[("a", "one\n")]);
    let mut editor = sandbox.editor();
    sandbox.agent().run("Edit", |agent| (agent.edit("a", "one", "two"), agent.write("b", "b\n")));
    sandbox.write("a", "mine\n");
    let first: GoBack = from_value(json!({
        "folder": sandbox.folder(), "form": "rollback", "checkpoint": "run:1", "before": true,
    }))
    .unwrap();

    let mut request = first.clone();
    for (path, choice, ticks) in [
        ("b", FileChoice::Untick, [None, Some(false)]),
        ("a", FileChoice::Overwrite, [Some(true), Some(false)]),
        ("b", FileChoice::Tick, [Some(true), Some(true)]),
        ("a", FileChoice::Untick, [Some(false), Some(true)]),
        ("a", FileChoice::Tick, [Some(true), Some(true)]),
    ] {
        request =
            editor.request::<methods::Amend>(AmendParams { request, path: path.into(), choice });
        let files = editor.request::<methods::Preview>(request.clone()).files;
        assert_eq!(files.iter().map(|file| file.ticked).collect::<Vec<_>>(), ticks);
    }
    assert_eq!(request, GoBack { overwrite: vec!["a".into()], ..first.clone() });

    let request = first;
    let preview = editor.request::<methods::Preview>(request.clone());
    let [a, b] = &preview.files[..] else { panic!("{preview:?}") };
    assert_eq!([&preview.verb, &a.group, &b.group], ["Roll Back", "Conflicts", "Changes"]);
    assert_eq!(b.effect.as_deref(), Some("is deleted"));
    let outcome = editor.request::<methods::Apply>(ApplyParams { request, preview: preview.id });
    assert_contains(&outcome.notice, ". Not restored: a");
    assert!(outcome.redoable);
}

#[test]
fn a_transcript_indents_what_the_agent_said_and_nests_subagents() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    sandbox.agent().run("Do it\n── Reply", |agent| {
        agent.subagent("Help", |helper| helper.write("a", "one\n"));
    });
    let mut transcript = |checkpoint: Option<&str>| {
        let session = sandbox.timeline().session.unwrap().id;
        let params =
            json!({"folder": sandbox.folder(), "session": session, "checkpoint": checkpoint});
        editor.request::<methods::Transcript>(from_value(params).unwrap()).text
    };

    let run = transcript(Some("run:1"));
    assert!(run.starts_with("━━ Run 1"), "{run}");
    assert_contains(&run, "\n    Do it\n    ── Reply\n");
    assert_contains(&run, "\n    Files:\n        created a +1\n");
    assert!(transcript(None).ends_with(&run));
}

/// Makes each choice in turn. After each, gives the paths that would be written.
fn written_after(sandbox: &Sandbox, choices: &[(&str, FileChoice)]) -> Vec<String> {
    let mut editor = sandbox.editor();
    let mut request: GoBack = from_value(json!({
        "folder": sandbox.folder(), "form": "rollback", "checkpoint": "run:1", "before": true,
    }))
    .unwrap();
    let mut choose = |&(path, choice): &(&str, FileChoice)| {
        let params = AmendParams { request: request.clone(), path: path.into(), choice };
        request = editor.request::<methods::Amend>(params);
        let mut files = editor.request::<methods::Preview>(request.clone()).files;
        files.retain(|file| file.verdict.writes());
        files.into_iter().map(|file| file.change.path).collect::<Vec<_>>().join(" ")
    };
    choices.iter().map(&mut choose).collect()
}

#[test]
fn a_tick_in_an_unticked_folder_leaves_the_other_files_alone() {
    use FileChoice::{Tick, Untick};
    let sandbox =
        Sandbox::with_files(&[("d/a", "a"), ("d/b", "b"), ("d/e/f", "f"), ("d/e/g", "g")]);
    sandbox.agent().run("Remove", |agent| agent.shell("rm -r d"));
    let choices = [("d", Untick), ("d/e/f", Tick), ("d/a", Tick), ("d/e/f", Untick), ("d/b", Tick)];
    assert_eq!(
        written_after(&sandbox, &choices),
        ["", "d d/e d/e/f", "d d/a d/e d/e/f", "d d/a d/e", "d d/a d/b d/e"]
    );

    let sandbox = Sandbox::new();
    sandbox.agent().run("Make", |agent| agent.shell("mkdir d; echo a > d/a; echo b > d/b"));
    let choices = [("d", Untick), ("d", Tick), ("d", Untick), ("d/a", Tick), ("d/b", Tick)];
    assert_eq!(written_after(&sandbox, &choices), ["", "d d/a d/b", "", "d/a", "d d/a d/b"]);
}

#[test]
fn a_move_out_of_an_unticked_folder_can_be_ticked_alone() {
    use FileChoice::{Tick, Untick};
    let sandbox = Sandbox::with_files(&[("d/a", "a"), ("d/b", "b"), ("d/c", "c")]);
    sandbox.agent().run("Move", |agent| agent.shell("mv d/a x; mv d/b y; rm -r d"));
    let plan = sandbox.preview(Sandbox::BACK);
    let row = planned(&plan, "x").part_of.as_deref().unwrap_or("x");
    let choices = [(row, Untick), (row, Tick), ("d", Untick), (row, Tick)];
    assert_eq!(
        written_after(&sandbox, &choices),
        ["d d/b d/c y", "d d/a d/b d/c x y", "", "d d/a x"]
    );
}
