//! Who wrote each line, and a file's versions.

use turnback_protocol::{
    ActionKind, Author, AuthorKind, Blame, BlameParams, ChangeKind, Content, ContentParams,
    ErrorCode, MadeLane, Page, Versions, VersionsParams, methods,
};

use crate::support::{Sandbox, assert_contains, lines};

/// A call's id, or the kind of any other author.
fn name(author: &Author) -> String {
    author.native_id.clone().unwrap_or(format!("{:?}", author.kind))
}

/// The lines that were not there from the start must be these, in order.
#[track_caller]
fn assert_authors(blame: &Blame, expected: &[(&str, &str)]) {
    let all = blame.lines.iter().map(|it| (&*it.text, name(&blame.authors[it.author as usize])));
    let found: Vec<_> = all.filter(|(_, name)| name != "Earlier").collect();
    assert_eq!(found.iter().map(|(text, name)| (*text, &**name)).collect::<Vec<_>>(), expected);
}

#[track_caller]
fn check(sandbox: &Sandbox, path: &str, expected: &[(&str, &str)]) {
    assert_authors(&sandbox.json(&["blame", path]), expected);
}

#[track_caller]
fn versions(sandbox: &Sandbox, path: &str) -> Vec<String> {
    let list: Versions = sandbox.json(&["versions", path]);
    list.versions.iter().map(|version| name(&version.author)).collect()
}

#[test]
fn a_line_has_its_call_prompt_and_session_or_the_person() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    let mut agent = sandbox.agent();
    let edit = agent.run("Add a greeting", |it| it.edit("a", "line 10", "hello\nworld"));
    sandbox.replace("a", "line 02\n", "mine\nmine too\n");
    let shell = agent.run("Shout", |it| it.shell("sed -i 's/world/WORLD/; /line 05/d' a"));
    sandbox.replace("a", "line 40", "since the last snapshot");

    let blame: Blame = sandbox.json(&["blame", "a"]);
    let (mine, late) = ("Person", "since the last snapshot");
    assert_authors(
        &blame,
        &[("mine", mine), ("mine too", mine), ("hello", &edit), ("WORLD", &shell), (late, mine)],
    );
    let author = blame.authors.iter().find(|author| name(author) == edit).unwrap();
    let timeline = sandbox.timeline();
    assert_eq!(author.prompt.as_deref(), Some("Add a greeting"));
    assert_eq!(author.session.as_ref(), Some(&timeline.session.as_ref().unwrap().id));
    assert_eq!(author.checkpoint.as_ref(), Some(&timeline.call(&edit).id));
    let printed = sandbox.turnback(&["blame", "a", "-L", "10"]).exits(0).stdout;
    assert_contains(&printed, &format!("{} 10  hello\n", timeline.call(&edit).id));
    assert_contains(&printed, "> Add a greeting");
    assert_eq!(versions(&sandbox, "a"), [mine, &shell, mine, &edit, "Earlier"]);

    let author = blame.authors.iter().find(|author| name(author) == shell).unwrap();
    let revert = author.actions.iter().find(|it| it.action.kind == ActionKind::Revert).unwrap();
    sandbox.go(&["revert", revert.checkpoint.as_ref().unwrap()]);
    assert_contains(&sandbox.read("a"), "hello\nworld\n");
}

#[test]
fn unsaved_text_and_single_lines() {
    let sandbox = Sandbox::with_files(&[("a", "one\r\ntwo\r\n")]);
    let call = sandbox.agent().run("Edit", |it| it.edit("a", "two", "2"));
    let mut editor = sandbox.editor();
    let mut blame = |path: &str, line| {
        let (folder, text) = (sandbox.folder(), Some("typed\none\n2\n".into()));
        editor.request::<methods::Blame>(BlameParams { folder, path: path.into(), text, line })
    };

    assert_authors(&blame("a", None), &[("typed", "Person"), ("2", &call)]);
    let one = blame(sandbox.path("a").to_str().unwrap(), Some(3));
    assert_eq!((one.lines.len(), one.lines[0].number, one.authors.len()), (1, 3, 1));
    assert_authors(&one, &[("2", &call)]);
    assert_eq!(blame("a", Some(4)).lines, []);
    assert_authors(&blame("not-saved-yet", Some(1)), &[("typed", "Person")]);

    sandbox.write("a", "\u{feff}one\n2");
    check(&sandbox, "a", &[("2", &call)]);
}

