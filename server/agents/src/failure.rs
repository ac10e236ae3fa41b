//! What agents say when a request to the model has failed.

use turnback_engine::timeline::Outcome;
use turnback_protocol::RunOutcome;

use super::json::{self, text};

/// No agent has one mark for all timeouts, so the words of its network library decide.
const TIMEOUTS: &[&str] =
    &["timed out", "timeout", "etimedout", "deadline exceeded", "deadline_exceeded"];

pub fn outcome(words: &str) -> Outcome {
    let lower = words.to_lowercase();
    // A parameter's name in a complaint about the request is no timeout.
    let is_timeout =
        !lower.contains("invalid_request") && TIMEOUTS.iter().any(|sign| lower.contains(sign));
    let kind = if is_timeout { RunOutcome::TimedOut } else { RunOutcome::Error };
    Outcome::new(kind, Some(&readable(words)))
}

/// Agents pass a provider's answer on as JSON, perhaps after a status code.
pub fn readable(words: &str) -> String {
    let unwrapped = words.find('{').and_then(|start| {
        let answer = json::parse(&words.as_bytes()[start..]).ok()?;
        let message = text(&answer["error"], "message").or_else(|| text(&answer, "message"))?;
        Some(format!("{}{message}", &words[..start]))
    });
    unwrapped.unwrap_or_else(|| words.into())
}

#[cfg(test)]
mod tests {
    use RunOutcome::{Error, TimedOut};

    use super::*;

    #[test]
    fn the_providers_message_is_kept_and_timeouts_are_told_apart() {
        let refusal = r#"{"type":"invalid_request_error","message":"Unknown field: timeout"}"#;
        for (words, kind, failure) in [
            (r#"{"error":{"message":"Overloaded"}}"#, Error, "Overloaded"),
            (&format!("400: {refusal}"), Error, "400: Unknown field: timeout"),
            ("Expected { here", Error, "Expected { here"),
            ("idle timeout waiting for SSE", TimedOut, "idle timeout waiting for SSE"),
            (r#"{"error":{"message":"Late","status":"DEADLINE_EXCEEDED"}}"#, TimedOut, "Late"),
        ] {
            assert_eq!(outcome(words), Outcome { kind, failure: Some(failure.into()) });
        }
    }
}
