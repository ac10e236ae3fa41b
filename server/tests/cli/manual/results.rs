//! What each `turnback` command in the manual must do in the [shop](super::shop).

#[derive(Clone, Copy)]
pub struct Example {
    pub command: &'static str,
    /// Shell commands that bring about what the page takes for granted.
    pub before: &'static str,
    pub input: &'static str,
    /// A part of standard output.
    pub printed: &'static str,
    /// Shell commands that check the effect.
    pub afterwards: &'static str,
}

pub fn of(command: &str) -> Example {
    let found = all().into_iter().find(|example| example.command == command);
    found.unwrap_or_else(|| panic!("Say in results.rs what this must do: {command}"))
}

/// Those from running text are run in this order.
#[rustfmt::skip]
pub fn all() -> Vec<Example> {
    vec![
        prints("turnback setup", "Claude Code").then("grep -q turnback ~/.claude/settings.json"),
        prints("turnback timeline", "Take a coupon"),
        prints("turnback diff", "+  return NaN;"),
        prints("turnback review", "1 kept").given("k\nq\n"),
        prints("turnback rollback", "cart.js").then("npm test"),
        prints("turnback rollback --to 10m", "src/cart.rs").then("test ! -e src/cart.rs"),
        prints("turnback versions cart.js", "v:"),
        prints("turnback show run:1:cart.js", "return"),
        prints("turnback rollback run:3 --before", "cart.js").then("npm test"),
        prints("turnback rollback run:3 --before --keep-git", "cart.js")
            .after("head=$(git rev-parse HEAD)").then(r#"npm test; test "$head" = "$(git rev-parse HEAD)""#),
        prints("turnback rollback run:1 -- src/api", "src/api/coupon.js")
            .then("test ! -e src/api; test -e src/cart.rs"),
        prints("turnback revert run:1 --dry-run", "src/cart.rs").then("test -e src/cart.rs"),
        prints("turnback redo", "").after("old=$(cat cart.js; ls src)").then(r#"test "$old" != "$(cat cart.js; ls src)""#),
        prints("turnback search coupon", "Take a coupon"),
        prints("turnback rollback green", "cart.js").then("npm test"),
        prints(r#"turnback run -- aider --message "Add a test""#, "")
            .then("test -s cart.test.js; turnback revert run:1 --yes; test ! -e cart.test.js"),

        prints("turnback continue run:2", "--resume"),
        prints("turnback continue 3b314860", "--resume"),
        prints(r#"turnback continue run:3 --before --prompt "Try it without the cache""#, "without the cache"),
        prints("turnback continue run:3 --attach crash.log", "project/crash.log"),
        prints("turnback continue run:3 --agent codex", "codex resume").then("grep -rq 'Add a cache' ~/.codex"),
        prints("turnback continue run:3 --summary", "--resume"),
        prints("turnback context", "Take a coupon"),
        prints("turnback context --drop run:2 --keep 3b314860", "Take a coupon"),
        prints("turnback context --drop run:2 --new", "--resume"),
        prints("turnback context --drop run:2 --apply", "--resume").then("turnback redo --yes"),

        prints("turnback continue 3b314860 --lane", "project-lanes/"),
        prints("turnback continue run:2 --before --lane retry --rerun", "project-lanes/retry\n--resume")
            .then("cd ../project-lanes/retry; test -e src/cart.rs; test ! -e src/api"),
        prints(r#"turnback continue run:2 --before --lane queue --rerun --prompt "Use a queue" --base main"#, "project-lanes/queue"),
        prints("turnback lane new spike", "spike").then("cmp cart.js ../project-lanes/spike/cart.js"),
        prints("turnback lane new --at run:3", "project-lanes/"),
        prints("turnback lane list --events", "retry"),
        prints("turnback lane diff retry", "src/api/coupon.js"),
        prints("turnback lane land retry", "idea").after("echo better > ../project-lanes/retry/idea").then("grep -q better idea"),
        prints("turnback lane archive retry", "retry").then("turnback lane list | grep retry | grep -qi archived"),
        prints("turnback lane delete retry", "retry").then("test ! -e ../project-lanes/retry"),
        prints("turnback history --type conflict", "checkout and tax"),
        prints("turnback event e57", "rate"),
        prints("turnback dismiss e57", "").then("turnback history --type conflict | grep -qi dismissed"),
        prints("turnback bisect -- npm test", "Add a cache"),

        prints("turnback history --since 2d --group day", "Add a cache"),
        prints("turnback history --type commit --lane checkout", "Pay by card")
            .after("turnback lane new checkout; git -C ../project-lanes/checkout commit -qam 'Pay by card'"),
        prints("turnback history --file src/cart.rs", "src/cart.rs"),
        prints("turnback search applyDiscount --agent claude", "coupon.js"),
        prints("turnback event e42", "+  return NaN;"),
        prints("turnback blame cart.js", "> Add up the cart"),
        prints("turnback export -o session.html", "").then("grep -q '<html' session.html; grep -q 'Add a cache' session.html"),
        prints("turnback export 9a7f3e21 > session.md", "").then("grep -q 'Add a cache' session.md"),
        prints("turnback export --since 7d --type commit,run --format json", r#""label": "Add a cache""#),

        prints("turnback link ENG-12", "ENG-12"),
        prints("turnback history --issue ENG-12", "Take a coupon"),
        prints("turnback history --group issue", "ENG-12"),
        prints(r#"echo '{"type": "check", "summary": "CI on Linux", "issue": "ENG-12", "counts": {"passed": 212}}' | turnback record"#, "")
            .then("turnback history --issue ENG-12 | grep -q 'CI on Linux'"),

        prints("turnback demo", "rollback"),
        prints("turnback status", "store.sqlite"),
        prints("turnback sessions", "Add up the cart"),
        prints("turnback steps", "cart.js"),
        prints("turnback link 12", "12"),
        prints("turnback link --remove", "").then("test -z \"$(turnback history --issue 12 | grep coupon)\""),
        prints("turnback link ENG-12 --lane retry", "ENG-12").after("turnback lane new retry"),
        prints("turnback record", "").given(concat!(
            r#"{"type": "pr", "summary": "Coupons opened"}"#, "\n",
            r#"{"type": "pack", "summary": "Work summary of main"}"#, "\n",
            r#"{"type": "automation", "summary": "Tests done"}"#,
        )),
        prints("turnback history --type pr", "Coupons opened"),
        prints("turnback history --type pack", "Work summary of main"),
        prints("turnback history --type automation", "Tests done"),
        prints("turnback undo", "cart.js").after("git commit -qam Work").then("npm test"),
        prints("turnback forget --text", "Removed").given("applyDiscount\ny\n"),
        prints("turnback verify", "eal"),
        prints("turnback gc", "The store"),
        prints("turnback compact", "To resume").after(concat!(
            r#"printf '%s\n' '#!/bin/sh' 'cat "$0.jsonl" >> "$(echo ~/.claude/projects/*/"$2".jsonl)"' > ../bin/claude"#, "\n",
            r#"echo '{"type":"system","subtype":"compact_boundary","uuid":"b","compactMetadata":{"trigger":"manual"}}' > ../bin/claude.jsonl"#,
        )),
        prints("turnback lsp", "protocolVersion").given(concat!(
            "Content-Length: 75\r\n\r\n", r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}"#,
            "Content-Length: 44\r\n\r\n", r#"{"jsonrpc":"2.0","id":2,"method":"shutdown"}"#,
        )),
        prints("turnback mcp", "serverInfo").given(concat!(
            r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","#,
            r#""capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#, "\n",
        )),
        prints("turnback setup --mcp", "MCP server is registered").then("grep -q turnback ~/.claude.json"),
        prints("turnback setup --remove --mcp", "Claude Code")
            .then("test ! -e ~/.claude.json; grep -q turnback ~/.claude/settings.json"),
        prints("turnback setup --remove", "Claude Code").after("turnback setup --agent claude")
            .then("test -z \"$(grep turnback ~/.claude/settings.json)\""),
        prints("~/.turnback/bin/turnback setup --remove", "Claude Code")
            .after("ln -s $TURNBACK_HOME ~/.turnback; turnback setup --agent claude")
            .then("test -z \"$(grep turnback ~/.claude/settings.json)\""),
        prints("turnback daemon stop", "Stopped the daemon"),
    ]
}

fn prints(command: &'static str, printed: &'static str) -> Example {
    Example { command, before: "", input: "y\n", printed, afterwards: "" }
}

impl Example {
    fn after(self, before: &'static str) -> Self {
        Self { before, ..self }
    }

    fn given(self, input: &'static str) -> Self {
        Self { input, ..self }
    }

    fn then(self, afterwards: &'static str) -> Self {
        Self { afterwards, ..self }
    }
}
