//! `forget`: what it removes is nowhere in the store's files, and all else still works.

use turnback_protocol::{Continuation, ErrorCode, Forgetting, History, Sessions, Verdict};

use crate::support::{Sandbox, assert_contains, lines, messages, planned, verdict};

/// The index shares the start of a word with its neighbour, so the tests look for its end.
const KEY: &str = "zq81xw47kv93jm25";
const PASSWORD: &str = "open sesame now";

fn found(sandbox: &Sandbox, text: &str) -> u32 {
    sandbox.json::<History>(&["search", text]).total
}

fn assert_gone(sandbox: &Sandbox, texts: &[&str]) {
    for text in texts {
        assert_eq!(found(sandbox, text), 0, "{text}");
        assert!(!sandbox.store_holds(&text[2..]), "{text}");
    }
    sandbox.assert_verifies();
}

#[test]
fn a_leaked_secret_goes_from_versions_conversations_the_index_and_free_pages() {
    let sandbox = Sandbox::with_files(&[(".gitignore", ".env\n"), ("app", "old\n")]);
    sandbox.write(".env", "DEBUG=1\n");
    let mut agent = sandbox.agent();
    agent.run(&format!("{} use the key {KEY}", "Please ".repeat(14)), |agent| {
        agent.write(".env", &format!("API_KEY={KEY}\nPASSWORD=\"{PASSWORD}\"\n"));
        agent.read(".env");
        agent.shell("cat .e*");
        agent.shell(&format!("export API_KEY={KEY}; pytest -k {KEY} || true"));
        agent.say(&format!("I have set {KEY}."));
        agent.write("app", "new\n");
    });
    sandbox.write(".env", "DEBUG=0\n");
    assert!(found(&sandbox, KEY) >= 5 && sandbox.store_holds(PASSWORD));

    let refused = sandbox.turnback(&["forget", ".env"]).exits(1);
    assert_contains(&refused.stderr, "3 stored versions of .env");
    sandbox.turnback(&["forget", ".env", "--dry-run"]).exits(0);
    assert!(sandbox.store_holds(KEY));

    sandbox.turnback_with_input(&["forget", ".env"], b"y\n").exits(0);
    assert_gone(&sandbox, &[KEY, &KEY[..8], PASSWORD]);
    assert_eq!(sandbox.read(".env"), "DEBUG=0\n");
    let write = sandbox.history(&["--type", "edit", "--file", ".env"]).events.remove(0);
    assert_contains(&write.description, "removed by `turnback forget`");

    let continued: Continuation = sandbox.json(&["continue", "run:1"]);
    let history = format!("{:?}", messages(&sandbox.launch(&continued.launch)));
    assert_contains(&history, "I have set [removed by turnback forget].");
    let plan =
        sandbox.go_partly(&["rollback", "run:1", "--before", "--session", agent.session()]).plan;
    assert_eq!((verdict(&plan, ".env"), &*sandbox.read("app")), (Verdict::Unrestorable, "old\n"));
    assert_gone(&sandbox, &[KEY, PASSWORD]);
}

#[test]
fn long_texts_that_records_share_outlast_a_clean_up_and_not_a_forget() {
    let settings = format!("{}API_KEY={KEY}\n", lines(&[]));
    let listing = |text: &str| {
        String::from_iter((1..).zip(text.lines()).map(|(n, it)| format!("{n}\t{it}\n")))
    };
    let sandbox = Sandbox::with_files(&[(".env", &settings)]);
    let other = listing(&"Of another file.\n".repeat(20));
    sandbox.agent_without_hooks().run("Look", |agent| {
        let input = serde_json::json!({"file_path": sandbox.path(".env")});
        agent.call("Read", input, &listing(&settings));
        agent.call("Read", serde_json::json!({"file_path": sandbox.path("other")}), &other);
        agent.say(&format!("It is {KEY}."));
        agent.say("That is all.");
        agent.edit(".env", KEY, &format!("{KEY}0"));
    });
    sandbox.turnback(&["import"]).exits(0);
    sandbox.turnback(&["gc"]).exits(0);
    assert!(found(&sandbox, KEY) >= 3 && sandbox.store_holds(KEY));

    sandbox.turnback(&["forget", ".env", "--yes"]).exits(0);

    assert_gone(&sandbox, &[KEY]);
    let continued: Continuation = sandbox.json(&["continue", "run:1"]);
    let history = serde_json::json!(messages(&sandbox.launch(&continued.launch))).to_string();
    assert_contains(&history, &serde_json::json!(other).to_string());
    assert_contains(&history, "That is all.");
}

