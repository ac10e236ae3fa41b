//! Going back with no snapshots, from a transcript alone.

use std::fs;

use turnback_protocol::{ImportResult, Sessions, Verdict};

use crate::support::{Agent, Sandbox, lines, planned, verdict};

/// Plays one run that no hook sees, and imports it.
fn import<T>(sandbox: &Sandbox, steps: impl FnOnce(&mut Agent) -> T) -> T {
    let result = sandbox.agent_without_hooks().run("Edit", steps);
    assert_eq!(sandbox.json::<ImportResult>(&["import"]).sessions.len(), 1);
    result
}

/// The run is rolled back and redone exactly.
#[track_caller]
fn check<T>(files: &[(&str, &str)], steps: impl FnOnce(&mut Agent) -> T) {
    let sandbox = Sandbox::with_files(files);
    let before = sandbox.picture();
    import(&sandbox, steps);
    let after = sandbox.picture();

    sandbox.back();
    sandbox.assert_looks_like(&before);
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&after);
}

/// Too long for the transcript to keep its old text.
fn long(start: &str) -> String {
    let filler: String = (0..600).map(|number| format!("filler line number {number}\n")).collect();
    format!("{start}{filler}")
}

#[test]
fn an_old_transcript_is_read_again_once_it_changes_or_its_session_is_gone() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent_without_hooks();
    let import = || {
        let imported: ImportResult = sandbox.json(&["import"]);
        (imported.sessions.len(), imported.records > 0)
    };
    for prompt in ["First", "Second"] {
        agent.run(prompt, |agent| agent.say("Working."));
        sandbox.sh("touch -d 2020-01-01 ~/.claude/projects/*/*.jsonl");
        assert_eq!([import(), import()], [(1, true), (1, false)]);
    }

    let session = sandbox.json::<Sessions>(&["sessions"]).sessions.remove(0).id;
    sandbox.turnback(&["forget", "--session", &session, "--yes"]).exits(0);

    assert_eq!(import(), (0, false));
}

#[test]
fn only_the_edited_one_of_two_equal_texts_is_reversed() {
    let text = lines(&[(5, "same"), (30, "different")]);
    check(&[("short", &text), ("long", &long(&text))], |agent| {
        agent.edit("short", "different", "same");
        agent.edit("long", "different", "same");
    });
}

#[test]
fn a_deletion_a_replace_all_and_a_creation_are_reversed_exactly() {
    let mixed = "foo bar foo\nbar\nfoo\n";
    check(&[("cut", &lines(&[])), ("short", mixed), ("long", &long(mixed))], |agent| {
        agent.edit("cut", "line 20\n", "");
        agent.replace_all("short", "foo", "bar");
        agent.replace_all("long", "foo", "bar");
        agent.write("created", "new\n");
    });
}

#[test]
fn crlf_tabs_and_long_files_are_reversed_exactly() {
    let (crlf, tabs) = ("one\r\nold\r\nthree\r\n", "{\n\tone\n\t\told\n\tthree\n}\n");
    let (long_tabs, long_crlf) = (long(tabs), long("old\n").replace('\n', "\r\n"));
    let files =
        [("crlf", crlf), ("tabs", tabs), ("long-tabs", &long_tabs), ("long-crlf", &long_crlf)];
    check(&files, |agent| files.map(|(path, _)| agent.edit(path, "old", "new\n\tadded")));
}

#[test]
fn the_persons_later_edit_is_merged() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    import(&sandbox, |agent| agent.edit("a", "line 30", "agent"));
    sandbox.replace("a", "line 01", "person\nadded a line");

    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(1, "person\nadded a line")]));
}

#[test]
fn a_file_that_has_diverged_is_named_and_the_others_go_back() {
    let sandbox = Sandbox::with_files(&[("a", &long("old\n")), ("b", "old\n")]);
    import(&sandbox, |agent| ["a", "b"].map(|path| agent.edit(path, "old", "new")));
    sandbox.write("a", "rewritten\n");

    assert!(planned(&sandbox.go_partly(Sandbox::BACK).plan, "a").reason.is_some());
    assert_eq!((&*sandbox.read("a"), &*sandbox.read("b")), ("rewritten\n", "old\n"));
}

#[test]
fn an_overwritten_file_whose_old_content_is_unknown_is_never_deleted() {
    let sandbox = Sandbox::with_files(&[("a", "the person's\n")]);
    import(&sandbox, |agent| agent.subagent("Rewrite", |it| it.write("a", "overwritten\n")));

    let plan = sandbox.go_partly(&["rollback", "run:1", "--before", "--overwrite"]).plan;
    assert_eq!(verdict(&plan, "a"), Verdict::Unrestorable);
    assert_eq!(sandbox.read("a"), "overwritten\n");
}

#[test]
fn a_shell_call_is_named_as_not_reversible() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let call = import(&sandbox, |agent| {
        agent.edit("a", "old", "new");
        agent.shell("echo made > b")
    });

    let gaps = sandbox.go_partly(Sandbox::BACK).plan.gaps;
    assert_eq!(gaps.iter().map(|gap| gap.native_id.as_ref()).collect::<Vec<_>>(), [Some(&call)]);
    assert_eq!((&*sandbox.read("a"), &*sandbox.read("b")), ("old\n", "made\n"));
}

#[test]
fn a_transcripts_path_outside_the_lane_is_not_written_unasked() {
    let sandbox = Sandbox::new();
    import(&sandbox, |agent| agent.write("../home/outside", "new\n"));

    let plan = sandbox.go(&["rollback", "run:1", "--before", "--overwrite"]).plan;
    assert_eq!(plan.files.iter().map(|file| file.verdict).collect::<Vec<_>>(), [Verdict::Keep]);
    assert_eq!(sandbox.read("../home/outside"), "new\n");
}

#[test]
fn importing_again_adds_nothing_and_the_transcript_is_no_longer_needed() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let transcript = import(&sandbox, |agent| {
        agent.edit("a", "old", "new");
        agent.0.transcript().to_owned()
    });
    assert_eq!(sandbox.json::<ImportResult>(&["import"]).records, 0);
    assert_eq!(sandbox.json::<Sessions>(&["sessions"]).total, 1);

    fs::remove_file(transcript).unwrap();
    sandbox.stop_daemon();
    sandbox.back();
    assert_eq!(sandbox.read("a"), "old\n");
}

#[test]
fn a_named_transcript_is_mapped_to_this_folder() {
    let elsewhere = Sandbox::with_files(&[("a", "old\n")]);
    let mut agent = elsewhere.agent_without_hooks();
    agent.run("Edit", |agent| agent.edit("a", "old", "new"));
    let sandbox = Sandbox::with_files(&[("a", "new\n")]);
    fs::copy(agent.0.transcript(), sandbox.outside("copy.jsonl")).unwrap();

    sandbox.turnback(&["import", "../copy.jsonl"]).exits(0);
    sandbox.back();
    assert_eq!((&*sandbox.read("a"), &*elsewhere.read("a")), ("old\n", "new\n"));
}
