//! `config.toml`: what its page says of it, and what a mistake in it costs.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use turnback_engine::config::{Config, ProjectSettings, Retention};
use turnback_engine::home::Home;
use turnback_engine::project::configuration;
use turnback_protocol::{FolderParams, methods};

use crate::support::{Sandbox, assert_contains};

const PAGE: &str = include_str!("../../../docs/configuration.md");
const FILE: &str = "../turnback/config.toml";

/// A home whose own folder also stands for a project, as `PROJECT`.
struct Scratch {
    home: Home,
    _folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        turnback_engine::agent::register(turnback_agents::ALL);
        let folder = TempDir::new().unwrap();
        Self { home: Home::create(folder.path()).unwrap(), _folder: folder }
    }

    fn project(&self) -> &Path {
        self.home.root()
    }

    fn load(&self, text: &str) -> Config {
        self.load_bytes(text.replace("PROJECT", &format!("projects.{:?}", self.project())))
    }

    fn load_bytes(&self, bytes: impl AsRef<[u8]>) -> Config {
        fs::write(self.home.config(), bytes).unwrap();
        configuration(&self.home)
    }
}

fn example() -> String {
    let block = PAGE.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    block.replace("projects.\"/home/me/shop\"", "PROJECT")
}

#[test]
fn the_pages_example_has_the_defaults() {
    let scratch = Scratch::new();
    let (shown, default) = (scratch.load(&example()), Config::default());

    assert_eq!(shown.problems(), [""; 0]);
    assert_eq!(shown.capture, default.capture);
    assert_eq!(shown.retention().unwrap(), &Retention::default());
    assert_eq!((&shown.continuing, &shown.background), (&default.continuing, &default.background));
    assert_eq!(shown.agents["claude"], Default::default());

    let mut project = shown.project(scratch.project()).unwrap().clone();
    let least = "[[PROJECT.automations]]\nname = 'tests'\non = 'run-end'\nrun = 'npm test'";
    let automations = std::mem::take(&mut project.automations);
    assert_eq!(automations, scratch.load(least).project(scratch.project()).unwrap().automations);
    assert_eq!((automations.len(), project), (1, ProjectSettings::default()));
}

#[test]
fn the_pages_example_names_every_key() {
    let scratch = Scratch::new();
    let example = example().replace("\n# ", "\n");
    assert_eq!(scratch.load(&example).problems(), [""; 0]);

    // The answer to an unknown key lists those of its table.
    let tables = example.split("\n\n").map(|table| (table, format!("{table}\nunknown = 1")));
    for (shown, text) in tables.chain([(&*example, "unknown = 1".into())]) {
        let problem = scratch.load(&text).problems().remove(0);
        let keys = problem.split_once("Choose from: ").unwrap().1.trim_end_matches('.');
        for key in keys.split(", ") {
            let is_table =
                example.contains(&format!("{key}]")) || example.contains(&format!("[{key}."));
            let is_named = shown.contains(&format!("\n{key} = ")) || is_table;
            assert!(is_named || key == "projects", "`{key}` is not in:\n{shown}");
        }
    }
}

