//! The user's rules, run by the daemon.

use std::fs::File;
use std::io::Read;

use rustix::process::{Pid, Signal, kill_process};
use turnback_protocol::{EventDetail, History, Icon};

use crate::support::{Sandbox, assert_contains, fact};

const KIND: &str = "automation";

fn rule(name: &str, on: &str, command: &str) -> String {
    format!("[[PROJECT.automations]]\nname = {name:?}\non = {on:?}\nrun = {command:?}\n")
}

fn output(detail: &EventDetail) -> &str {
    detail.sections[0].text.as_deref().unwrap()
}

#[test]
fn a_rule_runs_when_a_run_ends_and_its_output_is_kept() {
    let sandbox = Sandbox::with_files(&[("state", "broken\n")]);
    let check = r#"cat state; echo "at $TURNBACK_CHECKPOINT" >&2; grep -q mended state"#;
    let mut listener = sandbox.with_background(&rule("check", "run-end", check));
    let mut agent = sandbox.agent();

    agent.run("Look", |it| it.read("state"));
    let failed = listener.wait_for(KIND, "failed");
    agent.run("Mend", |it| it.edit("state", "broken", "mended"));
    let completed = listener.wait_for(KIND, "completed");

    let news = [
        "triggered by the end of Run 1",
        "started",
        "failed: exit status 1",
        "triggered by the end of Run 2",
        "started",
        "completed",
    ];
    assert_eq!(listener.labels(KIND), news.map(|news| format!("Automation “check” {news}")));
    assert_eq!(
        output(&failed),
        format!("broken\nat {}\n", failed.event.checkpoint.as_ref().unwrap())
    );
    assert!(failed.event.failed && !completed.event.failed);
    assert_eq!((completed.event.icon, fact(&completed, "Command")), (Icon::Automation, check));
    assert_eq!(completed.sections[1].events.len(), 3);
    let found: History = sandbox.json(&["search", "broken", "--type", KIND]);
    assert_eq!(found.events.iter().map(|it| &it.id).collect::<Vec<_>>(), [&failed.event.id]);
    sandbox.turnback(&["verify"]).exits(0);
}

#[test]
fn only_the_users_own_rules_run_and_only_for_news() {
    let sandbox = Sandbox::new();
    let planted = rule("planted", "run-end", "touch planted")
        .replace("PROJECT", &format!("projects.{:?}", sandbox.folder()));
    ["config.toml", ".turnback/config.toml", "turnback.toml"]
        .iter()
        .for_each(|path| sandbox.write(path, &planted));
    sandbox.commit();
    sandbox.agent_without_hooks().run("Earlier", |it| it.write("old", ""));
    let rules = [
        rule("changed", "run-end", "true") + "only-if-changed = true\n",
        rule("commit", "commit", "true"),
        rule("back", "rollback", "true"),
        rule("end", "session-end", "touch made"),
        rule("elsewhere", "run-end", "true").replace("PROJECT", "projects.\"/\""),
    ];
    let mut listener = sandbox.with_background(&rules.concat());
    sandbox.turnback(&["import"]).exits(0);

    let mut agent = sandbox.agent();
    agent.run("Nothing", |_| ());
    agent.run("Work", |it| it.shell("echo new > a; git add a; git commit -qm Work"));
    sandbox.go(&["revert", "run:2", "--exclude", ".git"]);
    agent.end();
    listener.wait_for(KIND, "“end” completed");

    let mut triggered = listener.labels(KIND);
    triggered.retain(|label| label.contains("triggered"));
    triggered.sort();
    let names: Vec<_> =
        triggered.iter().map(|label| label.split(['“', '”']).nth(1).unwrap()).collect();
    assert_eq!(names, ["back", "changed", "commit", "end"]);
    assert_contains(&triggered[1], "Run 2");
    assert!(!sandbox.exists("planted"));
    assert_eq!(
        sandbox.sh("stat -c %a made | cut -c3"),
        sandbox.sh("stat -c %a config.toml | cut -c3")
    );
}

#[test]
fn the_agent_goes_on_while_a_rule_runs_and_waiting_triggers_are_joined() {
    let sandbox = Sandbox::new();
    let wait = "until test -e ../go; do sleep 0.05; done";
    let mut listener = sandbox.with_background(&rule("slow", "run-end", wait));
    let mut agent = sandbox.agent();
    agent.run("One", |_| ());
    listener.wait_for(KIND, "started");

    let call = agent.run("Two", |it| it.write("a", "text"));
    agent.run("Three", |_| ());
    listener.wait_for(KIND, "Run 3");
    assert_eq!(sandbox.timeline().call(&call).files.len(), 1);
    assert_eq!(listener.events(KIND).len(), 4);
    sandbox.write("../go", "");

    let second = listener.wait_for_nth(KIND, "completed", 1);
    assert_eq!(fact(&second, "Trigger"), "the end of Run 3");
    assert_eq!(listener.events(KIND).len(), 7);
}

#[test]
fn a_command_is_ended_at_its_time_limit_and_long_output_is_cut() {
    let sandbox = Sandbox::new();
    let rules = rule("endless", "run-end", "sleep 600")
        + "time-limit = 1\n"
        + &rule("loud", "run-end", "seq 100000");
    let mut listener = sandbox.with_background(&rules);
    sandbox.agent().run("Go", |_| ());

    listener.wait_for(KIND, "“endless” failed: over its time limit of 1 s");
    let loud = listener.wait_for(KIND, "“loud” completed");
    assert!(output(&loud).starts_with("1\n2\n") && output(&loud).ends_with("\n100000\n"));
    assert_contains(output(&loud), "bytes left out");
}

#[test]
fn no_process_of_a_rule_outlives_the_daemon() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.sh("mkfifo ../alive");
        let mut listener =
            sandbox.with_background(&rule("server", "run-end", "sleep 600 > ../alive & wait"));
        sandbox.agent().run("Go", |_| ());
        listener.wait_for(KIND, "started");
        let mut held_open = File::open(sandbox.outside("alive")).unwrap();

        match is_killed {
            true => kill_process(Pid::from_raw(sandbox.status().pid as i32).unwrap(), Signal::KILL)
                .unwrap(),
            false => sandbox.stop_daemon(),
        }
        assert_eq!(held_open.read(&mut [0]).unwrap(), 0);
        let mut listener = sandbox.listener();
        listener.wait_for(KIND, "failed: the daemon stopped");
        assert_eq!(listener.events(KIND).len(), 3);
    }
}

#[test]
fn what_a_rule_writes_during_an_agents_command_is_not_the_agents() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkfifo ../gate ../done");
    let generate = "cat ../gate; echo auto > generated; echo > ../done";
    let mut listener = sandbox.with_background(&rule("generate", "run-end", generate));
    let mut agent = sandbox.agent();
    agent.run("First", |_| ());
    listener.wait_for(KIND, "started");

    agent.run("Second", |it| it.shell("echo > ../gate; cat ../done"));

    let plan = sandbox.preview(Sandbox::BACK);
    assert_eq!(crate::support::verdict(&plan, "generated"), turnback_protocol::Verdict::Keep);
}
