//! Forgetting a piece of text, wherever it stands.

use turnback_protocol::{ErrorCode, Forgetting, Verdict};

use crate::support::{Sandbox, assert_contains, verdict};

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
    assert_eq!(
        verdict(&sandbox.preview(&["rollback", "run:1"]), "config.js"),
        Verdict::Unrestorable
    );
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