#[test]
fn every_kind_of_mistake_names_its_line_and_a_step() {
    let rule = "[[PROJECT.automations]]\nname = 'x'";
    let cases = [
        ("[capture]\nwacth = true", 2, "`wacth` is not known in `capture`. Choose from: include,"),
        ("\n[captur]\nwatch = true", 2, "`captur` is not known in the top of the file. Choose"),
        ("watch = true", 1, "`watch` is not known"),
        ("capture = 1", 1, "`capture` must be a table. Give it"),
        ("[[capture]]", 1, "`capture` must be a table."),
        ("[capture]\nwatch = 'no'", 2, "`watch` must be true or false. Write"),
        ("[capture]\nmax-file-bytes = '10 MB'", 2, "from 1 to 943718400. Write one, without"),
        ("[capture]\nmax-file-bytes = 943718401", 2, "from 1 to 943718400."),
        ("[capture]\nmax-ignored-file-bytes = 1e6", 2, "from 0 to 943718400."),
        ("[retention]\nmax-store-bytes = 0", 2, "of 1 or more."),
        ("[retention]\nrecent-days = -1", 2, "from 0 to 36500."),
        ("[retention]\nrecent-days = 99999999999999999999", 2, "from 0 to 36500."),
        ("[continue]\ncompact-first = 'no'", 2, r#"Choose from: "ask", "always", "never"."#),
        ("[capture]\ninclude = 'data/'", 2, "must be a list of patterns. Write it like"),
        ("[capture]\ninclude = [\n'a',\n'[z-a]',\n]", 4, "is not a pattern: invalid range"),
        ("[capture]\ninclude = ['a[b']", 2, "Write it as in `.gitignore`."),
        ("\n[agents.claud]", 2, "`claud` is not known in `agents`. Choose from: claude, codex,"),
        ("\n[projects.'shop']", 2, "`shop` is not an absolute path. Write the whole path"),
        ("\n[projects.'/no/such/folder']", 2, "is not a folder. Correct the path"),
        ("[PROJECT]\nlane-setup = ['npm']", 2, "`lane-setup` must be text. Put it in quotes."),
        ("[PROJECT]\npull-request-seconds = 0", 2, "from 1 to 31536000."),
        ("\n[PROJECT.automations]", 2, "must be a list of tables. Begin each"),
        (&format!("\n{rule}\non = 'commit'"), 2, "lacks `run`. Add it."),
        (&format!("{rule}\non = 'push'\nrun = 'true'"), 3, r#"Choose from: "run-end","#),
        (&format!("{rule}\non = 'commit'\nrun = 'true'\nonly-if = true"), 5, "is not known"),
        ("[capture]\nwatch", 2, "Correct its TOML syntax."),
        ("[capture]\nwatch: false", 2, "syntax"),
        ("[capture]\nmax-file-bytes = 10 MB", 2, "syntax"),
        ("[capture]\nwatch = true\nwatch = false", 3, "duplicate key"),
        ("[capture]\ninclude = [\n'a'\n'b',\n]", 4, "syntax"),
        ("[capture]\ninclude = ['a'", 2, "syntax"),
        ("[capture]\ninclude = [“a”] # although ignored", 2, "syntax"),
        ("[PROJECT]\nlane-setup = '''npm", 2, "syntax"),
        ("[PROJECT]\n[projects.'/other'\nlane-setup = 'rm x'", 2, "syntax"),
    ];
    for (text, line, words) in cases {
        for ending in ["\n", "\r\n"] {
            let scratch = Scratch::new();
            let text = format!("{text}\n[background]\npacks = false\n").replace('\n', ending);
            let config = scratch.load(&text);

            let mut problems = config.problems();
            problems.retain(|problem| !problem.starts_with("Until"));
            assert_eq!(problems.len(), 1, "{text}: {problems:#?}");
            assert_contains(&problems[0], &format!("config.toml, line {line}: "));
            assert_contains(&problems[0], words);
            assert_eq!(config.background.packs, config.retention().is_err(), "{text}");
            let project = config.project(scratch.project());
            assert!(project.is_none_or(|it| *it == ProjectSettings::default()), "{text}");
            assert_eq!(config.retention().is_ok(), text.trim().starts_with("[projects"), "{text}");
        }
    }
}

#[test]
fn mistakes_are_named_at_once_up_to_the_first_in_the_syntax() {
    let config =
        Scratch::new().load("\u{feff}[capture]\nwatch = 1\nx = 1\nexclude = ['a']\ny =\nz = 1");
    let problems = config.problems();
    for (problem, words) in problems.iter().zip(["line 2", "line 3", "line 5", "Until"]) {
        assert_contains(problem, words);
    }
    assert_eq!((problems.len(), config.capture.exclude), (4, vec!["a".into()]));

    assert_eq!(Scratch::new().load(&"a = b\n".repeat(1000)).problems().len(), 2);
}

#[test]
fn what_is_meant_for_exclude_is_left_out_wherever_it_stands() {
    for text in [
        "[capture]\nexlude = ['keys/']",
        "[capture]\nExcludes = ['keys/']",
        "[capture]\nignore = ['keys/']",
        "[capture]\nexclude = 'keys/'",
        "[captrue]\nexclude = ['keys/']\ninclude = ['data/']",
        "[retention]\nexclude = ['keys/']",
        "[PROJECT]\nexclude = ['keys/']",
        "exclude = ['keys/']",
        "[capture]\nexclude: ['keys/']",
        "[capture]\nexclude ['keys/']",
        "[capture\nexclude = [\n  # 'old/',\n  \"keys/\"",
        "[[PROJECT.automations]]\nnam = 'tests'\n[capture]\nexclude = ['keys/']",
        "[capture]\ninclude = ['data/'\nexclude = ['keys/']",
    ] {
        let capture = Scratch::new().load(text).capture;
        assert_eq!(capture.exclude, ["keys/"], "{text}");
        assert!(capture.include.is_empty(), "{text}");
    }
}

#[test]
fn a_file_that_is_empty_while_it_is_saved_drops_no_exclusion() {
    let scratch = Scratch::new();
    for text in ["[capture]\nexclude = ['keys/']", "", "[capture"] {
        assert_eq!(scratch.load(text).capture.exclude, ["keys/"], "{text}");
    }
}

#[test]
fn exclusions_that_cannot_be_read_are_those_of_the_last_good_file() {
    let utf16: Vec<_> = "[capture]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [&[u8]; 7] = [
        b"[capture]\nexclude = [keys/]",
        b"[capture]\nexclude = ['*.{pem,key']",
        b"[capture\nexclude = ['keys/']",
        b"[capture]\n[capture]\nexclude = ['keys/']",
        b"# Mine\r[capture]\rexclude = ['keys/']\r",
        b"[capture]\nexclude = ['cl\xe9s/']",
        &utf16,
    ];
    for bytes in files {
        let scratch = Scratch::new();
        scratch.load("[capture]\nexclude = ['old/']");
        let config = scratch.load_bytes(bytes);
        assert_contains(&config.problems()[0], ", line ");
        assert!(
            config.capture.exclude.ends_with(&["old/".into()]) && config.retention().is_err(),
            "{config:?}"
        );
    }
}

#[test]
fn a_mistake_keeps_the_capture_settings_of_the_last_good_file() {
    let scratch = Scratch::new();
    let good = scratch.load("[capture]\nexclude = ['keys/']\nmax-ignored-file-bytes = 0").capture;

    assert_eq!(scratch.load("[capture]\nskip = ['keys/']\nmax-ignored-bytes = 0").capture, good);

    fs::remove_file(scratch.home.config()).unwrap();
    assert_eq!(configuration(&scratch.home), Config::default());
    assert_eq!(scratch.load("unknown = 1").capture, Config::default().capture);
}

#[test]
fn a_file_with_a_mistake_adds_its_exclusions_to_the_last_good_file_and_nothing_else() {
    let scratch = Scratch::new();
    scratch.load("[capture]\nexclude = ['old/']\n[background]\npacks = false");

    let config = scratch.load(
        "[capture]\nexclude = ['new/', '!old/']\nmax-ignored-file-bytes = 0\nwatch = false\nx = 1",
    );
    assert_eq!(config.capture.exclude, ["new/", "!old/", "old/"]);
    assert_eq!(config.capture.max_ignored_file_bytes, 0);
    assert!(config.capture.watch && !config.background.packs);
}

#[test]
fn a_first_file_in_another_encoding_keeps_its_exclusions() {
    let text = "\u{feff}[capture]\r\nexclude = ['keys/']\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Scratch::new().load_bytes(utf16).capture.exclude, ["keys/"]);
}

#[test]
fn an_exclusion_holds_from_the_moment_that_it_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Work", |agent| {
        agent.shell("echo the source > a");
        sandbox.write(FILE, "[capture]\nexclude = ['live']\n");
        sandbox.write("live", "the secret\n");
        agent.shell("echo more >> a")
    });

    assert!(sandbox.store_holds("the source") && !sandbox.store_holds("the secret"));
}

