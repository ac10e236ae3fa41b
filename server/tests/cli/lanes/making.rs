//! Making lanes: from a checkpoint, the present or a commit.

use turnback_protocol::{Deletion, ErrorCode, MadeLane};

use super::{assert_no_trace, new_lane, picture, sh_in, worked_in};
use crate::support::{Sandbox, assert_contains};

#[test]
fn lanes_come_from_the_present_from_a_commit_and_onto_another_base() {
    let (sandbox, _, call, _) = worked_in();
    picture(&new_lane(&sandbox, &[])).assert_same_as(&sandbox.picture());
    assert_eq!(new_lane(&sandbox, &[]).name, "project-fork-2");

    let clean = new_lane(&sandbox, &["topic/clean", "--commit", "HEAD"]);
    assert_eq!(sh_in(&sandbox, &clean, "git status --short; ls"), "a\ngone\n");
    sh_in(&sandbox, &clean, "echo newer > b; git add b; git commit -qm b");

    let moved = new_lane(&sandbox, &["moved", "--at", &call, "--base", "topic/clean"]);
    assert_eq!(
        sh_in(&sandbox, &moved, "git log -1 --format=%s; cat b; head -1 a"),
        "b\nnewer\nline first\n"
    );
}

#[test]
fn copied_files_are_to_git_and_to_the_timeline_what_they_were_in_the_source() {
    let files = ["clean", "edited", "disguised", "staged"].map(|name| (name, "old\n"));
    let sandbox = Sandbox::with_files(&files);
    sandbox.sh("touch -t 202001010000 *");
    sandbox.write(".gitignore", "");
    sandbox.let_age(".gitignore");
    sandbox.commit();
    sandbox.sh("for f in edited disguised staged; do echo new > $f; done; git add staged");
    sandbox.sh("touch -t 202001010000 disguised; touch aged");
    sandbox.let_age("aged");

    let lane = new_lane(&sandbox, &[]);

    picture(&lane).assert_same_as(&sandbox.picture());
    // This command trusts the index, and refreshes nothing.
    assert_eq!(sh_in(&sandbox, &lane, "git diff-files --name-only"), "disguised\nedited\nstaged\n");
    assert_eq!(sh_in(&sandbox, &lane, "date -r clean +%Y"), "2020\n");
    sh_in(&sandbox, &lane, "echo own > clean");
    assert_eq!(sandbox.read("clean"), "old\n");
    picture(&new_lane(&sandbox, &["second", "--from", &lane.name])).assert_same_as(&picture(&lane));
}

#[test]
fn a_taken_or_invalid_name_and_an_overlapping_base_leave_no_trace() {
    let (sandbox, ..) = worked_in();
    assert_contains(&sandbox.refused(&["lane", "new", "main"]).message, "exists");
    assert_contains(&sandbox.refused(&["lane", "new", "my lane?"]).hint, "my-lane");
    assert_contains(&sandbox.refused(&["lane", "new", "main/below"]).message, "main");
    assert_eq!(sandbox.refused(&["lane", "new", "--commit", "nowhere"]).code, ErrorCode::NotFound);
    let other = sandbox.sh("git commit-tree -p HEAD -m empty $(git mktree < /dev/null)");
    assert_contains(&sandbox.refused(&["lane", "new", "--base", other.trim()]).hint, "overlap");
    assert_no_trace(&sandbox);
}

#[test]
fn no_commit_and_a_stopped_rebase_are_refused_and_a_detached_head_works() {
    let sandbox = Sandbox::with_files(&[("a", "1")]);
    sandbox.sh("git init -qb main");
    assert_contains(&sandbox.refused(&["lane", "new"]).message, "no commit");

    sandbox.commit();
    sandbox.sh("echo 2 > a; git commit -qam 2; git checkout -q --detach HEAD~; echo 3 > a; git commit -qam 3");
    assert_eq!(new_lane(&sandbox, &[]).commit.unwrap(), sandbox.sh("git rev-parse HEAD").trim());

    sandbox.sh("! git rebase main");
    assert_contains(&sandbox.refused(&["lane", "new"]).message, "a rebase");
    assert_contains(&sandbox.refused(&["undo", "--yes"]).message, "a rebase");
}

