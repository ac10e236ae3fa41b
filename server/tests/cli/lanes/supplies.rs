//! A lane works untouched: it has the ignored files that it needs, and shares none of them.

use turnback_protocol::{Comparison, Deletion, MadeLane};

use super::{lanes, new_lane, sh_in};
use crate::support::{Sandbox, assert_contains};

fn installed() -> Sandbox {
    let sandbox = Sandbox::with_files(&[
        (".gitignore", ".env\nnode_modules\n.venv\ndata\ndist\n"),
        ("packages/cart/index.js", "cart\n"),
    ]);
    sandbox.commit();
    sandbox.sh(r#"mkdir -p node_modules/left .venv/bin data dist; echo PORT=1 > .env
        echo left > node_modules/left/index.js; echo rows > data/seed; echo built > dist/a.js
        ln -s ../packages/cart node_modules/cart; ln -s "$PWD/packages/cart" node_modules/absolute
        echo shared > ../shared; ln -s ../../shared node_modules/shared
        touch .venv/pyvenv.cfg; echo "$PWD/src $PWD-other" | tee .venv/bin/pip > .venv/shop.pth
        git worktree add -q data/agent"#);
    sandbox
}

#[test]
fn no_write_through_a_dependency_reaches_the_source() {
    let sandbox = installed();
    let (before, project) = (sandbox.picture(), sandbox.folder());

    for arguments in [&["now"][..], &["committed", "--commit", "HEAD"]] {
        let lane = new_lane(&sandbox, arguments);

        let seen = "cat .env data/seed node_modules/*/index.js node_modules/shared; ls data; ls";
        assert_eq!(
            sh_in(&sandbox, &lane, seen),
            "PORT=1\nrows\ncart\ncart\nleft\nshared\nseed\ndata\nnode_modules\npackages\n"
        );
        let paths = format!("{}/src {project}-other\n", lane.root);
        assert_eq!(sh_in(&sandbox, &lane, "cat .venv/bin/pip .venv/shop.pth"), paths.repeat(2));
        sh_in(
            &sandbox,
            &lane,
            "for f in data/seed node_modules/*/index.js; do echo own > $f; done",
        );
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn a_database_that_a_server_has_open_is_copied_with_all_its_rows() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "dev.db*\n")]);
    sandbox.commit();
    let server = rusqlite::Connection::open(sandbox.path("dev.db")).unwrap();
    server
        .execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (7)")
        .unwrap();

    let lane = new_lane(&sandbox, &[]);

    let copy = rusqlite::Connection::open(format!("{}/dev.db", lane.root)).unwrap();
    assert_eq!(copy.query_row("SELECT a FROM t", [], |row| row.get::<_, i32>(0)).unwrap(), 7);
}

#[test]
fn a_lane_has_the_ignored_data_of_its_point_and_settings_that_lead_into_it() {
    let sandbox = installed();
    sandbox.sh(r#"echo "DB=$PWD/data/seed" > .env; mkdir .venv/lib"#);
    let mut agent = sandbox.agent();
    agent.run("Begin", |it| it.write("a", "1\n"));
    agent.run("Migrate", |it| it.shell("echo broken > data/seed; echo new > data/new"));
    agent.run("Go on", |it| [it.write("a", "2\n"), it.shell("rm -r data")]);

    let lane = new_lane(&sandbox, &["--at", "run:1"]);

    let expected = format!("seed\nrows\nDB={}/data/seed\n", lane.root);
    assert_eq!(sh_in(&sandbox, &lane, "ls data; cat data/seed .env"), expected);
}

#[test]
fn bisect_finds_a_change_to_ignored_data_and_writes_to_none() {
    let sandbox = installed();
    sandbox.sh(r#"echo "DB=$PWD/data/seed" > .env"#);
    let mut agent = sandbox.agent();
    agent.run("Begin", |it| [it.write("a", "1\n"), it.shell("echo more >> data/seed")]);
    agent.run("Migrate", |it| [it.shell("sed -i s/rows/posts/ data/seed"), it.write("a", "2\n")]);
    let before = sandbox.picture();

    let test = r#". ./.env; grep -q rows "$DB"; found=$?; echo emptied > "$DB"; exit $found"#;
    let ran = sandbox.turnback(&["bisect", "--", "sh", "-c", test]).exits(0);

    assert_contains(&ran.stdout, "s/rows/posts/");
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_landing_names_the_data_that_it_leaves_and_a_rollback_the_landing() {
    let sandbox = installed();
    sandbox.agent().run("Begin", |it| it.write("a", "1\n"));
    let lane = new_lane(&sandbox, &["retry"]);
    sandbox.agent_in(&lane.root).run("Seed", |it| it.shell("echo more >> data/seed; echo b > b"));

    let notes = sandbox.go(&["lane", "land", "retry"]).plan.notes.join("\n");

    assert_contains(&notes, r#"does not land. The agent changed "data/seed""#);
    let notes = sandbox.preview(&["rollback", "--to", "1h"]).notes.join("\n");
    assert_contains(&notes, "What “Land retry in project” brought stays");
}

#[test]
fn only_a_copy_that_has_been_changed_counts_as_lost_with_its_lane() {
    let sandbox = installed();
    let made: MadeLane = sandbox.json(&["lane", "new", "same"]);
    assert_contains(&made.notes[0], r#"ignores them: ".venv", "data", "node_modules""#);
    assert_contains(&made.notes[1], r#"need them: "dist""#);
    let lane = new_lane(&sandbox, &["changed"]);
    sandbox.let_age(&format!("{}/data", lane.root));
    sh_in(&sandbox, &lane, "echo more >> data/seed");

    let losses = |name| sandbox.json::<Deletion>(&["lane", "delete", name, "--yes"]).losses;
    assert_eq!((losses("same"), losses("changed")), (vec![], vec!["data (ignored)".into()]));
}

#[test]
fn a_lanes_own_settings_do_not_land_and_its_row_says_what_has() {
    let sandbox = installed();
    let lane = new_lane(&sandbox, &["retry"]);
    let row = || lanes(&sandbox).into_iter().find(|it| it.name == "retry").unwrap().row.description;
    assert_eq!(row(), "from project");
    sh_in(&sandbox, &lane, "echo PORT=2 > .env; echo idea > idea");
    sandbox.write("newer", "in the main folder\n");

    let would_land: Comparison = sandbox.json(&["lane", "diff", "retry", "--landing"]);
    assert_eq!(Vec::from_iter(would_land.files.iter().map(|it| &*it.path)), ["idea"]);
    assert_eq!(row(), "not landed · from project");
    assert_eq!(sandbox.go(&["lane", "land", "retry"]).message, "1 file added");
    assert_eq!(row(), "landed in project · from project");

    sandbox.agent_in(&lane.root).run("Set the port", |agent| agent.edit(".env", "2", "3"));
    assert_eq!(row(), "landed in project, changed since · from project");
    sandbox.go(&["lane", "land", "retry"]);
    assert_eq!(sandbox.read(".env"), "PORT=3\n");
}
