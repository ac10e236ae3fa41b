//! Splits a message into pieces, each small enough to belong to one checkpoint.
//!
//! Gemini CLI writes a reply again whenever one of its calls changes. A piece has the same key
//! every time, and is itself a message with only some of the members.

use serde_json::{Value, json};
use turnback_engine::timeline::{CallResult, CallStatus, Entry, Limits, Outcome, Tokens};

use super::{attachments, edits, tools};
use crate::json::{items, text};
use crate::{failure, think};

/// The share of the window at which Gemini CLI compacts, unless its settings say otherwise.
pub const USUAL_THRESHOLD: f64 = 0.5;

/// What Gemini CLI puts in the model's mouth after a summary, and after a call that led nowhere.
const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
const FILLER: &str = "[The previous response was interrupted before it completed.]";

/// Other errors are those of the person's own commands.
const API_ERROR: &str = "[API Error: ";

const SESSION_CONTEXT: &str = "<session_context>";
const HOOK_CONTEXT: &str = "<hook_context>";

const TYPED_COMMAND: &str = "I ran the following shell command:\n```sh\n";

/// The openings of what is said in the person's name, and not by them.
const MACHINE_TEXTS: &[&str] = &[
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context,",
    TYPED_COMMAND,
    "System: Potential loop detected.",
    "System: Please continue.",
    "- **Workspace Directories:**",
    attachments::OPENING,
];

pub struct Piece {
    /// Unique among the pieces of all sessions.
    pub key: String,
    pub message: Value,
    pub entries: Vec<Entry>,
}

pub fn window(model: &str) -> u64 {
    if model.starts_with("gemma-4") { 256_000 } else { 1_048_576 }
}

/// `reply` is the id of the model's last message, whose calls a user's message may answer.
pub fn split(message: &Value, reply: &str) -> Vec<Piece> {
    let id = text(message, "id").unwrap_or_default();
    let whole = |entries| vec![Piece { key: id.into(), message: message.clone(), entries }];
    match message["type"].as_str() {
        Some("gemini") => split_reply(message, id),
        // Gemini CLI makes this anew at every start.
        Some("user") if is_session_context(message) => Vec::new(),
        Some("user") if parts(&message["content"]).iter().any(is_response) => {
            split_responses(message, id.strip_suffix("_response").unwrap_or(reply))
        }
        Some("user") if let Some(entries) = typed_command(message, id) => whole(entries),
        Some("user") => {
            whole(Vec::from_iter(prompt(message).map(|text| Entry::Prompt { id: None, text })))
        }
        Some("info") if message["content"] == "Request cancelled." => {
            whole(vec![Entry::Interrupted])
        }
        Some("error") if let Some(words) = text_of(&message["content"]).strip_prefix(API_ERROR) => {
            let words = words.rsplit_once(']').map_or(words, |(words, _)| words);
            whole(vec![Entry::Outcome(failure::outcome(words)), Entry::Over])
        }
        _ => whole(Vec::new()),
    }
}

/// One that the person has typed after `!`.
fn typed_command(message: &Value, id: &str) -> Option<Vec<Entry>> {
    let said = text_of(&message["content"]);
    let between = "\n```\n\nThis produced the following result:\n```\n";
    let (command, output) = said.strip_prefix(TYPED_COMMAND)?.split_once(between)?;
    let output = output.strip_suffix("\n```").unwrap_or(output);
    Some(Entry::typed(id, command, output.into(), output.starts_with("Command exited with code")))
}

fn prompt(message: &Value) -> Option<String> {
    let (sent, shown) = (text_of(&message["content"]), text_of(&message["displayContent"]));
    // What Gemini CLI sends in the middle of a run is shown as the run's prompt.
    let is_nudge = sent == "Please continue." && !shown.is_empty();
    if is_nudge || MACHINE_TEXTS.iter().any(|opening| sent.starts_with(opening)) {
        return None;
    }
    if let Some(typed) = steering(&sent) {
        return Some(typed);
    }
    let typed = as_typed(if shown.is_empty() { &sent } else { &shown });
    let has_file = parts(&message["content"]).iter().any(|part| part.get("text").is_none());
    (!typed.is_empty() || has_file).then(|| typed.into())
}

