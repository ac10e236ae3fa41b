use std::fs;

use turnback_protocol::HookState;

use super::*;

const SETTINGS: &str = ".gemini/settings.json";

pub fn hook(home: &Home) -> Vec<String> {
    let program = home.program("turnback", "");
    vec![program.to_str().unwrap().into(), "hook".into(), "gemini".into()]
}

#[test]
fn comments_survive_installing_and_removing() {
    let home = Home::new();
    let hook = hook(&home);
    for original in [
        "// {mine}\n{\n  \"url\": \"http://a/*b*/\\\"\" // é, [\n  /* \"hooks\": 1, */\n}\n// end",
        "{ // nothing yet\n}\n",
        "{\"hooks\": {\"BeforeTool\": [ /* none */ ]}}",
    ] {
        let path = home.write(SETTINGS, original);
        assert!(Gemini.install(&home.environment, &hook).unwrap());
        assert!(!Gemini.install(&home.environment, &hook).unwrap());
        let installed = crate::files::settings(&path);
        assert_eq!(installed["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"], 60_000);

        assert!(Gemini.uninstall(&home.environment).unwrap());
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(words(&fs::read_to_string(&path).unwrap()), words(original));
    }
}

#[test]
fn a_file_that_makes_no_sense_is_refused_and_left_alone() {
    let home = Home::new();
    let path = home.write(SETTINGS, "{\n/* a\nb */ oops}");
    assert!(
        Gemini.install(&home.environment, &hook(&home)).unwrap_err().message.contains("line 3")
    );
    assert_eq!(fs::read_to_string(path).unwrap(), "{\n/* a\nb */ oops}");
}

#[test]
fn status_names_what_keeps_the_hooks_from_recording() {
    let home = Home::new();
    let hook = hook(&home);
    let state = || Gemini.agent().status(&home.environment, &hook).hooks;
    assert_eq!(state(), HookState::NoAgent);
    home.write(SETTINGS, "");
    assert_eq!(state(), HookState::Missing);
    Gemini.install(&home.environment, &hook).unwrap();
    assert_eq!(state(), HookState::AwaitingTrust);
    assert!(!home.path(".gemini/trustedFolders.json").exists());
    home.write(".gemini/trustedFolders.json", r#"{"/p": "TRUST_FOLDER"}"#);
    assert_eq!(state(), HookState::Installed);

    let program = home.program("node_modules/gemini/bundle/gemini.js", "");
    fs::create_dir(home.path("bin")).unwrap();
    std::os::unix::fs::symlink(program, home.path("bin/gemini")).unwrap();
    let manifest = home.write("node_modules/gemini/package.json", r#"{"version": "0.9.0"}"#);
    assert!(Gemini.agent().status(&home.environment, &hook).message.contains("Update it"));
    fs::remove_file(manifest).unwrap();

    home.write(SETTINGS, r#"{"hooksConfig": {"enabled": false}}"#);
    Gemini.install(&home.environment, &hook).unwrap();
    assert_eq!(state(), HookState::Broken);
}

#[test]
fn a_comment_beside_a_hook_outlives_the_hook() {
    let home = Home::new();
    let ours = r#"{"hooks": [{"command": "turnback hook gemini"}]}"#;
    let text = |groups: &str| format!("\u{feff}{{\"hooks\": {{\"AfterTool\": [{groups}]}}}}");
    let path = home.write(SETTINGS, text(&format!("{ours} /* a, b */, {{}}, // c, d\n{ours}")));
    assert!(Gemini.uninstall(&home.environment).unwrap());
    assert_eq!(fs::read_to_string(path).unwrap(), text(" /* a, b */ {} // c, d\n"));
}
