//! The commands that the manual shows and other tests run, each with the file that does so.

use std::fs;

use super::pages::{Page, Shown, in_checkout};

/// The sections of `docs/install.md` whose blocks a test takes from the page, by their heading.
const SECTIONS: &[(&str, &str)] = &[
    ("From an archive", "tests/install/packages.test.mjs"),
    ("With cargo", "tests/install/cargo.test.mjs"),
    ("Completions and manual pages", "tests/install/cargo.test.mjs"),
    ("First steps", "tests/install/person.mjs"),
    ("Uninstalling", "tests/install/person.mjs"),
    ("The program", "tests/install/cargo.test.mjs"),
    ("Its other files", "tests/install/person.mjs"),
    ("The history", "tests/install/person.mjs"),
];

/// The command, the file, and the words in it that run the command. Tests use debug builds.
#[rustfmt::skip]
const COMMANDS: &[(&str, &str, &str)] = &[
    ("tests/run", ".ci/run", "tests/run"),
    ("cargo run --release -- demo", "server/tests/cli/demo.rs", r#""demo""#),
    (r#"cargo install --locked --git "file://$PWD" turnback"#, "tests/install/cargo.test.mjs", "file://"),
    ("claude", "tests/support/agents/claude.mjs", "claude"),
    ("cargo test", "tests/run", "cargo test"),
    ("cargo test -p turnback-engine --test histories", "tests/run", "cargo test --locked --workspace"),
    ("UPDATE=1 cargo test -p turnback-protocol", "tests/run", "cargo test --locked --workspace"),
    ("UPDATE=1 cargo test --test cli formats::a_new_fixture", "server/tests/cli/formats/mod.rs", "fn a_new_fixture"),
    ("npm ci --ignore-scripts --prefix packaging", "tests/run", "need_packages packaging"),
    ("npm ci --ignore-scripts --prefix extension-vscode", "tests/run", "need_packages extension-vscode"),
    ("node packaging/build.mjs", "tests/install/packages.test.mjs", "packaging/build.mjs"),
    ("packaging/smoke-test target/packages", "tests/install/packages.test.mjs", "packaging/smoke-test"),
    ("tests/jetbrains/run RollbackClicksTest", "tests/run", "tests/jetbrains/run"),
];

/// Suites that take too long for CI, and are run by hand.
const BY_HAND: &[&str] = &[
    "tests/run --all",
    "tests/bench/run",
    "INSTALL_RELEASE=1 tests/run install",
    "tests/many-histories",
];

/// These download JetBrains' SDK, and no test runs them. Their page must say so.
const NOT_RUN: &[&str] = &["gradle buildPlugin verifyPlugin", "gradle runIde"];

pub fn runs_section(page: &Page, shown: &Shown) -> bool {
    let is_in_block = page.lines.iter().any(|it| it.text == shown.text);
    if ["docs/start.md", "docs/recipes.md"].contains(&page.path.as_str()) {
        let heading = format!("{:?}", shown.heading);
        return is_in_block && has("server/tests/cli/manual/recipes.rs", &heading);
    }
    let is_run = |(heading, file): &(&str, &str)| {
        *heading == shown.heading && has(file, &format!("{heading:?}"))
    };
    page.path == "docs/install.md" && is_in_block && SECTIONS.iter().any(is_run)
}

pub fn lists(page: &Page, shown: &Shown) -> bool {
    let command = shown.text.as_str();
    let suite = command.strip_prefix("tests/run ").map(|it| it.trim_start_matches("--all "));
    runs_section(page, shown)
        || suite.is_some_and(|suite| has("tests/run", &format!("\nrun_{suite}()")))
        || COMMANDS.iter().any(|(listed, file, words)| *listed == command && has(file, words))
        || BY_HAND.contains(&command)
        || (NOT_RUN.contains(&command) && has(&page.path, "its Gradle build has not been run"))
}

fn has(file: &str, words: &str) -> bool {
    fs::read_to_string(in_checkout(file)).is_ok_and(|text| text.contains(words))
}