/// A prompt without what hooks and `@` have added to it.
pub fn as_typed(prompt: &str) -> &str {
    let after_hook =
        prompt.split_once("</hook_context>").filter(|_| prompt.starts_with(HOOK_CONTEXT));
    let prompt = after_hook.map_or(prompt, |(_, rest)| rest);
    let additions = [HOOK_CONTEXT, "\n--- Content from referenced files ---"];
    let end = additions.iter().filter_map(|addition| prompt.find(addition)).min();
    prompt[..end.unwrap_or(prompt.len())].trim().trim_start_matches('\u{200b}')
}

/// Gemini CLI runs a prompt that looks like a command, and drops it from a session that it
/// resumes. A space of no width keeps it text.
pub fn not_a_command(prompt: &str) -> String {
    let openings = ["/", "?", SESSION_CONTEXT, HOOK_CONTEXT];
    let is_at_risk = openings.iter().any(|opening| prompt.trim_start().starts_with(opening));
    if is_at_risk { format!("\u{200b}{prompt}") } else { prompt.into() }
}

fn split_reply(message: &Value, id: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut add = |name: &str, member: &str, value: Value, entries: Vec<Entry>| {
        let mut piece = json!({"id": id, "timestamp": message["timestamp"], "type": "gemini"});
        piece[member] = value;
        if let Some(model) = text(message, "model") {
            piece["model"] = model.into();
        }
        pieces.push(Piece { key: format!("{id}:{name}"), message: piece, entries });
    };
    let thoughts: Vec<_> = items(&message["thoughts"]).iter().map(thought).collect();
    if !thoughts.is_empty() {
        let entry = Entry::Reasoning(thoughts.join("\n\n"));
        add("thoughts", "thoughts", message["thoughts"].clone(), vec![entry]);
    }
    // Gemini CLI signs the calls of a resumed session itself, and sends no thoughts.
    let (called, mut said): (Vec<_>, Vec<_>) =
        parts(&message["content"]).into_iter().partition(|part| part["functionCall"].is_object());
    said.retain(|part| part["thought"] != true && part["text"] != "");
    for part in said.iter_mut().filter_map(Value::as_object_mut) {
        part.remove("thoughtSignature");
    }
    if !said.is_empty() {
        let reply = Some(text_of(&message["content"])).filter(|reply| reply != FILLER);
        let mut entries = reply.map(|it| think::entries(&it)).unwrap_or_default();
        // Nothing marks the last reply. A call that follows takes this back.
        entries.extend((!entries.is_empty()).then_some(Entry::Outcome(Outcome::COMPLETED)));
        add("text", "content", said.into(), entries);
    }
    if message["tokens"].is_object() {
        add("tokens", "tokens", message["tokens"].clone(), usage(message, id));
    }
    let mut calls: Vec<_> = items(&message["toolCalls"]).iter().collect();
    if calls.is_empty() {
        calls.extend(called.iter().map(|part| &part["functionCall"]));
    }
    let mut results = Vec::new();
    for call in calls {
        let (Some(call_id), Some(tool)) = (text(call, "id"), text(call, "name")) else { continue };
        let asked = json!([{"id": call_id, "name": tool, "args": call["args"]}]);
        let entry = Entry::Call(tools::call(call_id, tool, &call["args"]));
        add(&format!("{call_id}:call"), "toolCalls", asked, vec![entry]);
        results.extend(result(id, call));
    }
    let ended_as = |status| {
        let mut entries = results.iter().flat_map(|piece| &piece.entries);
        entries
            .any(|entry| matches!(entry, Entry::Result { result, .. } if result.status == status))
    };
    // A refusal cancels the calls that were waiting behind it, and the run may go on.
    if items(&message["toolCalls"]).iter().any(|call| call["status"] == "cancelled")
        && !ended_as(CallStatus::Denied)
        && let Some(last) = results.last_mut()
    {
        last.entries.push(Entry::Interrupted);
    }
    pieces.extend(results);
    pieces
}

fn thought(thought: &Value) -> String {
    let lines = ["subject", "description"].iter().filter_map(|key| text(thought, key));
    lines.collect::<Vec<_>>().join("\n")
}

fn usage(message: &Value, id: &str) -> Vec<Entry> {
    let count = |key: &str| message["tokens"][key].as_u64().unwrap_or(0);
    let model = text(message, "model").unwrap_or_default();
    let tokens = Tokens {
        input: count("input").saturating_sub(count("cached")).saturating_add(count("tool")),
        cached: count("cached"),
        output: count("output").saturating_add(count("thoughts")),
    };
    vec![
        Entry::Usage { message: id.into(), model: model.into(), tokens },
        Entry::Limits(Limits { window: Some(window(model)), compacts_at: None }),
    ]
}