#[test]
fn lines_that_a_rollback_or_redo_brings_back_keep_their_first_author() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    let mut agent = sandbox.agent();
    let first = agent.run("One", |it| it.edit("a", "line 10", "first"));
    let second = agent.run("Two", |it| it.shell("sed -i 's/first/second/; /line 20/d' a"));
    sandbox.replace("a", "line 30", "mine");

    sandbox.go(&["rollback", "run:1"]);
    check(&sandbox, "a", &[("first", &first), ("mine", "Person")]);
    sandbox.replace("a", "line 35", "later");
    sandbox.go(&["redo"]);
    check(&sandbox, "a", &[("second", &second), ("mine", "Person"), ("later", "Person")]);
    sandbox.go(&["rollback", "run:1", "--exact"]);
    check(&sandbox, "a", &[("first", &first)]);

    agent.run("Three", |it| it.shell("rm a"));
    assert_eq!(sandbox.refused(&["blame", "a"]).code, ErrorCode::NotFound);
    let deleted: Versions = sandbox.json(&["versions", "a"]);
    assert_eq!(deleted.versions[0].change.kind, ChangeKind::Deleted);
    sandbox.go(&["revert", "run:3"]);
    check(&sandbox, "a", &[("first", &first)]);
}

#[test]
fn renames_are_followed() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    let [edit, moved, copied] = sandbox.agent().run("Move", |it| {
        let edit = it.edit("a", "line 10", "edited");
        [edit, it.shell("mv a b; echo moved >> b"), it.shell("sed s/line.20/copied/ b > c; rm b")]
    });

    check(&sandbox, "c", &[("edited", &edit), ("copied", &copied), ("moved", &moved)]);
    assert_eq!(versions(&sandbox, "b"), [&copied, &moved, &edit, "Earlier"]);
}

#[test]
fn git_owns_lines_only_in_a_version_that_was_never_seen() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.commit();
    sandbox.sh("git switch -qc other; echo theirs >> a; git commit -qam other; git switch -q main");
    let call = sandbox.agent().run("Edit", |it| it.edit("a", "line 10", "edited"));
    sandbox.commit();
    // Or the commit's snapshot might fall inside the switch, before git has logged that.
    sandbox.status();

    sandbox.sh("git switch -q other");
    check(&sandbox, "a", &[("line 10", "Git"), ("theirs", "Git")]);
    sandbox.sh("git switch -q main");
    check(&sandbox, "a", &[("edited", &call)]);
}

#[test]
fn lines_are_followed_through_forks_worktrees_and_landings() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    let before = agent.run("One", |it| it.edit("a", "line 10", "before"));
    sandbox.sh("git commit -qam one; git worktree add -q ../by-git");
    let lane = sandbox.json::<MadeLane>(&["lane", "new", "fork"]).lane;
    let after = agent.run("Two", |it| it.edit("a", "line 20", "after"));
    let forked = sandbox.agent_in(&lane.root).run("Three", |it| it.edit("a", "line 30", "forked"));
    let other = sandbox.agent_in("../by-git").run("Four", |it| it.edit("a", "line 40", "other"));

    let in_fork = format!("{}/a", lane.root);
    check(&sandbox, &in_fork, &[("before", &before), ("forked", &forked)]);
    assert_eq!(versions(&sandbox, &in_fork), [&forked, &before, "Earlier"]);
    check(&sandbox, "../by-git/a", &[("before", &before), ("other", &other)]);
    sandbox.go(&["lane", "land", "fork"]);
    check(&sandbox, "a", &[("before", &before), ("after", &after), ("forked", &forked)]);
}

