//! Ignored data and large files.

use std::fs::File;

use turnback_protocol::Verdict;

use super::{
    assert_reversible, configure, noise, project, run_script, stop_copying_behind, unprotected,
    wait_for_copies,
};
use crate::support::{Sandbox, assert_contains, planned, verdict};

const HARMS: [&str; 8] = [
    "mv data/labels.csv labels.csv",
    "rm -rf data model.bin",
    "git clean -fdxq",
    "echo id > data/labels.csv",
    "printf x | dd of=model.bin bs=1 seek=500000 conv=notrunc",
    "sed -i s/cat/dog/ data/labels.csv",
    "mv data/images/1 data/images/2",
    "rm -r data/images; chmod 600 data/labels.csv",
];

#[test]
fn what_a_command_or_a_script_deletes_overwrites_or_replaces_comes_back() {
    for harm in HARMS {
        eprintln!("{harm}");
        let named = project();
        let run = || drop(named.agent().run("Tidy", |agent| agent.shell(harm)));
        assert_reversible(&named, || named.picture(), run);

        let opaque = project();
        opaque.turnback(&["checkpoint"]).exits(0);
        wait_for_copies(&opaque);
        assert_reversible(&opaque, || opaque.picture(), || drop(run_script(&opaque, harm)));
    }
}

#[test]
fn what_a_command_names_comes_back_although_nothing_was_copied_ahead() {
    for harm in HARMS {
        eprintln!("{harm}");
        let sandbox = project();
        stop_copying_behind(&sandbox);
        let run = || drop(sandbox.agent().run("Tidy", |agent| agent.shell(harm)));
        assert_reversible(&sandbox, || sandbox.picture(), run);
    }
}

#[test]
fn a_tracked_file_over_the_size_limit_comes_back() {
    let sandbox = project();
    configure(&sandbox, "max-file-bytes = 100000");
    sandbox.write("video", noise(1, 900_000));
    let run = || drop(sandbox.agent().run("Cut", |agent| agent.shell("truncate -s 500000 video")));
    assert_reversible(&sandbox, || sandbox.picture(), run);
}

#[test]
fn it_comes_back_with_its_old_time_also_after_a_restart() {
    let sandbox = project();
    sandbox.sh("touch -d '2020-02-02 02:02:02' data/labels.csv model.bin");
    let times = || sandbox.sh("stat -c %y data/labels.csv model.bin");
    let before = times();
    sandbox.agent().run("Tidy", |agent| agent.shell("git clean -fdx"));

    sandbox.stop_daemon();
    sandbox.back();
    assert_eq!(times(), before);
}

#[test]
fn a_deleted_folder_is_one_row_that_can_be_left_out() {
    let sandbox = project();
    sandbox.agent().run("Tidy", |agent| agent.shell("git clean -fdx"));

    let plan = sandbox.preview(Sandbox::BACK);
    let rows = plan.files.iter().filter(|file| file.part_of.is_none());
    assert_eq!(Vec::from_iter(rows.map(|file| &*file.change.path)), ["data", "model.bin"]);
    assert_eq!(planned(&plan, "data").reason.as_deref(), Some("with 13 files"));
    sandbox.go(&[Sandbox::BACK, &["--exclude", "data"]].concat());
    assert!(sandbox.exists("model.bin") && !sandbox.exists("data"));
}

#[test]
fn new_files_stay_and_the_persons_later_version_is_a_conflict() {
    let sandbox = project();
    sandbox.agent().run("Tidy", |agent| {
        agent.shell("echo id > data/labels.csv; echo upload > data/new; rm data/images/1")
    });
    sandbox.write("data/labels.csv", "id\nmine\n");

    let plan = sandbox.go_partly(Sandbox::BACK).plan;
    assert_eq!(verdict(&plan, "data/labels.csv"), Verdict::Conflict);
    assert_eq!(sandbox.sh("cat data/labels.csv data/new"), "id\nmine\nupload\n");
    assert!(sandbox.exists("data/images/1"));

    sandbox.go(&[Sandbox::BACK, &["--overwrite"]].concat());
    assert_eq!(sandbox.read("data/labels.csv"), "id,label\n1,cat\n");
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("data/labels.csv"), "id\nmine\n");
}

