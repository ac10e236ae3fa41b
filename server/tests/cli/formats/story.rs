//! The history that a fixture holds. It has something in every table and of every kind.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use serde_json::json;
use turnback_protocol::MadeLane;

use crate::support::{Listener, Sandbox, lines, wait_for};

pub const FORGOTTEN: &str = "not-a-key-5d1c0e6b9a7f";

pub fn install_key(sandbox: &Sandbox) {
    sandbox.write("../turnback/ledger.key", "This key signs fixtures, no more");
}

/// Long enough for a version of it to be kept as a delta.
pub fn prices() -> String {
    (1..300_u32).map(|number| format!("{}\n", number.pow(3))).collect()
}

/// Plays the story, and packs the project, its lanes and its store.
pub fn archive(sandbox: &Sandbox) -> PathBuf {
    install_key(sandbox);
    for (path, content) in [
        ("cart.js", &*lines(&[])),
        ("draft", "the only copy\n"),
        ("notes", "first\n"),
        ("sync", "none\n"),
        ("test.sh", "true\n"),
        (".gitignore", "build/\ndata/\n.env\n"),
        ("build/cart", "ignored\n"),
        ("data/orders", "tea\n"),
    ] {
        sandbox.write(path, content);
    }
    sandbox.write("prices", prices());
    rustix::fs::setxattr(
        sandbox.path("draft"),
        "user.tag",
        b"red",
        rustix::fs::XattrFlags::empty(),
    )
    .unwrap();
    sandbox.sh("git init -qb main --template=; ln -s draft link; chmod 644 test.sh");

    sandbox.commit();
    sandbox.agent_without_hooks().run("Before set-up", |it| {
        let listing = String::from_iter((1..=40).map(|number| format!("{number}\tline\n")));
        it.call("Read", json!({"file_path": "list"}), &listing);
        it.edit("notes", "first", "second")
    });

    let rule = "[[PROJECT.automations]]\nname = 'tell'\non = 'conflict'\nrun = 'echo told'";
    let mut listener = sandbox.with_background(rule);
    sandbox.turnback(&["import"]).exits(0);
    forget(sandbox);
    record_another_agent(sandbox, &mut listener);
    work_in_lanes(sandbox, &mut listener);
    drop(listener);
    sandbox.stop_daemon();

    let session = work(sandbox);
    let store = PathBuf::from(sandbox.status().store);
    wait_for("a delta", || holds(&store, "objects WHERE base IS NOT NULL"));
    sandbox.assert_verifies();
    crash_in_rollback(sandbox, &session);

    // This moves the write-ahead log in, and drops the free pages.
    sandbox.tamper(store.to_str().unwrap(), "VACUUM");
    std::fs::rename(store.parent().unwrap(), sandbox.outside("store")).unwrap();
    sandbox.sh("cd ..; tar -czf fixture --owner=0 --group=0 --numeric-owner project* store");
    sandbox.outside("fixture")
}

fn holds(store: &Path, rows: &str) -> bool {
    let store = Connection::open_with_flags(store, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    store.query_row(&format!("SELECT EXISTS (SELECT 1 FROM {rows})"), [], |row| row.get(0)).unwrap()
}

fn forget(sandbox: &Sandbox) {
    let mut agent = sandbox.agent();
    agent.run("Set the key", |it| {
        (it.write(".env", &format!("KEY={FORGOTTEN}\n")), it.shell("rm .env"))
    });
    agent.end();
    sandbox.turnback(&["forget", ".env", "--yes"]).exits(0);
    sandbox.turnback(&["forget", "--session", agent.session(), "--yes"]).exits(0);
}

fn record_another_agent(sandbox: &Sandbox, listener: &mut Listener) {
    for (method, mut params) in
        [("Prompt", json!({"text": "Look"})), ("Stop", json!({"cost": 0.25}))]
    {
        (params["folder"], params["session"]) = (sandbox.folder().into(), "other".into());
        let answer = listener.editor.call(&format!("turnback/record{method}"), params);
        assert!(answer["error"].is_null(), "{answer}");
    }
    let event =
        json!({"type": "pr", "step": "opened", "summary": "Coupons", "facts": {"Base": "main"}});
    sandbox.record(&[event]).exits(0);
}

fn work_in_lanes(sandbox: &Sandbox, listener: &mut Listener) {
    let fork = |name| sandbox.json::<MadeLane>(&["lane", "new", name]).lane.root;
    for name in ["poll", "queue"] {
        let mut agent = sandbox.agent_in(&fork(name));
        agent.run(&format!("Sync by {name}"), |it| it.edit("sync", "none", name));
        agent.end();
    }
    listener.wait_for("automation", "“tell” completed");
    listener.wait_for("pack", "Work summary of the conflict");
    sandbox.write(Path::new(&fork("spike")).join("idea"), "kept\n");
    sandbox.turnback(&["lane", "delete", "spike", "--yes"]).exits(0);
}

/// Returns the session.
fn work(sandbox: &Sandbox) -> String {
    sandbox.add_program("pytest", "#!/bin/sh\necho '3 passed in 0.1s'");
    let mut agent = sandbox.agent();
    agent.run("Add a total", |it| {
        it.think("Mind the rounding");
        it.call("TodoWrite", json!({"todos": [{"content": "Total", "status": "completed"}]}), "");
        it.call(
            "WebFetch",
            json!({"url": "https://example.invalid/tax", "prompt": "Rates"}),
            "20%",
        );
        it.edit("cart.js", "line 10", "total");
        it.subagent("Write it up", |helper| helper.write("docs/total.md", "The sum\n"));
        it.shell("sed -i 1d prices; rm draft data/orders; ln -sfn notes link; chmod 755 test.sh");
        it.shell("pytest");
    });
    sandbox.replace("cart.js", "line 30", "mine");
    agent.run("Take coupons", |it| {
        it.edit("cart.js", "line 20", "coupon");
        let push = it.begin_shell("git push");
        it.ask_permission(&push);
        it.deny(push);
        it.shell("git add cart.js; git commit -qm Coupons");
    });
    agent.run("Try a cache", |it| it.write("cache", "stale\n"));
    agent.run("Sum up", |it| it.compact("A cart with coupons"));
    agent.end();

    let session = agent.session();
    sandbox.turnback(&["review", "--keep-all", "docs"]).exits(0);
    for command in
        ["revert run:3 --yes", "context --drop run:3 --apply", "link ENG-12", "checkpoint"]
    {
        sandbox.sh(&format!("turnback --session {session} {command}"));
    }
    session.into()
}

/// Leaves a journal, a half-written project, and a row that is not signed yet.
fn crash_in_rollback(sandbox: &Sandbox, session: &str) {
    for step in 1.. {
        sandbox.stop_daemon();
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", step.to_string());
        sandbox.write("todo", format!("{step}\n"));
        sandbox.try_going(&["rollback", "run:1", "--before", "--session", session]).exits(1);
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", "0");
        if sandbox.read("cart.js") == lines(&[(30, "mine")]) {
            return;
        }
        sandbox.stop_daemon();
        sandbox.status();
    }
}