#[test]
fn a_transcripts_edits_count_before_recording_and_while_hooks_were_off() {
    let filler: String = (0..600).map(|number| format!("filler line number {number}\n")).collect();
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("long", &(lines(&[]) + &filler))]);
    let [short, long, new] = sandbox.agent_without_hooks().run("Old", |it| {
        [
            it.edit("a", "line 10", "old"),
            it.edit("long", "line 10", "old"),
            it.write("new", "made\n"),
        ]
    });
    sandbox.replace("long", "line 01", "nobody saw\nthis");
    check(&sandbox, "a", &[("old", &short)]);
    check(&sandbox, "long", &[("old", &long)]);
    check(&sandbox, "new", &[("made", &new)]);

    let live = sandbox.agent().run("Live", |it| it.edit("a", "line 20", "live"));
    sandbox.let_age("a");
    let unseen = sandbox.agent_without_hooks().run("Off", |it| it.edit("a", "line 30", "unseen"));
    sandbox.let_age("a");
    sandbox.replace("a", "line 40", "mine");
    let expected = [("old", &*short), ("live", &live), ("unseen", &unseen), ("mine", "Person")];
    check(&sandbox, "a", &expected);
}

#[test]
fn no_author_is_guessed_across_a_version_that_is_missing() {
    let sandbox = Sandbox::with_files(&[("a", "start\n"), (".gitignore", "out/\n")]);
    sandbox.write("out/built", "built\n");
    sandbox.write(sandbox.outside("turnback/config.toml"), "[capture]\nmax-file-bytes = 100\n");
    let [first, _, _, last] = sandbox.agent().run("Grow and shrink", |it| {
        [
            "echo first >> a",
            "echo hidden >> a; seq 100 >> a",
            "sed -i '/^[0-9]/d' a",
            "echo last >> a",
        ]
        .map(|command| it.shell(command))
    });

    check(&sandbox, "a", &[("first", &first), ("hidden", "Uncertain"), ("last", &last)]);
    let ignored: Blame = sandbox.json(&["blame", "out/built"]);
    assert_eq!(ignored.authors[0].kind, AuthorKind::Uncertain);
    assert_eq!(ignored.authors[0].description, "ignored");
}

#[test]
fn what_has_no_lines_is_refused_and_still_has_versions() {
    let sandbox = Sandbox::with_files(&[("folder/a", "text\n")]);
    check(&sandbox, "folder/a", &[]);
    let call =
        sandbox.agent().run("Make", |it| it.shell(r"printf 'a\0b' > binary; ln -s folder/a link"));
    sandbox.sh("mkfifo pipe; truncate -s 9M huge");

    for (path, code) in [
        ("binary", ErrorCode::BadInput),
        ("folder", ErrorCode::BadInput),
        ("pipe", ErrorCode::BadInput),
        ("huge", ErrorCode::OverLimit),
        ("missing", ErrorCode::NotFound),
    ] {
        assert_eq!(sandbox.refused(&["blame", path]).code, code, "{path}");
    }
    assert_eq!(sandbox.refused(&["blame", "link", "-L", "2"]).code, ErrorCode::BadInput);
    assert_eq!(sandbox.refused(&["versions", "missing"]).code, ErrorCode::NotFound);
    assert_eq!(sandbox.json::<Blame>(&["blame", "link"]).path, "folder/a");
    assert_eq!([versions(&sandbox, "binary"), versions(&sandbox, "link")], [[&*call], [&call]]);
}

#[test]
fn versions_come_in_pages_and_each_can_be_read() {
    let sandbox = Sandbox::with_files(&[("a", "0\n")]);
    sandbox.agent().run("Count", |it| ["1\n", "2\n", "3\n"].map(|text| it.write("a", text)));
    let mut editor = sandbox.editor();

    let page = Page { offset: 2, limit: Some(5) };
    let params = VersionsParams { folder: sandbox.folder(), path: "a".into(), page };
    let Versions { versions, total } = editor.request::<methods::Versions>(params);
    let texts = versions.into_iter().map(|version| {
        let content = version.change.after.unwrap().content.unwrap();
        let Content { text, .. } =
            editor.request::<methods::Content>(ContentParams { folder: sandbox.folder(), content });
        text
    });
    assert_eq!((texts.collect::<String>(), total), ("1\n0\n".into(), 4));
}

#[test]
fn a_stash_gives_the_agents_line_back_to_its_call() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    sandbox.commit();
    let call = sandbox.agent().run("Add", |agent| agent.write("a", "old\nagent\n"));
    for step in ["echo mine >> a; git stash -q", "git stash pop -q"] {
        sandbox.sh(step);
        sandbox.turnback(&["checkpoint"]).exits(0);
    }
    let blame: turnback_protocol::Blame = sandbox.json(&["blame", "a"]);
    assert_eq!(blame.authors[blame.lines[1].author as usize].native_id, Some(call));
}
