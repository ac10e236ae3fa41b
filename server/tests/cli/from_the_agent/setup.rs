//! Adding the `/turnback` command and the MCP server to every agent, and taking them out again.

use serde_json::json;
use turnback_protocol::{Dialog, SetupResult, methods};

use crate::support::{Picture, Sandbox, assert_contains};

const COMMAND: &str = "../home/.claude/commands/turnback.md";
const SERVERS: &str = "../home/.claude.json";
const CONFIG: &str = "../home/.codex/config.toml";

fn home(sandbox: &Sandbox) -> Picture {
    Picture::of(&sandbox.outside("home"))
}

/// It is partial for an agent that has yet to trust its hooks.
fn set_up(sandbox: &Sandbox, agent: &str, options: &[&str]) -> SetupResult {
    sandbox.turnback(&[&["setup", "--json", "--agent", agent], options].concat()).json()
}

#[test]
fn an_empty_home_is_empty_again() {
    let sandbox = Sandbox::new();
    let before = home(&sandbox);
    for agent in turnback_agents::ALL {
        let added = set_up(&sandbox, agent.name, &["--mcp"]).agents.remove(0);
        assert!(added.notes.is_empty(), "{added:#?}");
        assert!(!set_up(&sandbox, agent.name, &["--mcp"]).agents[0].changed, "{added:#?}");
    }
    sandbox.turnback(&["setup", "--remove"]).exits(0);
    home(&sandbox).assert_same_as(&before);
}

#[test]
fn settings_come_back_byte_for_byte() {
    let other = r#""docs": {"url": "http://docs.invalid"}"#;
    let json = [
        "".into(),
        "{ }".into(),
        "{\"mcpServers\": { }}".into(),
        format!("{{\r\n\t\"mcpServers\": {{{other}}},\r\n\t\"a\": 1.0\r\n}}"),
        "{\n  // Mine\n  \"theme\": \"dark\"\n}\n".into(),
    ];
    let toml = ["", "a = 1", "a = 1\r\n", "[mcp_servers.docs]\ncommand = 'x'\n\n# The end\n"];
    let json = json.iter().map(|text: &String| ("claude", SERVERS, text.as_str()));
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p ../home/.claude/commands");
    for (agent, file, text) in json.chain(toml.map(|text| ("codex", CONFIG, text))) {
        sandbox.write(file, text);
        let before = home(&sandbox);
        assert!(set_up(&sandbox, agent, &["--mcp"]).agents[0].mcp, "{text}");
        assert!(!set_up(&sandbox, agent, &["--remove"]).agents[0].mcp, "{text}");
        home(&sandbox).assert_same_as(&before);
    }
}

#[test]
fn what_an_agent_has_written_since_stays() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "a = 1\n");
    set_up(&sandbox, "codex", &["--mcp"]);
    let approval = "\n[mcp_servers.turnback.tools.revert]\napproval_mode = 'approve'\n";
    let later = "\n# Mine\n[mcp_servers.turnback2]\ncommand = 'x'\n";
    sandbox.write(CONFIG, sandbox.read(CONFIG) + approval + later);
    sandbox.write("../home/.codex/skills/mine/SKILL.md", "mine");

    set_up(&sandbox, "codex", &["--remove"]);

    assert_eq!(sandbox.read(CONFIG), format!("a = 1\n{later}"));
    assert_eq!(sandbox.sh("ls ../home/.codex/skills").trim(), "mine");
}

#[test]
fn the_mcp_server_is_added_and_removed_only_on_request() {
    let sandbox = Sandbox::new();
    let is_registered = |options| set_up(&sandbox, "claude", options).agents[0].mcp;
    assert!(!is_registered(&[]) && !sandbox.exists(SERVERS));
    assert_contains(&sandbox.read(COMMAND), "/turnback/bin/turnback rollback --yes");
    let without = home(&sandbox);

    assert!(is_registered(&["--mcp"]) && is_registered(&[]));
    assert!(!is_registered(&["--remove", "--mcp"]));
    home(&sandbox).assert_same_as(&without);
}

