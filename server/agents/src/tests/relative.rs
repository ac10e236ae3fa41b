//! An agent with another's formats is that agent's code with other names and paths.

use std::fs;

use turnback_engine::agent::{Agent, History, Start, Turn};

use crate::gemini::{GEMINI, Gemini};
use crate::opencode::{OPENCODE, OpenCode};
use crate::program::Program;
use crate::test_home::Home;

const LARK: OpenCode = OpenCode {
    program: Program {
        name: "lark",
        title: "Lark",
        folder: ".config/lark",
        variables: &["XDG_CONFIG_HOME", "XDG_DATA_HOME", "LARK_DB", "LARK_PURE"],
        session_variables: &["TURNBACK_LARK_SESSION"],
        ..OPENCODE.program
    },
};

const SWIFT: Gemini = Gemini {
    program: Program {
        name: "swift",
        title: "Swift",
        folder: ".swift",
        variables: &["SWIFT_HOME"],
        ..GEMINI.program
    },
};

/// Returns the text of its hooks.
fn check(agent: Agent, settings: &str, sessions: &str) -> String {
    let home = Home::new();
    let hook = ["turnback", "hook", agent.name].map(String::from);
    assert!(agent.status(&home.environment, &hook).message.starts_with(agent.title));
    agent.hooks.install(&home.environment, &hook).unwrap();
    assert!(agent.hooks.read_hook("{").unwrap_err().message.contains(agent.title));

    let (resume, cwd) = (agent.resume.unwrap(), home.path("shop"));
    let turns = [Turn { prompt: "Hello".into(), reply: "Hi".into() }];
    let written = resume.write(&home.environment, History::Text(&turns, &cwd)).unwrap();
    assert!(written.transcript.starts_with(home.path(sessions)), "{written:?}");
    let launch = resume.launch(&home.environment, &written, &Start::default());
    assert!(launch.title == agent.title && launch.argv.contains(&agent.name.into()), "{launch:?}");
    fs::read_to_string(home.path(settings)).unwrap()
}

#[test]
fn it_is_set_up_and_resumed_under_its_own_names() {
    let plugin =
        check(LARK.agent(), ".config/lark/plugins/turnback.js", ".local/share/lark/lark.db");
    assert!(plugin.contains("TURNBACK_LARK_SESSION") && !plugin.contains("OPENCODE_"));

    let settings = check(SWIFT.agent(), ".swift/settings.json", ".swift/tmp/shop/chats");
    assert!(settings.contains("turnback hook swift"));
}