#[test]
fn a_file_that_is_still_on_disk_is_not_stored_again_until_it_is_needed() {
    let secret = format!("API_KEY={KEY}\n");
    let sandbox = Sandbox::with_files(&[("keys/live", "none\n")]);
    let mut agent = sandbox.agent();
    agent.run("Set", |agent| agent.write("keys/live", &secret));
    let forgotten: Forgetting = sandbox.json(&["forget", "keys", "--yes"]);
    assert_contains(&forgotten.notes[0], "stays on disk");

    sandbox.stop_daemon();
    agent.run("Look", |agent| agent.shell("true"));
    let plan = sandbox.preview(Sandbox::BACK);
    assert_contains(planned(&plan, "keys/live").reason.as_ref().unwrap(), "turnback forget");
    assert_gone(&sandbox, &[KEY]);

    let edit = agent.run("Edit", |agent| agent.write("keys/live", "blank\n"));
    sandbox.go(&["revert", &edit]);
    assert_eq!(sandbox.read("keys/live"), secret);
}

#[test]
fn a_file_that_has_been_cleaned_is_protected_again_from_the_next_prompt() {
    let sandbox = Sandbox::with_files(&[("settings", &format!("API_KEY={KEY}\n"))]);
    sandbox.turnback(&["checkpoint"]).exits(0);
    sandbox.write("settings", "DEBUG=1\n");
    let forgotten: Forgetting = sandbox.json(&["forget", "settings", "--yes"]);
    assert_contains(&forgotten.notes[0], "stored again with the next prompt");
    assert!(!sandbox.store_holds("DEBUG=1"));

    sandbox.agent().run("Tidy", |agent| agent.shell("rm settings"));
    sandbox.back();
    assert_eq!(sandbox.read("settings"), "DEBUG=1\n");
    assert_gone(&sandbox, &[KEY]);
}

#[test]
fn a_secret_that_was_only_read_goes_and_another_file_with_it_is_named() {
    let sandbox = Sandbox::with_files(&[
        (".gitignore", "vault/\n"),
        ("vault/phrase", "the door says: mellon, friend\n"),
    ]);
    sandbox.write("vault/key", format!("KEY={KEY}\n"));
    sandbox.agent().run("Look", |agent| {
        agent.read("vault/phrase");
        agent.shell("cat vault/key");
        agent.write("client", &format!("connect('{KEY}')\n"));
    });
    let forgotten: Forgetting = sandbox.json(&["forget", "vault", "--yes"]);
    assert_contains(&forgotten.notes[0], "client has had the same content or secret");
    sandbox.turnback(&["forget", "client", "--yes"]).exits(0);
    assert_gone(&sandbox, &[KEY, "mellon"]);
}

#[test]
fn a_landing_and_a_redo_outlive_the_session_that_showed_them() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    let call = agent.run("Edit", |agent| agent.shell(&format!("echo agent > a # {KEY}")));
    sandbox.turnback(&["lane", "new", "side"]).exits(0);
    sandbox.write("../project-lanes/side/added", "new\n");
    sandbox.go(&["lane", "land", "side"]);
    sandbox.sh("rm added; echo mine > a");
    sandbox.go(&["revert", &call, "--overwrite"]);

    sandbox.turnback(&["forget", "--session", agent.session(), "--yes"]).exits(0);
    assert_gone(&sandbox, &[KEY]);
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("a"), "mine\n");
    sandbox.go(&["lane", "land", "side"]);
    assert!(!sandbox.exists("added"));

    let home = sandbox.timeline().session.unwrap().id;
    assert_contains(
        &sandbox.refused(&["forget", "--session", &home, "--yes"]).message,
        "no conversation",
    );
}

#[test]
fn a_copy_under_another_name_is_named_and_can_be_forgotten_too() {
    let sandbox = Sandbox::with_files(&[("secret", KEY), ("empty", ""), ("blank", "")]);
    sandbox.agent().run("Copy", |agent| agent.shell("cp secret copy"));
    let forgotten: Forgetting = sandbox.json(&["forget", "secret", "--yes"]);
    assert_contains(&forgotten.notes[0], "copy has had the same content");
    sandbox.turnback(&["forget", "copy", "--yes"]).exits(0);
    assert_gone(&sandbox, &[KEY]);

    sandbox.turnback(&["forget", "empty", "--yes"]).exits(0);
    sandbox.agent().run("Fill", |agent| agent.shell("echo full > blank"));
    sandbox.back();
    assert_eq!(sandbox.read("blank"), "");
    assert_eq!(sandbox.refused(&["forget", "typo", "--yes"]).code, ErrorCode::NotFound);
    for arguments in [&["forget", "--yes"][..], &["forget", ".", "--yes"]] {
        assert_eq!(sandbox.refused(arguments).code, ErrorCode::BadInput);
    }
}