#[test]
fn what_the_person_changes_between_calls_stays() {
    let sandbox = project();
    let mut agent = sandbox.agent();
    agent.run("Edit", |agent| agent.shell("echo 2 > app.py"));
    sandbox.sh("rm data/images/3; echo 2,dog >> data/labels.csv");
    let mine = sandbox.picture();
    agent.run("Tidy", |agent| agent.shell("rm -r data"));

    sandbox.back();
    sandbox.write("app.py", "2\n");
    sandbox.assert_looks_like(&mine);
}

#[test]
fn a_file_that_a_program_has_open_for_writing_is_not_replaced_under_it() {
    let sandbox = project();
    sandbox.agent().run("Reset", |agent| agent.shell("echo id > data/labels.csv"));
    let _server = File::options().append(true).open(sandbox.path("data/labels.csv")).unwrap();

    let plan = sandbox.go_partly(Sandbox::BACK).plan;
    assert_contains(planned(&plan, "data/labels.csv").reason.as_ref().unwrap(), "has it open");
    assert_eq!(sandbox.read("data/labels.csv"), "id\n");
}

#[test]
fn a_cache_is_not_kept_and_its_cure_is_named() {
    let sandbox = project();
    sandbox.write("package.json", "{\"dependencies\": {\"x\": \"1\"}}\n");
    sandbox.write("node_modules/x/index.js", "only in the cache\n");
    let mut agent = sandbox.agent();
    agent.run("Drop x", |agent| agent.edit("package.json", "\"x\": \"1\"", ""));
    assert_contains(&sandbox.preview(Sandbox::BACK).notes.join("\n"), "`npm install`");

    agent.run("Tidy", |agent| agent.shell("rm -r node_modules"));
    let plan = sandbox.preview(&["revert", "run:2"]);
    assert_contains(planned(&plan, "node_modules").reason.as_ref().unwrap(), "`npm install`");
    assert!(!sandbox.store_holds("only in the cache"));
}

#[test]
fn status_says_what_is_protected_and_why_the_rest_is_not() {
    let sandbox = project();
    configure(&sandbox, "exclude = ['keys/']");
    sandbox.sh("echo 'pg/\ndist/' >> .gitignore; mkdir -p keys pg dist node_modules/x; touch keys/a pg/PG_VERSION dist/a");
    sandbox.turnback(&["checkpoint"]).exits(0);
    wait_for_copies(&sandbox);

    let protected = "2 files, 14 more that git ignores or that are large (1.0 MiB), the repository";
    assert_eq!(sandbox.status().protection, protected);
    assert_contains(&sandbox.sh("turnback status"), protected);
    let reasons =
        ["dist: a build's", "keys: `capture.exclude`", "node_modules: a cache", "pg: a database"];
    let lines = unprotected(&sandbox);
    assert_eq!(lines.lines().count(), reasons.len(), "{lines}");
    lines.lines().zip(reasons).for_each(|(line, reason)| assert_contains(line, reason));
}

#[test]
fn results_among_a_builds_outputs_come_back() {
    let set_up = "echo 'out/\ndist/' >> .gitignore; mkdir out dist; echo 0.97 | tee out/results dist/a dist/b";
    for harm in ["echo bad > dist/a", "rm dist/b out/results", "cp app.py dist/a"] {
        let sandbox = project();
        sandbox.sh(set_up);
        let run = || drop(sandbox.agent().run("Tidy", |agent| agent.shell(harm)));
        assert_reversible(&sandbox, || sandbox.picture(), run);
    }
}
