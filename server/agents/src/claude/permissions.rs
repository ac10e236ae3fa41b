//! What a result's record says of the call's permission and of the sandbox.

use serde_json::Value;
use turnback_engine::timeline::Decision;

use crate::json::text;

pub fn decision(record: &Value, output: &str) -> Option<Decision> {
    let is_sandboxed = record["sandboxed"] == true;
    // A command that is not in the sandbox may print anything.
    if record["sandboxed"] != false && output.contains("</sandbox_violations>") {
        return Some(Decision { allowed: false, asked: false, by: "the sandbox".into() });
    }
    let told = &record["permissionDecision"];
    let allowed = text(told, "decision")? == "accept";
    let (source, reason) = (text(told, "source")?, text(told, "reasonType"));
    // A rule that the person once saved has their name on it too.
    let asked = source.starts_with("user_") && reason != Some("rule");
    let mut by = match (text(told, "ruleSource"), reason) {
        _ if asked => "you".into(),
        (Some("cliArg"), _) => "a rule on the command line".into(),
        (Some(place), _) => {
            format!("a rule in the {} settings", place.trim_end_matches("Settings"))
        }
        _ if source == "hook" => "a hook".into(),
        (_, Some("mode")) => "the permission mode".into(),
        (_, Some("classifier")) => "auto mode's classifier".into(),
        _ => String::from("the agent's own rules"),
    };
    if is_sandboxed {
        by += ", in the sandbox";
    }
    Some(Decision { allowed, asked, by })
}
