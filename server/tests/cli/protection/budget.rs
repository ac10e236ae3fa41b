//! Protection keeps to its budget and never fills the disk. What it could not keep is named.

use turnback_protocol::Verdict;

use super::{
    assert_reversible, configure, fill, noise, project, run_script, unprotected, wait_for_copies,
};
use crate::support::{Sandbox, assert_contains, verdict, wait_for};

fn stored_bytes(sandbox: &Sandbox) -> u64 {
    let store = turnback_engine::store::Store::read(sandbox.status().store.as_ref()).unwrap();
    store.object_sizes().unwrap().into_keys().map(|id| store.get(id).unwrap().len() as u64).sum()
}

/// All fits but `model.bin`.
fn over_the_budget() -> Sandbox {
    let sandbox = project();
    configure(&sandbox, "max-protected-bytes = 200000");
    sandbox.turnback(&["checkpoint"]).exits(0);
    wait_for("the small files", || sandbox.status().protection.contains("13 more"));
    sandbox
}

#[test]
fn over_the_budget_a_deletion_is_still_covered() {
    let sandbox = over_the_budget();
    assert_contains(&unprotected(&sandbox), "model.bin: 1 file");
    assert_contains(&unprotected(&sandbox), "capture.max-protected-bytes");
    assert!(stored_bytes(&sandbox) < 200_000);

    assert_reversible(
        &sandbox,
        || sandbox.picture(),
        || drop(run_script(&sandbox, "rm -r data model.bin")),
    );
}

#[test]
fn over_the_budget_what_a_script_overwrites_is_named_as_lost() {
    let sandbox = over_the_budget();
    let call = run_script(&sandbox, "echo gone > model.bin; rm data/labels.csv");

    assert_eq!(sandbox.timeline().call(&call).gaps[0].path.as_deref(), Some("model.bin"));
    let outcome = sandbox.go_partly(Sandbox::BACK);
    assert_eq!(verdict(&outcome.plan, "model.bin"), Verdict::Unrestorable);
    assert!(sandbox.exists("data/labels.csv"));
}

#[test]
fn a_small_change_in_a_large_file_takes_little_room() {
    let sandbox = project();
    sandbox.write("model.bin", noise(1, 8 << 20));
    sandbox.turnback(&["checkpoint"]).exits(0);
    wait_for_copies(&sandbox);
    let before = stored_bytes(&sandbox);

    run_script(&sandbox, "printf x | dd of=model.bin bs=1 seek=4000000 conv=notrunc");
    sandbox.back();
    assert!(stored_bytes(&sandbox) - before < 600_000);
}

#[test]
fn the_last_tenth_of_the_disk_is_left_alone() {
    crate::full_disk::on_small_disk(|_| {
        let sandbox = fill(Sandbox::new());
        sandbox.status();
        let space = || turnback_platform::disk::space(&sandbox.path("")).unwrap();
        sandbox.turnback(&["checkpoint"]).exits(0);
        wait_for_copies(&sandbox);
        sandbox.write("large.bin", noise(1, (space().free / 2) as usize));
        sandbox.write("small.bin", noise(2, 100));
        run_script(&sandbox, "true");

        wait_for("the small file", || !unprotected(&sandbox).contains("small.bin"));
        assert_contains(&unprotected(&sandbox), "large.bin");
        assert!(space().free > space().total / 10);
        assert_eq!(sandbox.status().problems, []);
    });
}

#[test]
fn in_the_last_tenth_the_repository_and_small_files_are_still_protected() {
    crate::full_disk::on_small_disk(|_| {
        let sandbox = fill(Sandbox::new());
        let space = turnback_platform::disk::space(&sandbox.path("")).unwrap();
        sandbox.write("../ballast", vec![1; (space.free - space.total / 11) as usize]);
        let look = || (sandbox.picture(), sandbox.sh("git log 2>&1 || true"));

        let harm = "echo gone > data/labels.csv; rm -rf .git";
        assert_reversible(&sandbox, look, || drop(run_script(&sandbox, harm)));
    });
}

#[test]
fn old_copies_go_with_time_and_the_present_ones_stay() {
    let sandbox = project();
    sandbox.write("../turnback/config.toml", "[retention]\nmax-store-bytes = 1000\n");
    sandbox.agent().run("Tidy", |agent| agent.shell("rm model.bin"));
    wait_for_copies(&sandbox);
    sandbox.turnback(&["gc"]).exits(0);
    assert!(!sandbox.preview(Sandbox::BACK).partial);

    sandbox.set_clock(8 * 86_400);
    sandbox.turnback(&["gc"]).exits(0);
    assert!(stored_bytes(&sandbox) < 100_000);
    assert_eq!(verdict(&sandbox.preview(Sandbox::BACK), "model.bin"), Verdict::Unrestorable);
    sandbox.assert_verifies();
    assert_eq!(unprotected(&sandbox), "");
}