#[test]
fn the_persons_own_command_and_server_stay() {
    for servers in [r#"{"mcpServers": {"turnback": {"command": "mine"}}}"#, "{ broken"] {
        let sandbox = Sandbox::new();
        sandbox.write(COMMAND, "Mine");
        sandbox.write(SERVERS, servers);
        let before = home(&sandbox);

        assert_contains(&sandbox.turnback(&["setup"]).exits(0).stdout, "turnback.md is your own");
        let printed = sandbox.turnback(&["setup", "--mcp"]).exits(3).stdout;
        assert_contains(&printed, "The MCP server was not added to Claude Code");
        assert_eq!([sandbox.read(COMMAND), sandbox.read(SERVERS)], ["Mine", servers]);

        sandbox.turnback(&["setup", "--remove"]).exits(0);
        home(&sandbox).assert_same_as(&before);
    }
}

#[test]
fn an_editor_names_each_file_and_asks_about_the_mcp_server_apart() {
    let sandbox = Sandbox::new();
    let (before, mut editor) = (home(&sandbox), sandbox.editor());
    let mut send = |mut params: serde_json::Value| -> Dialog {
        params["folder"] = sandbox.folder().into();
        editor.request::<methods::Dialog>(serde_json::from_value(params).unwrap())
    };

    let hooks = send(json!({"flow": "startRecording"})).question.unwrap();
    assert_contains(&hooks.detail, "~/.claude/commands/turnback.md");
    let offer = send(json!({"next": hooks.buttons[0].next})).notice.unwrap();
    let server = send(json!({"next": offer.buttons[0].next})).question.unwrap();
    assert_contains(&server.detail, "~/.claude.json");
    assert!(sandbox.exists(COMMAND) && !sandbox.exists(SERVERS));
    send(json!({"next": server.buttons[0].next}));
    assert_contains(&sandbox.read(SERVERS), "turnback");
    assert!(send(json!({"flow": "startRecording"})).notice.unwrap().buttons.is_empty());

    let stop = send(json!({"flow": "stopRecording"})).question.unwrap();
    assert_contains(&stop.detail, "~/.claude.json");
    send(json!({"next": stop.buttons[0].next}));
    home(&sandbox).assert_same_as(&before);
}

#[test]
fn a_command_that_two_agents_share_goes_with_the_last_of_them() {
    let (sandbox, skill) = (Sandbox::new(), "../home/.copilot/skills/turnback/SKILL.md");
    sandbox.write("../home/.config/Code/User/settings.json", "{}");
    let before = home(&sandbox);
    set_up(&sandbox, "copilot", &[]);
    assert!(set_up(&sandbox, "vscode", &["--mcp"]).agents[0].mcp);

    set_up(&sandbox, "copilot", &["--remove"]);
    assert!(sandbox.exists(skill));
    set_up(&sandbox, "vscode", &["--remove"]);
    home(&sandbox).assert_same_as(&before);
}

#[test]
fn empty_lists_and_a_last_comma_come_back() {
    for (agent, file, text) in [
        ("qwen", ".qwen/settings.json", "{\n  \"hooks\": { },\n  \"theme\": \"é\"\n}\n"),
        ("cursor", ".cursor/hooks.json", r#"{"version":1,"hooks":{"stop":[]}}"#),
        ("kilo", ".config/kilo/kilo.jsonc", "{\n  \"model\": \"a/b\",\n}\n"),
    ] {
        let sandbox = Sandbox::new();
        let file = sandbox.outside("home").join(file);
        sandbox.write(&file, text);
        assert!(set_up(&sandbox, agent, &["--mcp"]).agents[0].mcp, "{agent}");
        set_up(&sandbox, agent, &["--remove"]);
        assert_eq!(sandbox.read(&file), text);
    }
}
