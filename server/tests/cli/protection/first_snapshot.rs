//! A large first snapshot lets the agent go before it has read the files, and loses none of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use turnback_engine::store::{ObjectId, Packs, Store};
use turnback_protocol::MadeLane;

use super::run_script;
use crate::support::{Sandbox, wait_for};

/// It overwrites every file in place, without naming one.
const OVERWRITE: &str =
    "for file in $(find . -name .git -prune -o -type f -print); do echo gone > $file; done";

/// With enough in it that reading is put off, which a gate then holds up.
fn large(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_files(files);
    for number in 0..3 {
        sandbox.write(format!("books/{number}"), format!("page of {number}\n").repeat(900_000));
    }
    sandbox.let_age("books/2");
    sandbox.write("../gates/read", "");
    sandbox.set_variable("TURNBACK_TEST_GATES", sandbox.outside("gates"));
    sandbox
}

/// Also starts the daemon, without root's right to write in a read-only pack.
fn commit_and_pack(sandbox: &Sandbox) {
    sandbox.commit();
    sandbox.sh("git repack -qad");
    let is_root = rustix::process::geteuid().is_root();
    let prefix = if is_root { "setpriv --bounding-set=-dac_override" } else { "" };
    sandbox.sh(&format!("{prefix} turnback status"));
}

fn let_read(sandbox: &Sandbox) {
    fs::remove_file(sandbox.outside("gates/read")).unwrap();
}

fn store(sandbox: &Sandbox) -> PathBuf {
    sandbox.status().store.into()
}

fn borrowed(sandbox: &Sandbox) -> BTreeSet<ObjectId> {
    let all = Store::read(&store(sandbox)).unwrap().all_borrowed().unwrap();
    all.into_iter().map(|(id, _)| id).collect()
}

fn id(sandbox: &Sandbox, path: &str) -> ObjectId {
    ObjectId::of(&fs::read(sandbox.path(path)).unwrap())
}

fn linked_packs(sandbox: &Sandbox) -> Vec<PathBuf> {
    Packs::list(&Packs::folder(&store(sandbox)))
}

