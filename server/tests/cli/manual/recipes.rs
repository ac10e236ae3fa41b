//! The scenes of the first five minutes and the recipes. The commands and their output are the pages'.

use super::terminal_session::TerminalSession;
use crate::support::{Agent, Sandbox, assert_contains};

const START: &str = "docs/start.md";
const RECIPES: &str = "docs/recipes.md";
const YES: &[(&str, &str)] = &[("[y/N", "y")];

const CART: &str = "\
export function subtotal(items) {
  return sum(items.map((item) => item.price));
}

export function isEmpty(items) {
  return items.length === 0;
}

export function total(items) {
  return subtotal(items) * 1.2;
}
";

/// The tests need the project's dependencies, and a total that has its tax.
const NPM: &str = "#!/bin/sh
test -e node_modules/jest/index.js || exit 127
grep -q '1.2' cart.js || { echo 'Tests: 1 failed, 2 passed, 3 total'; exit 1; }
echo 'Tests: 3 passed, 3 total'";

fn shop() -> Sandbox {
    let sandbox = Sandbox::with_files(&[
        ("cart.js", CART),
        (".gitignore", ".env\ndev.db\nuploads/\nnode_modules/\n"),
        (".env", "PORT=3000\n"),
        ("uploads/cat.jpg", "\0cat"),
    ]);
    sandbox.add_program("npm", NPM);
    sandbox.commit();
    sandbox
}

fn count_quantities(agent: &mut Agent) {
    agent.run("Count quantities", |it| it.edit("cart.js", "item.price", "item.price * item.count"));
}

fn edit_by_hand(sandbox: &Sandbox) {
    sandbox.replace("cart.js", "items.length === 0", "!items.length");
}

#[test]
fn the_first_five_minutes() {
    let sandbox = shop();
    sandbox.write(sandbox.outside("home/.claude/settings.json"), "{}\n");
    let follow = |heading, answers| TerminalSession::of(&sandbox, START, heading).next(answers);
    follow("Set it up", &[]);

    sandbox.agent().run("Round the total", |agent| {
        agent.read("cart.js");
        agent.edit("cart.js", "subtotal(items) * 1.2", "Math.round(subtotal(items) * 1.2)");
        agent.shell("echo 'Totals are rounded.' > CHANGELOG.md");
    });
    follow("Let an agent work", &[]);

    edit_by_hand(&sandbox);
    let before = sandbox.picture();
    follow("Undo it", YES);
    assert_eq!(sandbox.read("cart.js"), CART.replace("items.length === 0", "!items.length"));
    follow("Change your mind", YES);
    sandbox.assert_looks_like(&before);
}

#[test]
fn it_deleted_my_data() {
    let sandbox = shop();
    let orders = "CREATE TABLE orders (item); INSERT INTO orders VALUES ('tea')";
    rusqlite::Connection::open(sandbox.path("dev.db")).unwrap().execute_batch(orders).unwrap();
    let before = sandbox.picture();
    sandbox.agent().run("Clean up the project", |agent| agent.shell("git clean -fdx"));
    assert!(!sandbox.exists("dev.db"));

    TerminalSession::of(&sandbox, RECIPES, "It deleted my data").next(YES);

    sandbox.assert_looks_like(&before);
}

#[test]
fn keep_only_part() {
    let sandbox = shop();
    let counted = CART.replace("item.price", "item.price * item.count");
    sandbox.agent().run("Count quantities", |agent| {
        agent.write("cart.js", &counted.replace("1.2", "1.25"));
    });

    TerminalSession::of(&sandbox, RECIPES, "Keep only part")
        .next(&[("(1/2)", "k"), ("(2/2)", "u")]);

    assert_eq!(sandbox.read("cart.js"), counted);
}

#[test]
fn it_was_fine_ten_minutes_ago() {
    let sandbox = shop();
    let mut agent = sandbox.agent();
    count_quantities(&mut agent);
    sandbox.set_clock(15 * 60);
    agent.run("Add a cache", |it| it.write("cache.js", "export const cache = new Map();\n"));
    edit_by_hand(&sandbox);
    agent.run("Use it for totals", |it| {
        it.edit("cart.js", "subtotal(items) * 1.2", "cache.get(items)")
    });

    let mut session = TerminalSession::of(&sandbox, RECIPES, "It was fine ten minutes ago");
    session.next(&[]);
    session.next(YES);

    let cart = CART.replace("item.price", "item.price * item.count");
    assert_eq!(sandbox.read("cart.js"), cart.replace("items.length === 0", "!items.length"));
    assert!(!sandbox.exists("cache.js"));
}

#[test]
fn try_another_way() {
    let sandbox = shop();
    sandbox.add_program("claude", "#!/bin/sh");
    let mut agent = sandbox.agent();
    count_quantities(&mut agent);
    agent.run("Make it fast with a cache", |it| it.write("cache.js", "// a cache\n"));

    let mut session = TerminalSession::of(&sandbox, RECIPES, "Try another way");
    session.next(&[]);
    assert_eq!(sandbox.read("../project-lanes/retry/.env"), "PORT=3000\n");
    let mut other = sandbox.agent_in("../project-lanes/retry");
    other.run("Make it fast with an index", |it| it.write("index.js", "// an index\n"));
    session.next(YES);
    session.next(YES);

    assert!(sandbox.exists("index.js") && !sandbox.exists("cache.js"));
    assert_contains(&sandbox.read("cart.js"), "item.count");
}

#[test]
fn which_step_broke_it() {
    let sandbox = shop();
    sandbox.write("node_modules/jest/index.js", "");
    let mut agent = sandbox.agent();
    count_quantities(&mut agent);
    agent.run("Tidy up", |agent| {
        agent.shell("sed -i 's/ . 1.2//' cart.js");
        agent.write("README.md", "# Shop\n");
    });

    let mut session = TerminalSession::of(&sandbox, RECIPES, "Which step broke it?");
    session.next(&[]);
    session.next(YES);

    sandbox.sh("npm test && grep -q item.count cart.js && test -e README.md");
}

#[test]
fn i_pasted_a_secret() {
    const KEY: &str = "sk-test-51-not-a-real-key";
    let sandbox = shop();
    sandbox.agent().run(&format!("Take payments with {KEY}"), |agent| {
        agent.write("pay.js", &format!("const key = '{KEY}';\n"));
    });
    sandbox.write("pay.js", "const key = process.env.KEY;\n");

    TerminalSession::of(&sandbox, RECIPES, "I pasted a secret")
        .next(&[("to forget:", KEY), YES[0]]);

    assert!(!sandbox.store_holds(KEY));
}
