use super::{FORMATS, check, go_as_told, is_marked, reasons, repository};
use crate::support::{Sandbox, assert_contains, lines};

const PERSONS_EDITS: &str = "echo mine > b; echo staged > d";
const PERSONS_GIT_WORK: &str = "git commit -qam mine; git switch -qc mine; git tag v2; git add d";

#[test]
fn the_persons_git_work_during_a_call_is_not_the_agents() {
    for (format, command, more) in [
        ("files", "npm test 2>&1 | tail -8", "git branch -D side; git commit --amend -m other"),
        ("reftable", "npm test", "git reset --soft HEAD~1"),
        ("files", "git status && git branch --show-current && sleep 0", "git tag -d v1"),
        ("files", "npm install", ""),
    ] {
        let sandbox = repository(format);
        sandbox.add_program("npm", "#!/bin/sh\n");
        sandbox.sh(PERSONS_EDITS);
        let call = sandbox.agent().run("Test", |agent| {
            agent.write("own", "agent\n");
            let call = agent.begin_shell(command);
            sandbox.sh(&format!("{PERSONS_GIT_WORK}; {more}"));
            agent.finish_shell(call)
        });

        assert!(!is_marked(&sandbox, &call));
        sandbox.back();
        assert_eq!((sandbox.exists("own"), &*sandbox.read("b")), (false, "mine\n"));
    }
}

#[test]
fn the_persons_git_work_between_calls_is_not_the_agents() {
    let sandbox = repository("files");
    sandbox.sh(PERSONS_EDITS);
    sandbox.agent().run("Work", |agent| {
        agent.write("own", "agent\n");
        agent.shell("git add own; git reset");
        sandbox.sh(PERSONS_GIT_WORK);
        agent.shell("git stash; git stash pop");
    });

    sandbox.back();
    assert_eq!(sandbox.sh("git status --short --branch"), "## mine\nA  d\n");
}

#[test]
fn a_commit_in_another_worktree_is_not_this_calls() {
    for format in FORMATS {
        let sandbox = repository(format);
        sandbox.sh("git worktree add -q ../other side");
        sandbox.agent().run("Work", |agent| {
            let call = agent.begin_shell("git checkout -- a");
            sandbox.sh("cd ../other; git commit -qm there --allow-empty");
            agent.finish_shell(call)
        });
        sandbox.back();
    }
}

#[test]
fn a_script_that_runs_git_is_the_agent() {
    let script =
        "printf '#!/bin/sh\\necho 2 > b; git commit -qam release\\n' > release; chmod +x release";
    check("files", script, &["./release"], "stays on the branch main");

    let sandbox = repository("files");
    sandbox.add_program("tidy", "#!/bin/sh\ngit branch -D side\n");
    sandbox.agent().run("Tidy", |agent| agent.shell("tidy"));
    go_as_told(&sandbox, Sandbox::BACK, "while it ran, the branch side, which was at");
}

#[test]
fn a_call_that_waited_for_permission_has_what_it_did_once_it_ran() {
    let sandbox = repository("files");
    let mut agent = sandbox.agent();
    agent.run("Denied", |agent| {
        let call = agent.begin_shell("git branch -D side");
        agent.ask_permission(&call);
        sandbox.sh("git tag -d v1");
        agent.deny(call)
    });
    assert!(!sandbox.preview(Sandbox::BACK).partial);

    agent.run("Allowed", |agent| {
        let call = agent.begin_shell("true || git branch -D side");
        agent.ask_permission(&call);
        // The command does its work before anything tells that it was let through.
        sandbox.sh("git branch -D side");
        sandbox.timeline();
        agent.finish_shell(call)
    });
    assert_contains(&reasons(&sandbox.go_partly(Sandbox::BACK)), "the branch side");
}

#[test]
fn pulled_commits_and_tags_stay_but_not_the_agents_commit_beneath_them() {
    let theirs = "git clone -q ../remote ../teammate; cd ../teammate; echo theirs > b; git commit -qam theirs
        git tag v2; git push -q origin main v2";
    for (format, pull) in [
        ("files", "git pull --no-rebase origin main"),
        ("reftable", "git pull --rebase origin main"),
        ("files", "git fetch && git rebase origin/main"),
        ("files", "git fetch && git merge origin/main"),
        ("files", "git fetch && git pull --rebase origin main"),
    ] {
        let sandbox = repository(format);
        sandbox.sh(&format!("git commit -qm mine --allow-empty; {theirs}"));
        let call = sandbox.agent().run("Update", |agent| agent.shell(pull));
        sandbox.back();
        assert!(!is_marked(&sandbox, &call));
        assert_eq!(sandbox.read("b"), "theirs\n");
    }

    let sandbox = repository("files");
    sandbox.sh(theirs);
    sandbox.agent().run("Work", |agent| {
        agent.edit("a", "line 20", "agent");
        agent.shell("git commit -am work && git pull --rebase origin main");
    });
    go_as_told(&sandbox, Sandbox::BACK, "has been built upon");
    assert_eq!(sandbox.sh("git show HEAD:a HEAD:b"), lines(&[(1, "main")]) + "theirs\n");
}
