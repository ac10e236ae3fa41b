//! `turnback mcp`, spoken to as an agent does.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use super::asked_to_undo;
use crate::support::{Agent, Sandbox, assert_contains};

const KEY: &str = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");

/// Starts the server, and gives its answer to one request.
fn ask(sandbox: &Sandbox, method: &str, params: Value) -> Value {
    let mut server =
        sandbox.command("sh").args(["-c", "exec turnback mcp $MCP_OPTIONS"]).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let answer = BufReader::new(output).lines().nth(1).unwrap().unwrap();
    drop(input);
    assert!(sandbox.wait(server).status.success());
    serde_json::from_str::<Value>(&answer).unwrap()["result"].take()
}

/// The text of the result, which is an `Err` if the tool says that it has failed.
fn unreported(sandbox: &Sandbox, name: &str, arguments: Value) -> Result<String, String> {
    let result = ask(sandbox, "tools/call", json!({"name": name, "arguments": arguments}));
    let text = result["content"][0]["text"].as_str().unwrap().to_owned();
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

/// The same between the agent's hooks.
fn call(
    sandbox: &Sandbox,
    agent: &mut Agent,
    name: &str,
    arguments: Value,
) -> Result<String, String> {
    let call = agent.0.begin(&format!("mcp__turnback__{name}"), arguments.clone()).unwrap();
    let result = unreported(sandbox, name, arguments);
    let (Ok(text) | Err(text)) = &result;
    agent.0.finish(call, text.as_str().into(), text).unwrap();
    result
}

fn checkpoint_in(text: &str) -> &str {
    text.split("checkpoint ")
        .nth(1)
        .unwrap()
        .split(|it: char| !it.is_alphanumeric())
        .next()
        .unwrap()
}

#[test]
fn it_lists_its_tools_and_starts_no_daemon_for_that() {
    let sandbox = Sandbox::new();
    let listed = ask(&sandbox, "tools/list", json!({}));
    let names = Vec::from_iter(listed["tools"].as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(names, ["search", "blame", "show", "checkpoint", "revert"]);
    assert!(!sandbox.outside("turnback/daemon.log").exists());
    assert!(unreported(&sandbox, "search", json!({})).is_err());
}

#[test]
fn a_step_is_found_read_and_reverted() {
    let (sandbox, mut agent) = asked_to_undo();
    let mut call = |name, arguments| call(&sandbox, &mut agent, name, arguments).unwrap();

    let blamed = call("blame", json!({"path": "a"}));
    assert_contains(&blamed, "Lines 1: Write a");
    assert_contains(&blamed, "Change things");
    assert_eq!(call("show", json!({"checkpoint": checkpoint_in(&blamed), "path": "b"})), "0\n");
    let found = call("search", json!({"text": "rm", "path": "b"}));
    assert_contains(
        &call("revert", json!({"checkpoint": checkpoint_in(&found)})),
        "- b: comes back",
    );
    assert_eq!([sandbox.read("a"), sandbox.read("b")], ["1\n", "0\n"]);

    assert_contains(&call("revert", json!({"checkpoint": "last"})), "- a: is restored");
    assert_eq!(sandbox.read("a"), "0\n");
    agent.stop("Undone.");
    assert!(
        sandbox
            .timeline()
            .checkpoints()
            .filter(|it| it.tool.as_ref().is_some_and(|it| it.starts_with("mcp")))
            .all(|it| it.files.is_empty())
    );
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("a"), "1\n");
}

#[test]
fn it_comes_back_to_its_checkpoint_and_leaves_the_work_of_others() {
    let (sandbox, mut agent) = asked_to_undo();
    let made = call(&sandbox, &mut agent, "checkpoint", json!({"message": "Safe"})).unwrap();
    agent.shell("echo 2 > a; touch c");
    sandbox.agent().run("Other work", |it| it.write("other", "1"));

    call(&sandbox, &mut agent, "revert", json!({"checkpoint": checkpoint_in(&made)})).unwrap();

    assert_eq!(
        ([sandbox.read("a"), sandbox.read("other")], sandbox.exists("c")),
        (["1\n".into(), "1".into()], false)
    );
}

#[test]
fn a_conflict_is_never_overwritten() {
    let (sandbox, mut agent) = asked_to_undo();
    agent.stop("Later.");
    sandbox.write("a", "mine\n");
    agent.prompt("Now");

    let arguments = json!({"checkpoint": "run:1", "overwrite": "."});
    let said = call(&sandbox, &mut agent, "revert", arguments).unwrap();

    assert_contains(&said, "- a: stays");
    assert_contains(&said, "Not all was undone");
    assert_eq!([sandbox.read("a"), sandbox.read("b")], ["mine\n", "0\n"]);
}

#[test]
fn it_reverts_only_the_calls_of_a_session_that_is_known_to_ask() {
    let (sandbox, mut agent) = asked_to_undo();
    agent.stop("Later.");
    let persons = sandbox.go(&["revert", "run:1", "--", "b"]).checkpoint.unwrap();
    let mut other = sandbox.agent();
    let others = other.run("Other work", |it| it.write("other", "1"));
    agent.prompt("Now");
    let before = sandbox.picture();

    for (checkpoint, why) in [(others, "no checkpoint"), (persons, "not one of your calls")] {
        let refusal = call(&sandbox, &mut agent, "revert", json!({"checkpoint": checkpoint}));
        assert_contains(&refusal.unwrap_err(), why);
    }
    let last = json!({"checkpoint": "last"});
    assert_contains(&unreported(&sandbox, "revert", last.clone()).unwrap_err(), "cannot tell");
    other.prompt("At the same time");
    other.0.begin("mcp__turnback__revert", last.clone()).unwrap();
    assert_contains(&call(&sandbox, &mut agent, "revert", last).unwrap_err(), "cannot tell");
    assert_contains(&unreported(&sandbox, "forget", json!({"path": "a"})).unwrap_err(), "no tool");
    sandbox.assert_looks_like(&before);
}

#[test]
fn secrets_are_masked_in_all_that_it_says() {
    let (sandbox, mut agent) = asked_to_undo();
    agent.write(".env", "DATABASE_PASSWORD=hunter2hunter2\n");
    let step = agent.shell(&format!("echo deploy {KEY} hunter2hunter2 | tee notes"));
    let mut call = |name, arguments| call(&sandbox, &mut agent, name, arguments);

    for (name, arguments) in [
        ("search", json!({"text": "deploy"})),
        ("blame", json!({"path": "notes"})),
        ("show", json!({"checkpoint": step, "path": "notes"})),
        ("revert", json!({"checkpoint": step})),
    ] {
        let said = call(name, arguments).unwrap();
        assert_contains(&said, "deploy");
        assert!(!said.contains("ghp_0123") && !said.contains("hunter2"), "{said}");
    }
    assert_contains(
        &call("show", json!({"checkpoint": step, "path": ".env"})).unwrap_err(),
        "ignored",
    );
    assert!(!call("search", json!({"text": "DATABASE_PASSWORD"})).unwrap().contains("hunter2"));
    for guess in ["hunter", "hunted", "ghp_0123"] {
        assert_eq!(call("search", json!({"text": guess})).unwrap(), "Nothing was found.\n");
    }
}

#[test]
fn it_reaches_no_other_project() {
    let (sandbox, mut agent) = asked_to_undo();
    sandbox.sh("mkdir ../other; ln -s ../other/plans link");
    let theirs =
        sandbox.agent_in("../other").run("Write the zeppelin", |it| it.write("plans", "x"));
    let mut call = |name, arguments| call(&sandbox, &mut agent, name, arguments);

    assert_eq!(call("search", json!({"text": "zeppelin"})).unwrap(), "Nothing was found.\n");
    for path in ["../other/plans", "link"] {
        assert_contains(&call("blame", json!({"path": path})).unwrap_err(), "outside the project");
    }
    let file = json!({"checkpoint": theirs, "path": sandbox.outside("other/plans")});
    assert_contains(&call("show", file).unwrap_err(), "outside the project");
    assert_contains(&call("revert", json!({"checkpoint": theirs})).unwrap_err(), "no checkpoint");
}

#[test]
fn a_long_file_comes_in_parts() {
    let (sandbox, mut agent) = asked_to_undo();
    let step = agent.write("long", &("é\n".repeat(10_000) + "the end"));
    let mut show = |offset: u32| {
        call(
            &sandbox,
            &mut agent,
            "show",
            json!({"checkpoint": step, "path": "long", "offset": offset}),
        )
    };
    assert!(show(0).unwrap().ends_with("pass offset 30000.]\n"));
    assert_eq!(show(30_000).unwrap(), "the end");
    assert_eq!(show(90_000).unwrap(), "");
}

#[test]
fn started_by_an_editor_it_serves_the_project_of_the_call_and_no_other() {
    let (sandbox, mut agent) = asked_to_undo();
    sandbox.set_variable("MCP_OPTIONS", "-C ../home --follow-agent");
    let last = json!({"checkpoint": "last"});
    assert_contains(&unreported(&sandbox, "search", json!({})).unwrap_err(), "cannot tell");

    call(&sandbox, &mut agent, "revert", last).unwrap();

    assert_eq!(sandbox.read("a"), "0\n");
}
