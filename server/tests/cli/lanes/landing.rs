//! Bringing one lane's work into another.

use turnback_protocol::{Deletion, LaneState, Lanes, Verdict};

use super::{lanes, new_lane, picture, sh_in, worked_in};
use crate::support::{Sandbox, assert_contains, lines, verdict};

#[test]
fn a_plain_folder_is_copied_and_lands_like_a_repository() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("deep/b", "b")]);
    let lane = new_lane(&sandbox, &["copy"]);
    picture(&lane).assert_same_as(&sandbox.picture());
    assert!(sandbox.json::<Lanes>(&["lane", "list", "-C", &lane.root]).lanes[1].current);

    sh_in(&sandbox, &lane, "rm -r deep");
    sandbox.go(&["lane", "land", "copy"]);
    assert!(!sandbox.exists("deep"));
}

#[test]
fn landing_merges_can_be_repeated_and_can_be_undone() {
    let (sandbox, _, call, _) = worked_in();
    let lane = new_lane(&sandbox, &["other", "--at", &call]);
    sh_in(
        &sandbox,
        &lane,
        "sed -i 's/line 40/theirs/' a; mkdir new deps; echo n > new/n; git add -A; git commit -qm work",
    );
    let before = sandbox.picture();

    assert_eq!(verdict(&sandbox.go(&["lane", "land", "other"]).plan, "a"), Verdict::Merge);
    assert_eq!(sandbox.read("a"), lines(&[(1, "line first"), (20, "second"), (40, "theirs")]));
    assert!(sandbox.exists("new/n") && !sandbox.exists("deps"));

    sh_in(&sandbox, &lane, "sed -i s/theirs/again/ a");
    assert_eq!(sandbox.go(&["lane", "land", "other"]).plan.files.len(), 1);
    assert_contains(&sandbox.read("a"), "again");
    sandbox.go(&["redo"]);
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&before);

    sandbox.replace("a", "line 40", "ours");
    assert_eq!(
        verdict(&sandbox.go_partly(&["lane", "land", "other"]).plan, "a"),
        Verdict::Conflict
    );
}

#[test]
fn a_worktree_that_git_made_is_found_and_lands_from_the_common_commit() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("old/b", "b")]);
    sandbox.commit();
    sandbox.sh("git worktree add -qb feature ../elsewhere; sed -i s/01/main/ a; git commit -qam main; cd ../elsewhere; \
                sed -i s/40/feature/ a; git rm -qr old; git commit -qam feature; echo loose > loose");
    assert_eq!(lanes(&sandbox)[1].branch.as_deref(), Some("feature"));

    sandbox.go(&["lane", "land", "feature"]);

    assert_eq!(sandbox.read("a"), lines(&[(1, "line main"), (40, "line feature")]));
    assert!(sandbox.exists("loose") && !sandbox.exists("old"));
    sandbox.sh("git worktree remove --force ../elsewhere");
    assert_eq!(lanes(&sandbox)[1].state, LaneState::Deleted);
}

#[test]
fn landing_after_a_rebase_brings_only_the_lanes_own_work() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.commit();
    let lane = new_lane(&sandbox, &["other"]);
    sandbox.sh("sed -i s/01/main/ a; echo old > dropped; git add .; git commit -qm main");
    sh_in(&sandbox, &lane, "sed -i s/40/theirs/ a; git commit -qam theirs; git rebase -q main");
    sandbox.sh("sed -i s/main/newer/ a; rm dropped");

    sandbox.go(&["lane", "land", "other"]);

    assert_eq!(sandbox.read("a"), lines(&[(1, "line newer"), (40, "line theirs")]));
    assert!(!sandbox.exists("dropped"));
}

#[test]
fn landing_brings_what_a_lane_inherited_and_the_target_did_not() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sh_in(&sandbox, &new_lane(&sandbox, &["first"]), "sed -i s/01/first/ a");
    sandbox.json::<Deletion>(&["lane", "delete", "first", "--yes"]);
    let second = new_lane(&sandbox, &["second", "--from", "first"]);
    sh_in(&sandbox, &second, "sed -i s/40/second/ a");
    sandbox.go(&["lane", "land", "second"]);
    assert_eq!(sandbox.read("a"), lines(&[(1, "line first"), (40, "line second")]));

    let third = new_lane(&sandbox, &["third"]);
    sh_in(&sandbox, &third, "sed -i s/first/third/ a");
    sandbox.write("b", "later\n");
    sandbox.go(&["lane", "land", "project", "-C", &third.root]);
    assert_eq!(sh_in(&sandbox, &third, "head -1 a; cat b"), "line third\nlater\n");
}