#[test]
fn only_what_git_has_byte_for_byte_is_borrowed() {
    let attributes = "*.lfs filter=lfs\n*.txt text\n*.c ident\n";
    let sandbox = large(&[
        (".gitattributes", attributes),
        ("plain", "as in git\n"),
        ("picture.lfs", "as long as its pointer\n"),
        ("windows.txt", "line\r\nends\r\n"),
        ("version.c", "$Id: 1 $\n"),
        ("stale", "one\n"),
        ("overlooked", "two\n"),
        ("racy", "six\n"),
    ]);
    sandbox.sh(
        "git init -qb main --object-format=sha256; git config filter.lfs.clean 'tr a-z n-za-m'",
    );
    commit_and_pack(&sandbox);
    sandbox.sh("git update-index --assume-unchanged overlooked
         touch -r stale ../time; echo ONE > stale; touch -r ../time stale
         echo TWO > overlooked; echo new > untracked
         echo ten > racy; git add racy; git repack -qd; touch -r racy .git/index");
    sandbox.let_age("racy");
    let before = sandbox.picture();
    let in_git = [".gitattributes", "plain", "books/0", "books/1", "books/2"];
    let in_git = in_git.map(|path| id(&sandbox, path));

    run_script(&sandbox, OVERWRITE);

    assert_eq!(borrowed(&sandbox), in_git.into());
    let_read(&sandbox);
    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn nothing_is_borrowed_from_a_pack_that_can_be_written_or_that_a_filter_may_have_filled() {
    for (doubt, harm) in [
        ("chmod u+w .git/objects/pack/*", "truncate -s0 .git/objects/pack/* books/* notes"),
        ("git config filter.rot.clean 'tr a-z n-za-m'", "truncate -s0 books/* notes"),
    ] {
        let sandbox = large(&[("notes", "mine\n")]);
        commit_and_pack(&sandbox);
        sandbox.sh(doubt);
        let before = sandbox.picture();

        run_script(&sandbox, harm);

        assert_eq!(borrowed(&sandbox), BTreeSet::new());
        let_read(&sandbox);
        sandbox.try_going(Sandbox::BACK);
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn a_store_that_a_call_deletes_gets_its_packs_back() {
    let sandbox = large(&[("notes", "mine\n")]);
    commit_and_pack(&sandbox);
    let_read(&sandbox);
    let mut agent = sandbox.agent();
    agent.prompt("Tidy");
    wait_for("the reading", || borrowed(&sandbox).len() == 4);

    let call = agent.begin_shell("rm -rf ../turnback/projects notes || true");
    agent.finish_shell(call);
    agent.stop("Done.");

    sandbox.try_going(Sandbox::BACK);
    assert_eq!(sandbox.read("notes"), "mine\n");
}

#[test]
fn borrowed_content_outlasts_the_repository_and_the_daemon() {
    let sandbox = large(&[("notes", "mine\n")]);
    commit_and_pack(&sandbox);
    let before = sandbox.picture();
    sandbox.add_program("tidy", &format!("#!/bin/sh -e\n{OVERWRITE}\n"));
    let mut agent = sandbox.agent();
    agent.prompt("Tidy");
    let call = agent.begin_shell("rm -rf .git; tidy");

    sandbox.stop_daemon();
    agent.finish_shell(call);
    agent.stop("Done.");

    let_read(&sandbox);
    sandbox.back();
    sandbox.assert_looks_like(&before);
    sandbox.sh("git fsck --no-dangling");
    sandbox.assert_verifies();
}

#[test]
fn a_partial_clone_and_a_submodule_lend_what_they_have() {
    let sandbox = large(&[("library/code", "shared\n")]);
    sandbox.sh("cd library; git init -qb main; git add .; git commit -qm one; git repack -qad");
    commit_and_pack(&sandbox);
    sandbox.sh("git config uploadpack.allowFilter true; cp -a . ../origin; rm -rf .git books
         git clone -qn --filter=blob:none \"file://$PWD/../origin\" ../clone; mv ../clone/.git .
         git checkout -q main; rm -rf ../origin");
    sandbox.let_age("books/2");
    sandbox.sh("git update-index -q --really-refresh --force-write-index");
    let (before, code) = (sandbox.picture(), id(&sandbox, "library/code"));

    run_script(&sandbox, OVERWRITE);

    assert_eq!((borrowed(&sandbox).len(), borrowed(&sandbox).contains(&code)), (4, true));
    let_read(&sandbox);
    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn without_git_what_a_call_may_destroy_is_made_sure_of_first() {
    let [mine, one] = ["mine\n", "one\n"].map(|line| line.repeat(1000));
    let edited = format!("{mine}two\n");
    let sandbox = large(&[("notes", &mine), ("old/a", &one), ("edited", &edited), ("tiny", "1")]);
    let tagged = sandbox.path("old/a");
    rustix::fs::setxattr(&tagged, "user.tag", b"red", rustix::fs::XattrFlags::empty()).unwrap();
    let before = sandbox.picture();
    sandbox.add_program("tidy", &format!("#!/bin/sh -e\n{OVERWRITE}\n"));

    sandbox.agent().run("Tidy", |agent| {
        agent.edit("edited", "two", "three");
        agent.shell("rm -r old; echo gone > notes");
        let stored = Store::read(&store(&sandbox)).unwrap();
        assert!(!stored.has(id(&sandbox, "books/0")).unwrap());
        agent.shell("tidy");
    });
    sandbox.sh(&format!("kill -KILL {}", sandbox.status().pid));

    let_read(&sandbox);
    sandbox.back();
    sandbox.assert_looks_like(&before);
    assert_eq!(rustix::fs::getxattr(&tagged, "user.tag", &mut [0; 9]), Ok(3));
}

#[test]
fn the_rest_is_read_by_itself_and_makes_no_change() {
    let sandbox = large(&[("notes", "mine\n")]);
    commit_and_pack(&sandbox);
    let call = sandbox.agent().run("Look", |agent| agent.shell("ls"));
    let events = sandbox.labels(&[]);

    let_read(&sandbox);
    wait_for("the reading", || borrowed(&sandbox).len() == 4);

    assert_eq!(sandbox.labels(&[]), events);
    assert_eq!(sandbox.turnback(&["show", &format!("{call}:notes")]).exits(0).stdout, "mine\n");
    let lane = PathBuf::from(sandbox.json::<MadeLane>(&["lane", "new", "other"]).lane.root);
    assert_eq!(fs::read_to_string(lane.join("books/1")).unwrap(), sandbox.read("books/1"));
}

#[test]
fn a_pack_that_git_has_let_go_of_goes_too() {
    let sandbox = large(&[("key", "not-a-key-51f0\n"), ("notes", "mine\n")]);
    commit_and_pack(&sandbox);
    let_read(&sandbox);
    let call = sandbox.agent().run("Look", |agent| agent.shell("ls"));
    sandbox.turnback(&["gc"]).exits(0);
    let (old_packs, book) = (linked_packs(&sandbox), id(&sandbox, "books/0"));

    sandbox.sh("git rm -q key notes; turnback forget key --yes; git commit -q --amend -m work
         git reflog expire --expire=now --all; git gc -q --prune=now");
    sandbox.turnback(&["forget", "key", "--yes"]).exits(0);

    assert!(linked_packs(&sandbox).iter().all(|pack| !old_packs.contains(pack)));
    assert_eq!((borrowed(&sandbox).len(), borrowed(&sandbox).contains(&book)), (3, true));
    assert_eq!(sandbox.turnback(&["show", &format!("{call}:notes")]).exits(0).stdout, "mine\n");
    assert!(!sandbox.store_holds("not-a-key-51f0"));
    sandbox.assert_verifies();
}

#[test]
fn a_store_on_another_disk_holds_the_packs_open() {
    let other_disk = tempfile::tempdir_in("/dev/shm").unwrap();
    let sandbox = large(&[("notes", "mine\n")]);
    sandbox.set_variable("TURNBACK_HOME", other_disk.path().join("turnback"));
    commit_and_pack(&sandbox);
    let before = sandbox.picture();

    sandbox.add_program("tidy", &format!("#!/bin/sh -e\n{OVERWRITE}\n"));
    sandbox.agent().run("Tidy", |agent| agent.shell("rm -rf .git; tidy"));

    assert_eq!(borrowed(&sandbox), BTreeSet::new());
    let_read(&sandbox);
    sandbox.back();
    sandbox.assert_looks_like(&before);
}
