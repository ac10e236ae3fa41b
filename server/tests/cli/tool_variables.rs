//! `git` and `gh` get the variables that the person has set for them, and no key.

use std::fs;

use crate::support::{Sandbox, assert_contains, wait_for};

#[test]
fn git_has_the_settings_of_the_command_that_asks_and_not_of_the_one_that_started_the_daemon() {
    let sandbox = Sandbox::with_files(&[("a", "1\n"), ("own/a", "ignored at work")]);
    sandbox.switch_protection_off();
    sandbox.sh("git init -qb main; git add a; git commit -qm one; echo 2 > a; git commit -qam two");
    sandbox.status();
    sandbox.write("../ignore", "own/\n");
    let settings =
        "[user]\nname = At Work\nemail = work@example.invalid\n[core]\nexcludesFile = ../ignore";
    sandbox.write("../work.gitconfig", settings);
    sandbox.set_variable("GIT_CONFIG_GLOBAL", sandbox.outside("work.gitconfig"));

    sandbox.go(&["undo"]);

    assert_eq!(sandbox.sh("git log -1 --format=%an"), "At Work\n");
    assert!(!sandbox.store_holds("ignored at work"));
}

#[test]
fn gh_has_its_own_projects_folder_proxy_and_certificates() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.add_program("gh", "#!/bin/sh\nenv > ../gh.new; mv ../gh.new ../gh.env; echo []\n");
    let given = ["GH_CONFIG_DIR", "HTTPS_PROXY", "no_proxy", "SSL_CERT_FILE"];
    given.iter().for_each(|name| sandbox.set_variable(name, "ours"));
    for name in ["GH_TOKEN", "ANTHROPIC_API_KEY"] {
        sandbox.set_variable(name, "dummy-key");
    }
    let _editor =
        sandbox.with_background("[PROJECT]\npull-requests = true\npull-request-seconds = 1");
    sandbox.agent().run("Look", |agent| agent.shell("true"));
    sandbox.sh("mkdir ../other; cd ../other; GH_CONFIG_DIR=others turnback checkpoint");
    let seen = sandbox.outside("gh.env");

    // The first may have been asked before the other project's command.
    for _ in 0..2 {
        let _ = fs::remove_file(&seen);
        wait_for("gh", || seen.exists());
    }

    let seen = sandbox.read(seen);
    given.iter().for_each(|name| assert_contains(&seen, &format!("{name}=ours\n")));
    assert!(!seen.contains("dummy-key"), "{seen}");
}
