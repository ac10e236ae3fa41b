//! Puts a chat together from the pieces that were kept of a conversation, or from plain text.

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use turnback_engine::agent::{History, Turn};
use turnback_engine::error::{Context, Result};
use uuid::Uuid;

use super::chat::INHERITED;
use super::reading::Piece;
use crate::json::{self, text};

/// VS Code drops a chat that has neither a request nor a title.
const EMPTY_TITLE: &str = "Started afresh with Turnback";

pub fn chat(history: History, session: &str) -> Result<Value> {
    let mut requests: Vec<Request> = Vec::new();
    for piece in pieces(history)? {
        match (piece, requests.last_mut()) {
            (Piece::Prompt(prompt), _) => requests.push(Request { prompt, ..Request::default() }),
            (piece, Some(request)) => request.add(piece),
            (_, None) => {}
        }
    }
    let requests: Vec<_> = requests.into_iter().map(|request| request.finish(session)).collect();
    let mut chat = json!({
        "version": 3,
        "sessionId": session,
        "creationDate": Timestamp::now().as_millisecond(),
        "initialLocation": "panel",
        "responderUsername": "GitHub Copilot",
    });
    if requests.is_empty() {
        chat["customTitle"] = EMPTY_TITLE.into();
    }
    chat["requests"] = requests.into();
    Ok(chat)
}

fn pieces(history: History) -> Result<Vec<Piece>> {
    let conversation = match history {
        History::Own(conversation) => conversation,
        History::Text(turns, _) => return Ok(turns.iter().flat_map(pieces_of_turn).collect()),
    };
    let mut pieces = Vec::new();
    for (index, record) in conversation.records.iter().enumerate() {
        let piece = serde_json::from_slice(record);
        match piece.could_not(|| "read a stored record of the session")? {
            Piece::Thinking { .. } if index >= conversation.intact => {}
            piece => pieces.push(piece),
        }
    }
    Ok(pieces)
}

/// The model is sent only the requests that name the agent which it is asked through.
fn pieces_of_turn(Turn { prompt, reply }: &Turn) -> [Piece; 2] {
    let agent = json!({
        "id": "github.copilot.editsAgent",
        "name": "agent",
        "extensionId": {"value": "GitHub.copilot-chat", "_lower": "github.copilot-chat"},
        "metadata": {},
    });
    let prompt = Piece::Prompt(json!({"message": prompt, "agent": agent}));
    [prompt, Piece::Reply { round: fresh_id(), text: reply.clone() }]
}

fn fresh_id() -> String {
    Uuid::new_v4().to_string()
}

#[derive(Default)]
struct Request {
    prompt: Value,
    rounds: Vec<Round>,
    results: Map<String, Value>,
    /// What the panel draws. It has no edits, which the panel would offer to keep or undo.
    shown: Vec<Value>,
}

#[derive(Default)]
struct Round {
    id: String,
    thinking: Option<Value>,
    reply: String,
    calls: Vec<Value>,
    summary: Option<String>,
}

impl Request {
    fn add(&mut self, piece: Piece) {
        match piece {
            Piece::Thinking { round, thinking } => self.round(round).thinking = Some(thinking),
            Piece::Reply { round, text } => {
                self.shown.push(json!({"value": text}));
                self.round(round).reply = text;
            }
            // A call without a result would keep the model from being asked at all.
            Piece::Call { result: Value::Null, .. } => {}
            Piece::Call { round, call, result, shown } => {
                self.results.insert(text(&call, "id").unwrap_or_default().into(), result);
                self.shown.extend(Some(shown).filter(Value::is_object));
                self.round(round).calls.push(call);
            }
            Piece::Summary(summary) => {
                let last = self.rounds.last().map_or_else(fresh_id, |round| round.id.clone());
                self.round(last).summary = Some(summary);
            }
            Piece::Prompt(_) | Piece::End => {}
        }
    }

    fn round(&mut self, id: String) -> &mut Round {
        if self.rounds.last().is_none_or(|last| last.id != id) {
            self.rounds.push(Round { id, ..Round::default() });
        }
        let last = self.rounds.len() - 1;
        &mut self.rounds[last]
    }

    /// With the old `responseId`, the agent would take the whole old conversation from its memory.
    fn finish(mut self, session: &str) -> Value {
        // Providers refuse reasoning that led to nothing.
        self.rounds
            .retain(|it| !it.reply.is_empty() || !it.calls.is_empty() || it.summary.is_some());
        let summary = self.rounds.iter().rev().find_map(|round| {
            Some(json!({"toolCallRoundId": round.id, "text": round.summary.as_ref()?}))
        });
        let mut metadata = json!({
            "sessionId": session,
            "responseId": fresh_id(),
            "toolCallRounds": Vec::from_iter(self.rounds.into_iter().map(Round::finish)),
            "toolCallResults": self.results,
            INHERITED: true,
        });
        if let Some(summary) = summary {
            metadata["summary"] = summary;
        }
        let metadata = json::merged(metadata, self.prompt["result"]["metadata"].take());
        let answer = json!({
            "requestId": format!("request_{}", fresh_id()),
            "response": self.shown,
            "result": {"metadata": metadata},
        });
        json::merged(self.prompt, answer)
    }
}

impl Round {
    fn finish(self) -> Value {
        let mut round = json!({"id": self.id, "response": self.reply, "toolCalls": self.calls, "toolInputRetry": 0});
        if let Some(thinking) = self.thinking {
            round["thinking"] = thinking;
        }
        round
    }
}
