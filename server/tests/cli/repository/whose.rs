use super::{FORMATS, after, check, go_as_told, reasons, repository, rows, told};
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

        assert_eq!(told(&sandbox, &call), "");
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
    check("files", script, &["./release"], "main goes back");

    let sandbox = repository("files");
    sandbox.add_program("tidy", "#!/bin/sh\ngit branch -D side\n");
    sandbox.agent().run("Tidy", |agent| agent.shell("tidy"));
    assert_contains(&rows(&sandbox.go_partly(Sandbox::BACK).plan), "not certainly by the agent");
    sandbox.go(&[Sandbox::BACK, &["--include", ".git/refs/heads/side"]].concat());
    sandbox.sh("git rev-parse --verify side");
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
    let plan = sandbox.back().plan;
    assert_eq!(Vec::from_iter(plan.git.iter().map(|row| &row.path)), [".git/refs/heads/side"]);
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
        assert_contains(&told(&sandbox, &call), "pulled into main");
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

/// The person runs `meanwhile` during a script of the agent's, which has edited `own` before.
fn during_script(set_up: &str, script: &str, meanwhile: &str) -> Sandbox {
    let sandbox = repository("files");
    sandbox.write("script", script);
    sandbox.sh(set_up);
    sandbox.agent().run("Work", |agent| {
        agent.write("own", "agent\n");
        let call = agent.begin_shell("sh script");
        sandbox.sh(meanwhile);
        agent.finish_shell(call)
    });
    sandbox
}

#[test]
fn the_persons_merge_pop_or_commit_during_a_script_is_not_the_agents() {
    let ahead = "git switch -qc ahead; echo mine > b; git commit -qam mine; git switch -q main";
    let reads =
        "# Needs git installed.\necho \"$(git -C . rev-parse HEAD)\"; git branch --show-current";
    for (set_up, script, meanwhile) in [
        (ahead, "true", "git merge ahead"),
        ("echo mine > b; git stash -q", "true", "git stash pop"),
        ("echo mine > b", reads, "git commit -qm mine b"),
        ("echo mine > b", "python3 -c \"print(['git', 'status'])\"", "git commit -qm mine b"),
    ] {
        let sandbox = during_script(set_up, script, meanwhile);

        sandbox.back();
        assert_eq!((sandbox.exists("own"), &*sandbox.read("b")), (false, "mine\n"));
    }

    let sandbox = during_script("echo mine > b; git stash -q", "true", "git stash drop");
    assert_contains(&rows(&sandbox.go_partly(Sandbox::BACK).plan), "Keep: the stash");
}

#[test]
fn what_the_person_commits_during_a_script_is_kept_and_named() {
    for switch in ["", "git switch -qc mine"] {
        let meanwhile = format!(
            "{switch}\nmkdir new; echo mine > new/todo; git add new own; git mv b B; git commit -qm mine"
        );
        let sandbox = during_script("", "echo output > output", &meanwhile);

        sandbox.go_partly(Sandbox::BACK);
        assert_eq!(sandbox.sh("git status --short"), " D own\n?? script\n");
    }
}

#[test]
fn a_merge_between_a_stash_and_its_pop() {
    check(
        "files",
        "sed -i 's/line 40/mine/' a",
        &["git stash", "git merge -X theirs side", "git stash pop"],
        "main goes back",
    );
}

#[test]
fn git_in_a_scripts_helper_is_the_agents_too() {
    let scripts = "mkdir ci; echo 'git commit -qam release; git tag v2' > ci/lib.sh
        echo 'echo 2 > b; . \"$(dirname $0)/lib.sh\"' > ci/ship";
    check("files", scripts, &["sh ci/ship"], "main goes back");
}

#[test]
fn a_commit_that_the_person_has_taken_over_is_named() {
    for (call, then) in [
        (
            "git switch -qc topic; echo 2 > b; git commit -qam work",
            "git switch -q main; git merge -q topic; git branch -d topic",
        ),
        (
            "git switch -q --detach; echo 2 > b; git commit -qam work",
            "git commit -qm mine --allow-empty",
        ),
    ] {
        let sandbox = after("", call, then);
        go_as_told(&sandbox, Sandbox::BACK, "it takes a new commit");
        assert_eq!(sandbox.sh("git show HEAD:b; git status --short"), "new\n");
    }
}

#[test]
fn the_advice_never_commits_the_persons_unfinished_edits() {
    let then = "git commit -qm mine --allow-empty; sed -i 's/line 40/mine/' a";
    let sandbox = after("", "sed -i 's/line 20/agent/' a; git commit -qam work", then);
    assert_contains(&reasons(&sandbox.go_partly(Sandbox::BACK)), "`git add -p`");
}

#[test]
fn a_redo_brings_the_agents_branch_back_although_the_person_has_committed() {
    let sandbox = after("", "git switch -qc topic; echo 2 > b; git commit -qam work", "");
    sandbox.back();
    sandbox.sh("git commit -qm mine --allow-empty");
    sandbox.go_partly(&["redo"]);
    assert_eq!(sandbox.sh("git show topic:b; git log -1 --format=%s"), "2\nmine\n");
}
