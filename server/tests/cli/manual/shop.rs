//! The project that the manual's examples are about, with a session of three runs.

use super::results::Example;
use crate::support::{Agent, Ran, Sandbox};

const CART: &str = "export function total(items) {\n  const sum = 0;\n  return sum;\n}\n";

const NPM: &str = "#!/bin/sh\n! grep -q NaN cart.js && echo 'Tests: 3 passed, 3 total'";
const AIDER: &str = "#!/bin/sh\necho \"$2\" > cart.test.js";
const CODEX: &str = "#!/bin/sh\necho codex \"$@\"";

pub struct Shop {
    sandbox: Sandbox,
    agent: Agent,
    /// The ids that the pages show, and those that this project has.
    ids: Vec<(&'static str, String)>,
}

impl Shop {
    pub fn new() -> Self {
        Self::for_page("")
    }

    pub fn for_page(page: &str) -> Self {
        let sandbox = Sandbox::with_files(&[("cart.js", CART), ("crash.log", "NaN\n")]);
        for (name, script) in [("npm", NPM), ("aider", AIDER), ("codex", CODEX)] {
            sandbox.add_program(name, script);
        }
        sandbox.commit();
        let conflict = (page == "docs/lanes.md").then(|| conflict(&sandbox));

        let mut agent = sandbox.agent();
        let call = agent.run("Add up the cart", |it| {
            it.write("src/cart.rs", "fn total() {}\n");
            it.edit("cart.js", "sum = 0", "sum = items.reduce(add, 0)")
        });
        agent.run("Take a coupon", |it| {
            it.write("src/api/coupon.js", "applyDiscount();\n");
            it.shell("npm test");
        });
        agent.run("Add a cache", |it| it.edit("cart.js", "return sum", "return NaN"));

        let timeline = sandbox.timeline();

        let ids = vec![
            ("3b314860", timeline.call(&call).id.clone()),
            ("9a7f3e21", timeline.session.unwrap().id),
            ("e42", sandbox.history(&["--type", "edit"]).events.remove(0).id),
            ("e57", conflict.unwrap_or_default()),
        ];
        Self { sandbox, agent, ids }
    }

    /// As a person would type it into a shell.
    pub fn run(&mut self, example: &Example) {
        let Example { command, before, input, printed, afterwards } = *example;
        let words = command.split(' ');
        let typed =
            words.map(|word| self.ids.iter().find(|id| id.0 == word).map_or(word, |id| &id.1));
        let typed = typed.collect::<Vec<_>>().join(" ");
        let script = format!("{{ {before}\n:; }} >&2\n{typed}\nexec >&2\n{afterwards}");
        let mut shell = self.sandbox.command("sh");
        let ran = Ran::from(self.sandbox.run(shell.args(["-ec", &script]), input.as_bytes()));
        let is_as_told = ran.code == Some(0) && ran.stdout.contains(printed);
        assert!(
            is_as_told,
            "{script}\nshould succeed and print {printed:?}:\n{}{}",
            ran.stdout, ran.stderr
        );

        // Each of these examples is meant for the first session, not for the one before it.
        if command.contains(" continue ") || command.contains(" --new") {
            self.agent.run("Carry on", |_| ());
        }
    }
}

/// Returns its event.
fn conflict(sandbox: &Sandbox) -> String {
    let mut listener = sandbox.with_background("");
    for name in ["checkout", "tax"] {
        sandbox.turnback(&["lane", "new", name]).exits(0);
        sandbox
            .agent_in(&format!("../project-lanes/{name}"))
            .run(name, |it| it.write("rate", name));
    }
    listener.wait_for("conflict", "checkout and tax").event.id
}