/// The results in a user's message mostly repeat those in the reply, and then have their keys.
fn split_responses(message: &Value, reply: &str) -> Vec<Piece> {
    let all = parts(&message["content"]);
    let responses =
        all.iter().filter(|part| is_response(part)).map(|part| &part["functionResponse"]);
    let calls = responses.map(|it| json!({"id": it["id"], "name": it["name"], "result": all}));
    let mut pieces: Vec<_> = calls.filter_map(|call| result(reply, &call)).collect();
    // The person may steer the model while its calls run.
    let said: Vec<_> = all.iter().filter(|part| text(part, "text").is_some()).collect();
    if !said.is_empty() {
        let id = text(message, "id").unwrap_or_default();
        let message =
            json!({"id": id, "timestamp": message["timestamp"], "type": "user", "content": said});
        let prompt =
            steering(&text_of(&message["content"])).map(|text| Entry::Prompt { id: None, text });
        pieces.push(Piece { key: id.into(), message, entries: Vec::from_iter(prompt) });
    }
    pieces
}

/// What the person typed while calls ran, without the instructions around it.
fn steering(sent: &str) -> Option<String> {
    let typed = sent.strip_prefix("User steering update:\n<user_input>\n")?;
    Some(typed.rsplit_once("\n</user_input>")?.0.into())
}

fn result(reply: &str, call: &Value) -> Option<Piece> {
    let (id, tool) = (text(call, "id")?, text(call, "name")?);
    let own = match &call["result"] {
        Value::String(output) => vec![response(id, tool, json!({"output": output}))],
        // It may hold the results of the whole reply. Files follow the response that they are for.
        result => {
            let mut rest =
                parts(result).into_iter().skip_while(|part| part["functionResponse"]["id"] != id);
            let first = rest.next()?;
            let files = rest.take_while(|part| !is_response(part) && part.get("text").is_none());
            [first].into_iter().chain(files).collect()
        }
    };
    let response = &own[0]["functionResponse"]["response"];
    let (output, error) = (text(response, "output").map(tools::readable), text(response, "error"));
    let status = match tools::status(tool, output.unwrap_or_default(), error) {
        CallStatus::Done | CallStatus::Failed if call["status"] == "cancelled" => {
            CallStatus::Interrupted
        }
        CallStatus::Done if call["status"] == "error" => CallStatus::Failed,
        status => status,
    };
    let output = [output, error].into_iter().flatten().collect::<Vec<_>>().join("\n");
    let edits = edits::from_call(call, &output).filter(|_| status == CallStatus::Done);
    let entry = Entry::Result {
        call: id.into(),
        result: CallResult { status, output, subagent: text(call, "agentId").map(String::from) },
        edits: edits.into_iter().collect(),
        decision: error.filter(|_| status == CallStatus::Denied).map(tools::refusal),
    };
    let mut call = call.clone();
    call["result"] = own.into();
    call.as_object_mut()?.remove("args");
    let message =
        json!({"id": reply, "timestamp": call["timestamp"], "type": "gemini", "toolCalls": [call]});
    Some(Piece { key: format!("{reply}:{id}:result"), message, entries: vec![entry] })
}

pub fn response(id: &str, tool: &str, response: Value) -> Value {
    json!({"functionResponse": {"id": id, "name": tool, "response": response}})
}

fn is_response(part: &Value) -> bool {
    part["functionResponse"].is_object()
}

pub fn is_session_context(message: &Value) -> bool {
    message["type"] == "user" && text_of(&message["content"]).starts_with(SESSION_CONTEXT)
}

pub fn is_acknowledgement(message: &Value) -> bool {
    is_synthetic(message) && text_of(&message["content"]) == ACKNOWLEDGEMENT
}

/// A message in the model's name that did not come straight from the model.
pub fn is_synthetic(message: &Value) -> bool {
    message["type"] == "gemini" && message.get("model").is_none()
}

/// Content is a string, a part, or a list of either.
pub fn parts(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({"text": text})],
        Value::Object(_) => vec![content.clone()],
        other => items(other).iter().flat_map(parts).collect(),
    }
}

pub fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Object(_) if content["thought"] == true => String::new(),
        Value::Object(_) => text(content, "text").unwrap_or_default().into(),
        other => items(other).iter().map(text_of).collect(),
    }
}
