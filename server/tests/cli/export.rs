//! Exports: what they hold, and what they must not.

use serde::Deserialize;
use turnback_protocol::{ErrorCode, EventDetail, EventType, Export};

use crate::support::{Sandbox, assert_contains};

const FORMATS: [&str; 3] = ["markdown", "json", "html"];

#[derive(Deserialize)]
struct Document {
    title: String,
    events: Vec<EventDetail>,
}

#[track_caller]
fn export(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.turnback(&[&["export"], arguments].concat()).exits(0).stdout
}

#[track_caller]
fn document(sandbox: &Sandbox, arguments: &[&str]) -> Document {
    serde_json::from_str(&export(sandbox, &[&["--format=json"], arguments].concat())).unwrap()
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    let line = text.lines().find(|line| line.contains(part));
    assert_eq!(line, None, "{part:?} has got out");
}

#[test]
fn a_session_or_a_filtered_list_is_told_in_order() {
    let sandbox = Sandbox::with_files(&[("cart.js", "old\n")]);
    let mut first = sandbox.agent();
    first.run("Mend the cart\nand say so", |it| {
        [it.edit("cart.js", "old", "new"), it.shell("expr 40 + 2")]
    });
    sandbox.agent().run("Write notes", |it| it.write("notes", "later\n"));
    let labels = |document: Document| -> Vec<_> {
        document.events.into_iter().map(|detail| detail.event.label).collect()
    };

    assert_eq!(document(&sandbox, &[]).title, "Write notes · Claude Code");
    let whole = labels(document(&sandbox, &[first.session()]));
    assert_eq!(
        whole[1..5],
        ["Mend the cart and say so", "Edit cart.js", "Bash expr 40 + 2", "Done."]
    );
    assert_eq!(labels(document(&sandbox, &["--type", "edit"])), ["Edit cart.js", "Write notes"]);
    assert_eq!(labels(document(&sandbox, &["--search", "expr"])), ["Bash expr 40 + 2"]);
    let everything = document(&sandbox, &["--all"]).events;
    assert_eq!(everything.iter().filter(|it| it.event.kind == EventType::Session).count(), 2);
    assert_eq!(sandbox.refused(&["export", "--type", "commit"]).code, ErrorCode::NotFound);
    assert_eq!(Sandbox::new().refused(&["export"]).code, ErrorCode::NotFound);

    let markdown = export(&sandbox, &[first.session()]);
    for once in ["```text\nMend the cart\nand say so\n```", "\n-old\n+new\n```", "```text\n42\n"] {
        assert_eq!(markdown.matches(once).count(), 1, "{once:?} in:\n{markdown}");
    }
    let written: Export = sandbox.json(&["export", "-o", "../out.html"]);
    assert!(written.name.ends_with(".html") && written.text.starts_with("<!doctype html>"));
    assert_eq!(sandbox.read("../out.html"), written.text);
    assert_contains(
        &sandbox.refused(&["export", "-o", "missing/out.md"]).message,
        "missing/out.md",
    );
}

#[test]
fn a_file_is_replaced_only_with_consent_and_secrets_make_it_private() {
    let sandbox = Sandbox::with_files(&[("notes.md", "the only copy\n")]);
    sandbox.agent().run("Look", |agent| agent.say("Nothing to do."));

    let declined = sandbox.turnback(&["export", "-o", "notes.md"]).exits(1);
    assert_contains(&declined.stderr, "notes.md? [y/N]");
    assert_eq!(sandbox.read("notes.md"), "the only copy\n");

    sandbox.turnback_with_input(&["export", "-o", "notes.md"], b"y\n").exits(0);
    assert_contains(&sandbox.read("notes.md"), "Nothing to do.");
    sandbox.sh("chmod 644 notes.md; turnback export -o notes.md --yes --keep-secrets");
    assert_eq!(sandbox.sh("stat -c %a notes.md"), "600\n");
}