#[test]
fn a_secret_that_only_a_transcript_has_goes_and_is_not_imported_again() {
    let sandbox = Sandbox::new();
    sandbox.agent_without_hooks().run("Set", |agent| {
        agent.write("settings", &format!("password: {PASSWORD}\n"));
        agent.edit("settings", PASSWORD, "from the vault");
    });
    sandbox.turnback(&["forget", "settings", "--yes"]).exits(0);
    sandbox.turnback(&["import"]).exits(0);
    assert_gone(&sandbox, &[PASSWORD]);
    assert_eq!(verdict(&sandbox.preview(Sandbox::BACK), "settings"), Verdict::Unrestorable);
}

#[test]
fn a_forgotten_session_is_gone_for_good_and_the_others_work_as_before() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.commit();
    let (mut kept, mut private) = (sandbox.agent(), sandbox.agent());
    kept.run("Public", |agent| agent.edit("a", "line 01", "public"));
    private.run(&format!("Private {KEY}"), |agent| {
        agent.think(PASSWORD);
        agent.edit("a", "line 20", "private");
        agent.subagent("Help", |agent| agent.shell(&format!("echo {KEY}; git commit -qam Both")));
    });
    sandbox.turnback(&["checkpoint", "-m", "Mine"]).exits(0);
    sandbox.turnback(&["context", "--drop", "run:1", "--apply", "--print"]);
    assert!(sandbox.store_holds(KEY) && found(&sandbox, PASSWORD) == 1);

    sandbox.turnback(&["forget", "--session", private.session(), "--yes"]).exits(0);
    assert_gone(&sandbox, &[KEY, PASSWORD]);
    let sessions = sandbox.json::<Sessions>(&["sessions"]).sessions;
    assert_eq!(
        sessions.iter().map(|it| &*it.title).collect::<Vec<_>>(),
        ["Without an agent", "Public"]
    );
    let labels: Vec<_> =
        sandbox.history(&["-n", "3"]).events.into_iter().map(|it| it.label).collect();
    assert_eq!(labels[1..], ["Mine", "Both"]);
    let transcript = private.0.transcript().to_str().unwrap().to_owned();
    assert_contains(&sandbox.turnback(&["import", &transcript]).exits(1).stdout, "forgotten");

    let session = ["--session", kept.session()];
    sandbox.go(&[Sandbox::BACK, &session].concat());
    assert_eq!(sandbox.read("a"), lines(&[(20, "private")]));
    sandbox.go(&[Sandbox::BACK, &session, &["--exact"]].concat());
    assert_eq!(sandbox.read("a"), lines(&[]));

    // The agent may resume it. What it does then can be undone, and the old text stays out.
    private.run("Resumed", |agent| agent.write("b", "new\n"));
    sandbox.back();
    assert!(!sandbox.exists("b"));
    assert_gone(&sandbox, &[KEY, PASSWORD]);
}

#[test]
fn a_session_that_is_working_or_continued_is_not_forgotten() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt(&format!("Private {KEY}"));
    let session = agent.session().to_owned();
    let forget = ["forget", "--yes", "--session", &session];
    assert_eq!(sandbox.refused(&forget).code, ErrorCode::RunActive);
    agent.stop("Done.");

    let continued: Continuation = sandbox.json(&["continue", "run:1", "--summary"]);
    assert_contains(&sandbox.refused(&forget).hint, &continued.session);
    sandbox.turnback(&["forget", "--yes", "--session", &continued.session]).exits(0);
    sandbox.turnback(&forget).exits(0);
    assert_gone(&sandbox, &[KEY]);
}

#[test]
fn a_kill_while_forgetting_leaves_a_whole_store_that_gc_finishes() {
    let sandbox = Sandbox::with_files(&[("secret", "none\n")]);
    sandbox.agent().run("Set", |agent| agent.write("secret", KEY));
    sandbox.write("secret", "none\n");
    for step in 1.. {
        sandbox.stop_daemon();
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", (step * 2).to_string());
        sandbox.turnback(&["forget", "secret", "--yes"]);
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", "0");
        sandbox.turnback(&["daemon", "stop"]);
        sandbox.assert_verifies();
        if sandbox.history(&["--type", "cleanup"]).total > 0 {
            break;
        }
    }
    sandbox.turnback(&["gc"]).exits(0);
    assert_gone(&sandbox, &[KEY]);
}
