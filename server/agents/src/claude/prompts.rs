//! Tells the person's prompts from everything else that Claude Code sends in the user's name.

use serde_json::{Value, json};
use turnback_engine::timeline::Entry;

use super::tools::content_text;
use crate::json::items;

/// Messages that wake the agent without the person's doing.
const NOTIFICATIONS: &[&str] =
    &["<task-notification>", "<bash-notification>", "<agent-notification>", "<teammate-message "];

const MACHINE_ORIGINS: &[&str] =
    &["task-notification", "auto-continuation", "channel", "coordinator", "observer", "peer"];

/// Commands that Claude Code runs by itself, and their output. A command that the model works on
/// starts with `<command-message>` instead.
const LOCAL: &[&str] = &[
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-memory-input>",
];

/// Context that Claude Code or an editor puts beside what was typed.
const CONTEXT: &[&str] = &["<system-reminder>", "<ide_opened_file>", "<ide_selection>"];

const INTERRUPTS: &[&str] =
    &["[Request interrupted by user]", "[Request interrupted by user for tool use]"];

pub fn is_notification(text: &str) -> bool {
    starts_with_any(text, NOTIFICATIONS)
}

/// For a `user` record that holds no tool result: a prompt as it was typed, a summary or an interrupt.
pub fn classify(record: &Value) -> Option<Entry> {
    let content = &record["message"]["content"];
    if record["isCompactSummary"] == true {
        return Some(Entry::Summary(content_text(content)));
    }
    let blocks = items(content);
    let texts =
        content.as_str().into_iter().chain(blocks.iter().filter_map(|it| it["text"].as_str()));
    let text =
        texts.map(without_context).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
    if INTERRUPTS.contains(&&*text) {
        return Some(Entry::Interrupted);
    }
    if record["isMeta"] == true
        || record["origin"]["kind"].as_str().is_some_and(|kind| MACHINE_ORIGINS.contains(&kind))
        || is_notification(&text)
        || starts_with_any(&text, LOCAL)
    {
        return None;
    }
    if text.starts_with("<command-message>") {
        return typed_command(&text).map(|text| Entry::Prompt { id: None, text });
    }
    let has_attachment = blocks.iter().any(|it| it["type"] == "image" || it["type"] == "document");
    (!text.is_empty() || has_attachment).then_some(Entry::Prompt { id: None, text })
}

/// A message that was typed during a turn, and that Claude Code has attached to a call's result.
pub fn typed_meanwhile(attachment: &Value) -> Option<Entry> {
    let is_prompt = matches!(attachment["commandMode"].as_str(), None | Some("prompt"));
    if attachment["type"] != "queued_command" || !is_prompt {
        return None;
    }
    let record = json!({
        "message": {"content": attachment["prompt"]},
        "origin": attachment["origin"],
        "isMeta": attachment["isMeta"],
    });
    classify(&record).filter(|entry| matches!(entry, Entry::Prompt { .. }))
}

/// What `/compact` printed when it failed. Old versions wrote that in the user's name.
pub fn compaction_failure(record: &Value) -> Option<String> {
    let content = record["content"].as_str().or(record["message"]["content"].as_str())?;
    let said = content.strip_prefix("<local-command-stderr>")?;
    let said = said.trim_end().trim_end_matches("</local-command-stderr>");
    let cause = said.split_once("Error during compaction: ").map(|(_, cause)| cause);
    cause.or((record["commandRun"]["command"] == "compact").then_some(said)).map(String::from)
}

pub fn typed_shell_command(said: &str) -> Option<&str> {
    said.strip_prefix("<bash-input>")?.strip_suffix("</bash-input>").map(str::trim)
}

/// With whether the command has failed. Claude Code then gives all that it printed as errors.
pub fn typed_shell_output(said: &str) -> Option<(String, bool)> {
    let (output, errors) =
        said.strip_prefix("<bash-stdout>")?.split_once("</bash-stdout><bash-stderr>")?;
    let errors = errors.split_once("</bash-stderr>")?.0;
    Some(([output, errors].concat(), output.is_empty() && !errors.is_empty()))
}

fn without_context(mut text: &str) -> &str {
    while let Some(tag) = CONTEXT.iter().find(|tag| text.starts_with(**tag))
        && let Some((_, rest)) = text.split_once(&tag.replace('<', "</"))
    {
        text = rest.trim_start();
    }
    text
}

fn typed_command(text: &str) -> Option<String> {
    let name = text.split_once("<command-name>")?.1.split_once("</command-name>")?.0;
    let arguments = text.split_once("<command-args>").map_or("", |(_, rest)| {
        rest.rsplit_once("</command-args>").map_or(rest, |(arguments, _)| arguments)
    });
    Some(format!("/{} {arguments}", name.trim_start_matches('/')).trim_end().into())
}

fn starts_with_any(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.trim_start().starts_with(opening))
}