#[test]
fn an_ignored_file_from_a_windows_shell_is_masked_too() {
    let sandbox = Sandbox::with_files(&[(".gitignore", ".env\n")]);
    let units = "\u{feff}DATABASE=plum7orchard\r\n".encode_utf16();
    sandbox.write(".env", units.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.agent().run("Look", |agent| agent.say("It connects to plum7orchard now."));

    assert_contains(&export(&sandbox, &["--format=html"]), "It connects to [masked] now.");
}

#[test]
fn ignored_files_content_is_left_out_wherever_it_turns_up() {
    let sandbox = Sandbox::with_files(&[
        (".gitignore", ".env*\nbuild/\n"),
        (".env", "PIN=pin-a\nDATABASE=plum7orchard\n"),
        ("api/.env", "REGION=north-pole\n"),
        ("build/report.txt", "built-text\n"),
        ("../home/.netrc", "home-text\n"),
        ("main.js", "start\n"),
    ]);
    sandbox.sh("ln -s build/report.txt shortcut");
    sandbox.agent().run("Look around", |it| {
        it.read(".env");
        it.edit(".env", "pin-a", "pin-b");
        it.write("build/made.txt", "made-text\n");
        it.shell("cat .env");
        it.shell("cd api; echo PIN=pin-c > .env.local; echo public-text >> ../main.js");
        it.shell("echo piped-text > build/piped.txt");
        it.shell("cat ~/.netrc");
        it.shell("cat shortcut");
        it.shell("cd build && cat report.txt");
        it.shell("cat build/*ort.txt");
        it.shell("cp api/.env copy");
        it.shell("mv copy api/.env.old");
        it.shell("grep -r REGION .");
        it.shell("cat main.js");
        it.say("The database is plum7orchard.");
    });
    sandbox.commit();
    sandbox.replace(".env", "pin-b", "pin-d");
    sandbox.turnback(&["checkpoint"]).exits(0);

    let private =
        "pin-a pin-b pin-c pin-d plum7orchard north-pole built-text made-text piped-text home-text";
    for format in FORMATS {
        for filter in ["--all", "--since=today", "--type=session,run,commit"] {
            let text = export(&sandbox, &["--format", format, filter, "--keep-secrets"]);
            private.split(' ').for_each(|part| assert_lacks(&text, part));
            assert_contains(&text, "+public-text");
        }
        let text = export(&sandbox, &["--format", format, "--all", "--keep-ignored"]);
        private.split(' ').for_each(|part| assert_contains(&text, part));
    }
    let ran = sandbox.turnback(&["export"]).exits(0);
    assert_contains(&ran.stdout, "```text\nstart\npublic-text\n");
    assert_contains(&ran.stdout, "## Bash cat .env\n");
    assert_contains(&ran.stderr, "ignored files is left out");
}

#[test]
fn likely_secrets_are_masked_also_in_labels() {
    let sandbox = Sandbox::new();
    let random = "Zq7x".repeat(9);
    let token = format!("{}_{random}", "ghp");
    let mut agent = sandbox.agent();
    agent.run(&format!("Use {token}"), |it| {
        it.write("settings.py", &format!("first = 1\napi_key = \"{random}\"\n{token}\n"));
        it.shell(&format!("echo {token}"));
        it.shell(&format!("true {} {token}", "x".repeat(98)));
    });
    sandbox.sh(&format!(
        "git init -q; git commit -q --allow-empty -m start; turnback checkpoint -m {token}"
    ));
    sandbox.sh(&format!("git add -A; git commit -qm 'Set token={random}'"));

    for format in FORMATS {
        let text = export(&sandbox, &["--format", format]);
        assert_lacks(&text, "Zq7x");
        assert_contains(&text, "first = 1");
        assert_contains(&text, "masked");
        assert_contains(&export(&sandbox, &["--format", format, "--keep-secrets"]), &token);
    }
}

#[test]
fn recorded_text_stays_text() {
    let sandbox = Sandbox::new();
    let name = "<img src=x>[a](b)\x1b[31m\u{9b}";
    let text = format!("{name}\n````\n# heading\n<script>alert(1)</script>\n");
    let mut agent = sandbox.agent();
    agent.prompt(&text);
    agent.write(name, &text);
    agent.stop(&text);

    let [markdown, json, html] = FORMATS.map(|format| export(&sandbox, &["--format", format]));
    for text in [&markdown, &json, &html] {
        assert!(!text.contains(|it: char| it.is_control() && it != '\n'), "{text:?}");
    }
    assert!(
        document(&sandbox, &[])
            .events
            .iter()
            .any(|it| it.sections.iter().any(|it| it.text.as_ref() == Some(&text)))
    );
    ["<img", "<script"].into_iter().for_each(|tag| assert_lacks(&html, tag));
    assert_contains(&html, "&lt;script&gt;alert(1)");

    let mut fence = None;
    for line in markdown.lines() {
        let ticks = line.bytes().take_while(|it| *it == b'`').count();
        match fence {
            Some(length) => fence = Some(length).filter(|length| ticks < *length),
            None if ticks > 0 => fence = Some(ticks),
            None => {
                let unescaped = ["\\\\", "\\<", "\\["]
                    .iter()
                    .fold(line.to_owned(), |line, it| line.replace(it, ""));
                assert!(!unescaped.contains(['<', '[']) && line != "# heading", "{line}");
            }
        }
    }
    assert_eq!(fence, None);
}

#[test]
fn a_sessions_export_has_nothing_of_another() {
    let sandbox = Sandbox::with_files(&[("shared", "one\n"), ("contested", "old\n")]);
    sandbox.commit();
    let rule = "[[PROJECT.automations]]\nname = 'tell'\non = 'commit'\nrun = 'true'\n";
    let mut listener = sandbox.with_background(rule);
    sandbox.turnback(&["lane", "new", "other"]).exits(0);
    sandbox.agent_in("../project-lanes/other").run("Raise the payroll", |it| {
        [it.write("contested", "payroll\n"), it.write("payroll-lane", "payroll\n")]
    });
    sandbox.agent().run("Look at the payroll. It must stay hushed.", |it| {
        it.shell("echo payroll | tee payroll-a payroll-b >> shared")
    });
    listener.wait_for("pack", "Work summary of lane project generated");
    let mut own = sandbox.agent();
    own.run("Mend a typo", |it| {
        it.shell("echo mine > contested; echo typo > own; chmod +x shared")
    });
    listener.wait_for("pack", "Work summary of lane project refreshed");
    listener.wait_for("conflict", "Conflict between");
    sandbox.sh("git add -A; git reset -q payroll-a; git commit -qm 'Nearly all'");
    listener.wait_for("automation", "completed");
    sandbox.sh("git add -A; git commit -qm 'Add the payroll'");
    listener.wait_for("automation", "Add the payroll");
    sandbox.go_partly(&["lane", "land", "other"]);
    sandbox.go(&["rollback", "run:1", "--before", "--exact", "--files-only"]);

    for format in FORMATS {
        let text = export(&sandbox, &[own.session(), "--format", format]);
        ["payroll", "hushed"].iter().for_each(|word| assert_lacks(&text, word));
        ["Nearly all", "Restore everything"].iter().for_each(|own| assert_contains(&text, own));
    }
    assert_contains(&export(&sandbox, &["--type", "pack"]), "payroll");
}
