//! Finding the step that broke a command, in a scratch lane.

use turnback_protocol::Bisection;

use super::lanes;
use crate::support::{Sandbox, assert_contains, fact, lines};

fn repository() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), (".gitignore", "node_modules\n")]);
    sandbox.commit();
    sandbox
}

#[test]
fn bisect_names_the_first_failing_call_and_leaves_nothing_behind() {
    let sandbox = repository();
    let mut agent = sandbox.agent();
    let steps = (1..=12).map(|step| {
        let command = if step == 8 {
            "sed -i s/08/BUG/ a".into()
        } else {
            format!("touch file-{step}; rm -f file-{}", step - 1)
        };
        agent.run(&format!("Step {step}"), |agent| agent.shell(&command))
    });
    let calls: Vec<_> = steps.collect();
    let files = sandbox.picture();

    let ran = sandbox
        .turnback(&["--json", "bisect", "--shell", "--", "touch litter; ! grep -q BUG a"])
        .exits(0);

    let found = ran.json::<Bisection>().found.unwrap();
    assert_eq!(
        (found.checkpoint.native_id.as_ref(), &*found.prompt, found.before),
        (Some(&calls[7]), "Step 8", false)
    );
    assert_contains(&found.patch, "+line BUG");
    assert!(ran.stderr.matches("Trying").count() <= 7, "{}", ran.stderr);
    sandbox.assert_looks_like(&files);
    assert!(!sandbox.outside("project-lanes").exists());
    assert_eq!(sandbox.sh("git worktree list | wc -l; git branch | wc -l"), "1\n1\n");
}

#[test]
fn bisect_blames_no_call_for_the_persons_edit_or_for_what_never_changed() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.run("One", |agent| agent.write("one", "x"));
    sandbox.write("broken", "by hand");
    agent.run("Two", |agent| agent.write("two", "x"));
    let bisect = |script| sandbox.turnback(&["--json", "bisect", "--", "sh", "-c", script]);

    let found = bisect("! test -e broken").exits(0).json::<Bisection>().found.unwrap();
    assert!(found.before && found.patch.contains("by hand"));
    assert_contains(&bisect("true").exits(1).json::<Bisection>().message, "passes");
    assert_contains(&bisect("false").exits(1).json::<Bisection>().message, "fails at all 4 points");

    let told = ["never passes", "passes at the end", "first fails before Write two"];
    let labels = sandbox.labels(&["--type", "check"]);
    assert_eq!(labels, told.map(|it| format!("Bisect: the command {it}")));
    assert_eq!(fact(&sandbox.first_detail(&["--type", "check"]), "Command"), "sh -c false");
    assert!(sandbox.timeline().checkpoints().all(|it| it.check.is_none()));

    bisect("kill -KILL $PPID");
    sandbox.status();
    assert!(!sandbox.outside("project-lanes").exists());
}

#[test]
fn a_command_in_another_lane_is_not_led_back_by_pwd() {
    let sandbox = repository();
    sandbox.agent().run("One", |agent| agent.write("one", "x"));
    sandbox.set_variable("PWD", sandbox.folder());
    let ran = sandbox.turnback(&["bisect", "--", "printenv", "PWD"]).exits(1);
    assert_contains(&ran.stderr, "project-lanes/project-bisect\n");
}

#[test]
fn a_test_that_the_session_wrote_runs_with_the_projects_dependencies() {
    let sandbox = repository();
    sandbox.sh("mkdir -p node_modules/.bin; cd node_modules/.bin; echo '! grep -q BUG a' > runner; chmod +x runner");
    sandbox.set_variable("PATH", format!("{}/node_modules/.bin:/usr/bin:/bin", sandbox.folder()));
    let mut agent = sandbox.agent();
    agent.run("Begin", |agent| agent.write("b", "b"));
    agent.run("Test", |agent| {
        agent.shell("printf '#!/bin/sh\\necho >> $(which runner); runner' > check; chmod +x check")
    });
    let culprit = agent.run("Break", |agent| agent.edit("a", "08", "BUG"));
    agent.run("Go on", |agent| (agent.write("c", "c"), agent.write("d", "d")));
    let before = sandbox.picture();

    for start in [&[][..], &["--from", "run:2"]] {
        let ran = sandbox.turnback(&[&["bisect"], start, &["--", "./check"]].concat()).exits(0);

        let row = sandbox.timeline().call(&culprit).clone();
        assert_contains(&ran.stdout, &format!("turnback revert {}", row.id));
        assert_contains(&row.row.description, "broke ./check");
        assert_eq!(ran.stderr.contains("Write b"), start.is_empty(), "{}", ran.stderr);
    }
    sandbox.assert_looks_like(&before);
    assert_contains(
        &sandbox.refused(&["bisect", "--from", "run:4", "--", "true"]).message,
        "since Run 4",
    );
    sandbox.turnback(&["bisect", "--", "touch", "litter"]).exits(1);
    assert_eq!(lanes(&sandbox).len(), 1);
    assert_eq!(sandbox.labels(&["--type", "change,lane"]), [""; 0]);
}
