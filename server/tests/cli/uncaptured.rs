//! Damage that no snapshot can undo is named, and is no success.

use turnback_protocol::Verdict;

use crate::support::{Sandbox, assert_contains, verdict};

/// A project with an ignored folder that is not protected, and a folder of the person's beside it.
fn project() -> Sandbox {
    let sandbox =
        Sandbox::with_files(&[(".gitignore", "data/\n*.bin\napp\n"), ("data/rows", "1\n")]);
    sandbox.write("../documents/thesis.txt", "months\n");
    sandbox.write("../documents/notes.txt", "weeks\n");
    sandbox.switch_protection_off();
    sandbox
}

#[test]
fn harm_to_a_path_that_the_command_spells_out_is_named() {
    for (command, path) in [
        ("sed -i s/1/2/ data/rows", "data/rows"),
        ("rm data/*", "data/rows"),
        ("find data -type f | xargs rm", "data"),
        ("echo 'echo 2 > data/rows' > ../tmp/script; sh ../tmp/script", "data"),
        ("cd ../other && git reset -q --hard", "other"),
        ("git -C ../other commit -qam mine", "other"),
        ("sed -i s/1/2/ node_modules/x.js", "node_modules/x.js"),
    ] {
        let sandbox = project();
        sandbox.write("node_modules/x.js", "1\n");
        sandbox.sh("git init -q ../other; cd ../other; echo 1 > a; git add a; git commit -qm a; echo 22 > a");
        let call = sandbox.agent().run("Tidy", |agent| agent.shell(command));

        let row = sandbox.timeline().call(&call).gaps[0].path.clone().unwrap();
        assert!(row.ends_with(path), "{command}: {row}");
        let outcome = sandbox.go_partly(Sandbox::BACK);
        assert_eq!(outcome.plan.gaps[0].path.as_ref(), Some(&row));
        assert_contains(&outcome.plan.gaps[0].reason, "backup");
        assert_contains(&outcome.notice, path);
        sandbox.go(&[Sandbox::BACK, &["--exclude", &row]].concat());
    }
}

#[test]
fn a_file_that_was_made_from_something_now_lost_is_kept() {
    let sandbox = project();
    sandbox.add_program("convert", "#!/bin/sh\ntr 1 2 < data/rows > converted; rm data/rows\n");
    sandbox.agent().run("Fetch", |agent| {
        // Between disks, `mv` does just this.
        agent.shell("cp ../documents/thesis.txt . && rm ../documents/thesis.txt");
        agent.shell("convert");
    });

    assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "thesis.txt"), Verdict::Keep);
    assert_eq!(sandbox.sh("cat thesis.txt converted"), "months\n2\n");
}

#[test]
fn what_the_person_has_put_back_or_a_build_has_made_again_is_no_loss() {
    let sandbox = project();
    sandbox.sh("echo 'dist/\n__pycache__/' >> .gitignore; mkdir dist __pycache__; touch dist/a __pycache__/a");
    sandbox
        .agent()
        .run("Tidy", |agent| agent.shell("mv ../documents ../papers; rm -r dist __pycache__"));
    assert_contains(&sandbox.go_partly(Sandbox::BACK).notice, "dist");

    sandbox.sh("mv ../papers ../documents; mkdir dist");
    sandbox.back();
}

#[test]
fn what_is_new_unharmed_or_the_agents_own_scratch_is_no_loss() {
    let sandbox = project();
    sandbox.agent().run("Work", |agent| {
        agent.shell(
            "cp .gitignore ../documents; mkdir -p ../documents/more data; echo 1 > data/new",
        );
        agent.shell("grep -rl months ../documents data | xargs sh -c 'cat \"$@\"' sh; true");
        agent.shell("rm -f ../documents/missing; false && rm ../documents/thesis.txt; true");
        agent.shell(
            "sleep 0.05; mkdir \"$TMPDIR/try\"; echo 1 > ../tmp/try/out; echo 1 > ../tmp/out",
        );
        agent.shell("echo 2 > ../tmp/try/out; echo 2 > ../tmp/out; rm -r ../tmp/try");
    });

    assert_eq!(sandbox.back().plan.gaps, []);
}

#[test]
fn a_rewritten_ignored_file_is_a_loss_unless_a_build_makes_it() {
    let sandbox = project();
    sandbox.sh("printf 'a\\0' > model.bin; cp /bin/true app");
    let mut agent = sandbox.agent();
    agent.run("Build", |agent| agent.shell("cp /bin/false app"));
    assert_eq!(verdict(&sandbox.back().plan, "app"), Verdict::Stay);

    let call = agent.run("Train", |agent| agent.shell("printf 'bb\\0' > model.bin"));
    let plan = sandbox.go_partly(&["revert", &call]).plan;
    assert_eq!(verdict(&plan, "model.bin"), Verdict::Unrestorable);
    assert_eq!(sandbox.timeline().call(&call).gaps.len(), 1);
}

#[test]
fn an_outside_file_that_a_file_tool_edited_is_left_over_but_a_new_one_is_not() {
    let sandbox = project();
    let [old, new] = ["thesis.txt", "plan.md"].map(|name| sandbox.outside("documents").join(name));
    let mut agent = sandbox.agent();
    agent.run("Plan", |agent| agent.write(new.to_str().unwrap(), "plan\n"));
    sandbox.back();

    let call = agent.run("Edit", |agent| agent.edit(old.to_str().unwrap(), "months", "days"));
    assert_contains(&sandbox.go_partly(&["revert", &call]).notice, "thesis.txt");
}
