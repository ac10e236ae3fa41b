//! Forgetting a piece of text, wherever it stands.

use turnback_protocol::{ErrorCode, Forgetting, Verdict};

use crate::support::{Sandbox, assert_contains, planned, verdict};

const KEY: &str = "sk-live-51f0aa93c7d2e6b48a1c";

/// The key is in a prompt, a command, a checkpoint's name, two versions of a file and ignored data.
fn leaked() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("config.js", "key = 1\n"), (".gitignore", "data\n")]);
    sandbox.commit();
    sandbox.write("data/dump", format!("{}{KEY}", "row\n".repeat(200_000)));
    let mut agent = sandbox.agent();
    agent.run(&format!("Use the key {KEY} please"), |agent| agent.edit("config.js", "1", KEY));
    agent.run("Tidy", |agent| agent.shell("echo port >> config.js; rm -r data"));
    agent.run("Take it out", |agent| agent.shell(&format!("sed -i s/{KEY}/env/ config.js")));
    agent.run("Go on", |agent| agent.edit("config.js", "port", "host"));
    sandbox.turnback(&["checkpoint", "--message", &format!("without {KEY}")]).exits(0);
    sandbox
}

#[test]
fn it_goes_from_everywhere_and_the_other_versions_stay() {
    let sandbox = leaked();

    let ran = sandbox
        .turnback_with_input(&["forget", "--text"], format!("{KEY}\ny\n").as_bytes())
        .exits(0);

    assert_contains(&ran.stdout, r#"3 stored versions of "config.js", "data/dump""#);
    assert_contains(&ran.stderr, "The agent's own copy stays in");
    assert!(!ran.stderr.contains(KEY) && !sandbox.store_holds(KEY));
    assert_eq!(
        sandbox.labels(&["--type", "run"]).last().unwrap(),
        "Use the key [removed by turnback forget] please"
    );
    sandbox.assert_verifies();
    sandbox.go(&["rollback", "run:4", "--before"]);
    assert_eq!(sandbox.read("config.js"), "key = env\nport\n");
    let preview = sandbox.preview(&["rollback", "run:1"]);
    assert_eq!(verdict(&preview, "config.js"), Verdict::Unrestorable);
    assert_contains(planned(&preview, "config.js").reason.as_ref().unwrap(), "turnback versions");
    assert_eq!(sandbox.refused(&["forget", "--text", KEY, "--yes"]).code, ErrorCode::NotFound);
}

#[test]
fn what_remains_is_named() {
    let sandbox = leaked();
    sandbox.write("notes", format!("the key is {KEY}\n"));
    let session = sandbox.timeline().session.unwrap().id;
    let notes = |arguments: &[&str]| {
        sandbox.json::<Forgetting>(&[&["forget", "--yes"], arguments].concat()).notes.join("\n")
    };

    assert_contains(
        &notes(&["--session", &session]),
        r#"stays in the stored versions of "config.js", "notes""#,
    );
    assert_contains(&notes(&["--text", KEY]), r#"It stays on disk in "notes""#);

    sandbox.turnback(&["checkpoint"]).exits(0);
    assert!(!sandbox.store_holds(KEY));
    assert_contains(
        &sandbox.refused(&["forget", "--text", "key", "--yes"]).message,
        "6 characters",
    );
}

#[test]
fn every_transcript_and_commit_that_has_it_is_named_and_no_export_shows_it() {
    let sandbox = Sandbox::with_files(&[("pay.js", "key = 1\n")]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run(&format!("Use {KEY}"), |it| {
        [it.edit("pay.js", "1", KEY), it.shell("git commit -qam Pay")]
    });
    agent.run("Go on", |it| it.write("a", "1"));
    sandbox.go(&["rollback"]);
    sandbox.write("pay.js", "key = env\n");

    let notes = sandbox.json::<Forgetting>(&["forget", "--yes", "--text", KEY]).notes.join("\n");

    let holders = sandbox.sh(&format!("grep -rl {KEY} ~/.claude"));
    assert_eq!(holders.lines().count(), 2);
    holders.lines().for_each(|file| assert_contains(&notes, file));
    assert_contains(&notes, &format!("history, in {:.7}", sandbox.sh("git rev-parse HEAD")));
    let export = sandbox.turnback(&["export", "--format", "json"]).exits(0).stdout;
    assert!(export.contains("pay.js") && !export.contains(KEY), "{export}");
}

#[test]
fn a_file_that_is_kept_out_of_the_store_is_still_looked_at() {
    let sandbox = Sandbox::with_files(&[(".gitignore", ".env\n")]);
    sandbox.commit();
    let both = format!("A={KEY}\nB=open-sesame\n");
    sandbox.agent().run("Use open-sesame", |it| it.write(".env", &both));
    for text in [KEY, "open-sesame"] {
        let notes = sandbox.json::<Forgetting>(&["forget", "--yes", "--text", text]).notes;
        assert_contains(&notes.join("\n"), r#"on disk in ".env". Turnback then has no copy"#);
    }
}