#[test]
fn the_last_good_file_outlasts_the_daemon() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "[capture]\nexclude = ['keys/']\n");
    sandbox.status();
    sandbox.stop_daemon();
    sandbox.write(FILE, "[capture");
    sandbox.write("keys/live", "the secret\n");
    sandbox.write("a", "the source\n");

    sandbox.turnback(&["checkpoint"]).exits(0);

    assert!(sandbox.store_holds("the source") && !sandbox.store_holds("the secret"));
}

#[test]
fn recording_goes_on_past_a_mistake_which_is_shown_until_it_is_mended() {
    let sandbox = Sandbox::with_files(&[("a", "old\n"), ("keys/live", "the secret\n")]);
    sandbox.write(FILE, "[capture]\nexlude = ['keys/']\nwatch = maybe\n");
    let mut editor = sandbox.editor();

    sandbox.agent().run("Remove", |agent| agent.shell("rm a"));
    sandbox.back();
    assert_eq!(sandbox.read("a"), "old\n");
    assert!(!sandbox.store_holds("the secret"));

    assert_contains(
        &sandbox.turnback(&["status"]).exits(0).stdout,
        "line 2: `exlude` is not known",
    );
    let status = editor.request::<methods::Status>(FolderParams { folder: sandbox.folder() });
    assert_contains(&status.problems[1].message, "config.toml, line 3: ");
    sandbox.write(FILE, "[capture]\nexclude = ['keys/']\n");
    assert_eq!(sandbox.status().problems, []);
}