#[test]
fn a_submodule_has_its_files_and_the_note_says_what_it_lacks() {
    let sandbox = Sandbox::with_files(&[("../library/code", "code")]);
    sandbox.sh("cd ../library; git init -q; git add .; git commit -qm l; cd ../project; git init -qb main; \
                git -c protocol.file.allow=always submodule -q add ../library");
    sandbox.commit();

    let made: MadeLane = sandbox.json(&["lane", "new"]);

    picture(&made.lane).assert_same_as(&sandbox.picture());
    assert_contains(&made.notes.join(" "), "no history: \"library\"");
    assert_eq!(sh_in(&sandbox, &made.lane, "git status --short"), "");
}

#[test]
fn a_plain_folder_never_reaches_the_repository_of_dotfiles_above_it() {
    let sandbox = Sandbox::with_files(&[("../home/plain/a", "a"), ("../home/.profile", "1")]);
    sandbox.sh("cd; git init -qb main; git add .profile; git commit -qm 1; echo 2 > .profile; git commit -qam 2");
    let plain = sandbox.outside("home/plain");
    for option in ["--base", "--commit"] {
        let arguments = ["lane", "new", option, "HEAD~", "-C", plain.to_str().unwrap()];
        assert_eq!(sandbox.refused(&arguments).code, ErrorCode::NotFound);
    }
    assert_eq!(sandbox.sh("cd; cat .profile; git branch"), "2\n* main\n");
}

#[test]
fn a_lane_from_the_present_has_an_edit_that_no_watcher_heard_of() {
    let sandbox = Sandbox::with_files(&[("deep/a", "old\n")]);
    sandbox.sh("ln deep/a ../other-name; turnback checkpoint; echo newer > ../other-name");

    let lane = new_lane(&sandbox, &["copy"]);

    assert_eq!(sh_in(&sandbox, &lane, "cat deep/a"), "newer\n");
}

#[test]
fn head_as_a_base_is_the_sources_own() {
    let (sandbox, ..) = worked_in();
    let head = sh_in(
        &sandbox,
        &new_lane(&sandbox, &["other"]),
        "git commit -qam work; git rev-parse HEAD",
    );
    for option in ["--base", "--commit"] {
        let lane = new_lane(&sandbox, &["--from", "other", option, "HEAD"]);
        assert_eq!(lane.commit.unwrap(), head.trim());
    }
}

#[test]
fn a_lane_from_a_sparse_checkout_is_as_sparse() {
    let sandbox =
        Sandbox::with_files(&[("web/a", "a"), ("web/gone", "x"), ("api/b", "b"), ("doc/c", "c")]);
    sandbox.commit();
    sandbox.sh("git sparse-checkout init --cone; git sparse-checkout set web doc; rm web/gone");

    let lane = new_lane(&sandbox, &["other"]);

    picture(&lane).assert_same_as(&sandbox.picture());
    assert_eq!(sh_in(&sandbox, &lane, "git status --short"), " D web/gone\n");
    let clean = new_lane(&sandbox, &["--commit", "HEAD"]);
    assert_eq!(sh_in(&sandbox, &clean, "git status --short; ls"), "doc\nweb\n");

    // What git takes off the disk is not the lane's work, and a deleted lane keeps its own part.
    sh_in(&sandbox, &lane, "git sparse-checkout set web");
    assert_eq!(sandbox.go(&["lane", "land", "other"]).plan.files, []);
    sandbox.json::<Deletion>(&["lane", "delete", "other", "--yes"]);
    let again = new_lane(&sandbox, &["--from", "other"]);
    assert_eq!(sh_in(&sandbox, &again, "git status --short; ls"), " D web/gone\nweb\n");
}
