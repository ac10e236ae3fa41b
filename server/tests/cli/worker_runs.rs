//! The notes that follow from calls and runs: phases, hosts and permissions.

use serde_json::json;
use turnback_protocol::{Continuation, EventDetail, History, Section};

use crate::support::{Sandbox, assert_contains};

fn in_order(sandbox: &Sandbox, kind: &str) -> Vec<String> {
    sandbox.labels(&["--type", kind]).into_iter().rev().collect()
}

fn section<'a>(detail: &'a EventDetail, title: &str) -> &'a Section {
    detail.sections.iter().find(|section| section.title == title).expect(title)
}

#[test]
fn tasks_and_subagents_make_a_worker_run_with_or_without_hooks() {
    for has_hooks in [true, false] {
        let sandbox = Sandbox::with_files(&[("a", "a\n")]);
        sandbox.add_program("pytest", "#!/bin/sh\necho '1 failed in 0.1s' >&2; exit 1");
        let mut agent = if has_hooks { sandbox.agent() } else { sandbox.agent_without_hooks() };
        agent.run("Only edit", |agent| agent.write("b", "b\n"));
        agent.run("Add codes", |agent| {
            agent.call(
                "TodoWrite",
                json!({"todos": [{"content": "Codes", "status": "completed"}]}),
                "",
            );
            agent.subagent("Write the codes", |helper| helper.write("codes", "c\n"));
            agent.shell("pytest");
        });

        let phases = [
            "Planned work: Add codes",
            "Planning, with a list of tasks",
            "Making changes",
            "Subagent started: Write the codes",
            "Subagent finished: Write the codes",
            "Running tests",
            "Planned work failed its last check: 1 failed",
        ];
        assert_eq!(in_order(&sandbox, "worker"), phases, "with hooks: {has_hooks}");
        let events = sandbox.history(&["--type", "worker"]).events;
        assert!(events.iter().all(|event| event.checkpoint.is_some()));
        let detail = sandbox.first_detail(&["--type", "worker"]);
        assert_eq!(section(&detail, "Intent").text.as_deref(), Some("Add codes"));
        assert_eq!(section(&detail, "Tasks").text.as_deref(), Some("[x] Codes\n"));
        assert_contains(&section(&detail, "Subagents").facts[0].value, "1 call · changed codes");
        assert_eq!(section(&detail, "Tokens").bar.len(), 2);
        assert_eq!(section(&detail, "Phases").facts.len(), 5);
        assert_eq!(section(&detail, "Tests").events[0].label, "1 failed: pytest");

        assert_eq!(sandbox.labels(&["--worker", "w2", "--type", "edit"]), ["Write codes"]);
        let grouped = sandbox.history(&["--group", "worker", "--type", "edit"]).events;
        let groups: Vec<_> = grouped.into_iter().map(|event| event.group.unwrap().label).collect();
        assert_eq!(groups, ["w2: Add codes", "Outside any planned work"]);

        // Going through the run again adds nothing.
        sandbox.turnback(&["checkpoint"]).exits(0);
        sandbox.stop_daemon();
        let again = sandbox.history(&["--type", "worker"]).events;
        assert!(again.iter().map(|it| &it.id).eq(events.iter().map(|it| &it.id)));
        sandbox.assert_verifies();
    }
}

#[test]
fn an_interrupt_cancels_a_worker_run_and_the_next_prompt_is_no_part_of_it() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Plan it");
    agent.call("EnterPlanMode", json!({}), "");
    agent.shell("true");
    agent.call("ExitPlanMode", json!({"plan": "# Steps\nOne"}), "Approved");
    let call = agent.begin_shell("true");
    agent.interrupt(call);
    agent.run("Something else", |agent| agent.shell("true"));

    assert_eq!(
        in_order(&sandbox, "worker"),
        [
            "Planned work: Plan it",
            "Planning",
            "Approval requested: Steps",
            "Plan approved",
            "Making changes",
            "Planned work cancelled"
        ]
    );
    let detail = sandbox.first_detail(&["--type", "worker"]);
    assert_eq!(section(&detail, "Approved plan").text.as_deref(), Some("# Steps\nOne"));
}

#[test]
fn a_continuation_from_before_a_plan_does_not_approve_it() {
    let sandbox = Sandbox::with_files(&[("a", "a\n")]);
    let mut agent = sandbox.agent_without_hooks();
    agent.prompt("Plan it");
    let read = agent.read("a");
    agent.0.begin("ExitPlanMode", json!({"plan": "Unanswered"})).unwrap();
    let proposed = ["Planned work: Plan it", "Approval requested: Unanswered"];
    assert_eq!(in_order(&sandbox, "worker"), proposed);

    let next: Continuation = sandbox.json(&["continue", &read]);
    sandbox.launch(&next.launch).run("Never mind", |agent| agent.shell("true"));

    assert_eq!(in_order(&sandbox, "worker"), proposed);
}

#[test]
fn web_and_mcp_calls_name_their_hosts_and_nothing_more_of_the_address() {
    let servers = json!({"mcpServers": {
        "my-docs": {"url": "https://me:hunter2@docs.test/mcp?key=hunter2"},
        "files": {"command": "serve"},
    }});
    let sandbox = Sandbox::with_files(&[(".mcp.json", &servers.to_string())]);
    sandbox.agent().run("Look it up", |agent| {
        agent.call("WebFetch", json!({"url": "https://Example.test:8443/a"}), "A page");
        agent.call("WebSearch", json!({"query": "codes"}), "");
        for server in ["my-docs", "files", "plugin"] {
            agent.call(&format!("mcp__{server}__find"), json!({}), "");
        }
        agent.call("ReadMcpResourceTool", json!({"server": "my-docs"}), "");
        agent.shell("echo https://unseen.test");
    });
    let expected = [
        "Fetched from example.test:8443",
        "Searched the web",
        "Called MCP server my-docs at docs.test",
        "Called MCP server files, a local program",
        "Called MCP server plugin, whose host is not known",
        "Called MCP server my-docs at docs.test",
    ];
    assert_eq!(in_order(&sandbox, "connection"), expected);
    assert_eq!(sandbox.json::<History>(&["search", "hunter2"]).total, 0);
}

#[test]
fn a_question_is_listed_while_it_waits_and_then_its_answer() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Ask");
    let call = agent.begin_shell("touch yes");
    agent.ask_permission(&call);
    assert_eq!(in_order(&sandbox, "refusal"), ["Asked about: Bash touch yes"]);

    agent.finish_shell(call);
    assert_eq!(
        in_order(&sandbox, "refusal"),
        ["Asked about: Bash touch yes", "Approved: Bash touch yes"]
    );
}