#[test]
fn a_file_that_cannot_be_read_stops_clean_up_and_not_recording() {
    let sandbox = Sandbox::with_files(&[("keys/live", "the secret\n")]);
    sandbox.write(FILE, "[capture]\nexclude = ['keys/']\n");
    sandbox.status();
    sandbox.sh(&format!("ln -sf moved-away {FILE}"));
    sandbox.write("src/a", "the only copy\n");

    sandbox.agent().run("Work", |agent| agent.shell("rm -r src"));
    sandbox.back();

    assert_eq!(sandbox.read("src/a"), "the only copy\n");
    assert!(!sandbox.store_holds("the secret"));
    assert_contains(&sandbox.refused(&["gc"]).message, "cannot be read");
}

#[test]
fn a_pattern_that_can_never_match_is_named() {
    for pattern in ["", "#notes", "../keys", "keys/../../live", ".git/config"] {
        let config = Scratch::new().load(&format!("[capture]\nexclude = ['a', '{pattern}']"));
        assert_eq!(config.problems().len(), 1);
        assert_contains(&config.problems()[0], &format!("line 2: {pattern:?} can never match: "));
        assert_eq!(config.capture.exclude, ["a"]);
    }
}

#[test]
fn a_path_is_understood_as_it_would_be_typed_in_a_shell() {
    let sandbox = Sandbox::new();
    sandbox.set_variable("HOME", sandbox.outside(""));
    sandbox.sh("ln -s project ../link");
    let secrets = ["dot", "whole", "linked", "tilde", "deep/any", "keys/live.pem"];
    for path in secrets.iter().chain(&["sub/dot", "data/seed/a", "data/other"]) {
        sandbox.write(path, format!("the text of {path}"));
    }
    sandbox.write(".gitignore", "data/\n");
    let (whole, linked) = (sandbox.path("whole"), sandbox.outside("link/linked"));
    let config = format!(
        "[capture]\nmax-protected-bytes = 0\ninclude = ['~/project/data/seed/']\n\
         exclude = ['./dot', {whole:?}, {linked:?}, '~/project/tilde', '~/**/any', '~/*/keys/*.pem']\n\
         [projects.'~/project']"
    );
    sandbox.write(FILE, config);

    sandbox.turnback(&["checkpoint"]).exits(0);

    let is_stored = |path| sandbox.store_holds(&format!("the text of {path}"));
    assert_eq!(secrets.map(is_stored), [false; 6]);
    assert_eq!(["sub/dot", "data/seed/a", "data/other"].map(is_stored), [true, true, false]);
    assert_eq!(sandbox.status().problems, []);
}

#[test]
fn a_repositorys_own_excludes_file_takes_the_place_of_the_users() {
    let sandbox = Sandbox::new();
    sandbox.switch_protection_off();
    sandbox.commit();
    sandbox.write("../home/.config/git/ignore", "usual/\n");
    sandbox.write("../home/ours", "own/\n");
    sandbox.sh("git config core.excludesFile '~/ours'");
    sandbox.write("usual/a", "in the usual folder");
    sandbox.write("own/a", "in the own folder");

    sandbox.turnback(&["checkpoint"]).exits(0);

    assert_eq!(sandbox.sh("git status --short"), "?? usual/\n");
    assert!(
        sandbox.store_holds("in the usual folder") && !sandbox.store_holds("in the own folder")
    );
}
