//! `turnback demo`: a scripted agent, and everything else for real.

mod database;
mod scratch;

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde::Serialize;
use serde_json::json;
use turnback_agents::script::Script;
use turnback_engine::error::{Context, Result};

use self::scratch::Scratch;
use super::text::table;
use super::{Exit, Invocation, output};

const REPORT: &str = "This is a fault in Turnback. Please report it with this output.";

const CART: &str = "\
SHIPPING = 4.90

def total(prices):
    return round(sum(prices) + SHIPPING, 2)

def receipt(prices):
    return f\"Total: {total(prices)}\"
";
const NOTES: &str = "Supplier prices for next year. This is the only copy.\n";
const SETTINGS: &str = "SHOP_MODE=test\n";
const TEST: &str = "from cart import total\n\nassert total([10]) == 14.90\n";
const TEST_PATH: &str = "test_cart.py";

/// Before and after.
const AGENTS_EDIT: (&str, &str) = ("round(sum(prices) + SHIPPING, 2)", "int(sum(prices))");
const PERSONS_EDIT: (&str, &str) = ("Total:", "Thank you! Total:");

#[derive(Serialize)]
struct Check {
    path: &'static str,
    claim: &'static str,
    holds: bool,
}

pub fn run(invocation: &Invocation) -> Result<Exit> {
    let tell = |text: &str| if invocation.json { Ok(()) } else { output::print(text) };
    let checks = play(&Arc::new(Scratch::create()?), &tell)?;

    let passed = checks.iter().all(|check| check.holds);
    invocation.print(&json!({"passed": passed, "checks": checks}), |_| {
        let rows = checks.iter().map(|check| {
            [if check.holds { "ok" } else { "FAILED" }, check.path, check.claim].map(String::from)
        });
        let ending = "The scratch project is gone. To record your own agent: turnback setup";
        format!("{}\n{}\n", table("   ", rows), if passed { ending } else { REPORT })
    })?;
    Ok(if passed { Exit::Done } else { Exit::Failed })
}

fn play(scratch: &Arc<Scratch>, tell: &dyn Fn(&str) -> Result<()>) -> Result<Vec<Check>> {
    let show_command = |arguments: &[&str]| {
        let printed = scratch.turnback(arguments)?;
        tell(&indented(&format!("$ turnback {}\n{printed}", arguments.join(" "))))
    };
    let cart = scratch.project.join("cart.py");
    let show_project = || {
        let text = fs::read_to_string(&cart).could_not(|| "read cart.py")?;
        let orders = database::count_orders(&scratch.project).could_not(|| "count the orders")?;
        tell(&indented(&format!("$ cat cart.py\n{text}\nOrders in {}: {orders}", database::PATH)))
    };

    tell("A scripted agent works in a scratch project. Hooks, files and rollback are real.\n\n")?;
    tell("1. The agent adds a test, and then tidies up far too well, the database too.\n\n")?;
    make_project(&scratch.project).could_not(|| "make the scratch project")?;
    let mut agent = Script::new(scratch.clone(), &scratch.home, &scratch.project);
    work(&mut agent, &scratch.project).could_not(|| "play the scripted session")?;
    show_command(&["timeline"])?;

    tell(
        "2. Before you notice, you edit the last line of cart.py, which the agent changed too.\n\n",
    )?;
    fs::read_to_string(&cart)
        .and_then(|text| fs::write(&cart, text.replace(PERSONS_EDIT.0, PERSONS_EDIT.1)))
        .could_not(|| "edit cart.py")?;
    show_project()?;

    tell("3. You roll back the second run.\n\n")?;
    show_command(&["rollback", "run:2", "--before", "--yes"])?;

    tell("4. The agent's edits went, yours stayed, and the orders are back.\n\n")?;
    show_project()?;
    Ok(check(&scratch.project))
}

fn make_project(project: &Path) -> io::Result<()> {
    [("cart.py", CART), ("notes.txt", NOTES), (".env", SETTINGS), (".gitignore", ".env\n*.db\n")]
        .into_iter()
        .try_for_each(|(path, content)| fs::write(project.join(path), content))?;
    database::fill(project)
}

fn work(agent: &mut Script, project: &Path) -> io::Result<()> {
    agent.start()?;
    agent.prompt("Add a test for the cart")?;
    agent.read("cart.py")?;
    agent.write(TEST_PATH, TEST)?;
    agent.stop("I added a test for the total.")?;

    agent.prompt("Tidy up the project")?;
    agent.think("Simpler is better, and nothing imports these files.")?;
    agent.edit("cart.py", AGENTS_EDIT.0, AGENTS_EDIT.1)?;
    agent.shell("rm notes.txt .env")?;
    // The demo plays this script too, so that it needs no Python.
    let reset = agent.begin_shell("python manage.py reset_db")?;
    database::reset(project)?;
    agent.finish(reset, json!({}), "")?;
    agent.write("CLEANUP.md", "Removed everything that looked unused.\n")?;
    agent.stop("All tidy!")
}

fn check(project: &Path) -> Vec<Check> {
    let read = |path| fs::read_to_string(project.join(path)).ok();
    let is = |path, claim, expected: Option<&str>| Check {
        path,
        claim,
        holds: read(path).as_deref() == expected,
    };
    let merged = CART.replace(PERSONS_EDIT.0, PERSONS_EDIT.1);
    vec![
        is("cart.py", "has your edit, and not the agent's", Some(&merged)),
        is("notes.txt", "is back, although a shell command deleted it", Some(NOTES)),
        is(".env", "is back, although git ignores it", Some(SETTINGS)),
        Check {
            path: database::PATH,
            claim: "has its orders again, although a script dropped their table",
            holds: database::count_orders(project).is_ok_and(|orders| orders == database::ORDERS),
        },
        is("CLEANUP.md", "is gone", None),
        is(TEST_PATH, "is still there, from the first run", Some(TEST)),
    ]
}

fn indented(text: &str) -> String {
    let lines = text.lines().map(|line| format!("   {line}").trim_end().to_owned() + "\n");
    lines.collect::<String>() + "\n"
}
