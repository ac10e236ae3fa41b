//! What kind of line of a rollout this is.
//!
//! A rollout interleaves what the model reads (`response_item`) with what the interface shows
//! (`event_msg`). The latter are items of a turn, or in older rollouts, events of their own names.

use serde_json::Value;

/// The names are part of stored records' keys, so they must stay as they are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Meta,
    Settings,
    TurnContext,
    WorldState,
    TurnStarted,
    TurnEnded,
    /// Turns were taken back in place, which only older rollouts do.
    RolledBack,
    /// The person's prompt, or context in its guise.
    UserInput,
    Reply,
    Reasoning,
    Call,
    Output,
    /// A call that the provider ran itself, with its outcome.
    HostedCall,
    /// Anything else that the model reads.
    Context,
    ShownPrompt,
    /// Comes just before the reply or reasoning that it shows.
    ShownText,
    ShownCommand,
    ShownPatch,
    ShownMcpCall,
    ShownSubagent,
    ShownCompaction,
    Compacted,
    Usage,
    /// Repeats the last usage, often several times.
    TokenCount,
    Other,
}

impl Kind {
    pub fn of(line: &Value) -> Self {
        let payload = &line["payload"];
        match line["type"].as_str().unwrap_or_default() {
            "session_meta" => Self::Meta,
            "turn_context" => Self::TurnContext,
            "world_state" => Self::WorldState,
            "compacted" => Self::Compacted,
            "token_usage_record" => Self::Usage,
            "response_item" => Self::for_model(payload),
            "event_msg" => Self::for_interface(subject(line)),
            _ => Self::Other,
        }
    }

    fn for_model(item: &Value) -> Self {
        match item["type"].as_str().unwrap_or_default() {
            "message" if item["role"] == "user" => Self::UserInput,
            "message" if item["role"] == "assistant" => Self::Reply,
            "reasoning" => Self::Reasoning,
            "tool_search_call" if item["call_id"].is_null() => Self::HostedCall,
            "tool_search_output" if item["call_id"].is_null() => Self::Context,
            "function_call" | "custom_tool_call" | "local_shell_call" | "tool_search_call" => {
                Self::Call
            }
            "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
                Self::Output
            }
            "web_search_call" | "image_generation_call" => Self::HostedCall,
            _ => Self::Context,
        }
    }

    fn for_interface(event: &Value) -> Self {
        match event["type"].as_str().unwrap_or_default() {
            "thread_settings_applied" => Self::Settings,
            "task_started" | "turn_started" => Self::TurnStarted,
            "task_complete" | "turn_complete" | "turn_aborted" => Self::TurnEnded,
            "thread_rolled_back" => Self::RolledBack,
            "token_count" => Self::TokenCount,
            "user_message" if event["kind"] == "environment_context" => Self::Other,
            "user_message" if event["kind"] == "user_instructions" => Self::Other,
            "UserMessage" | "user_message" => Self::ShownPrompt,
            "AgentMessage" | "agent_message" | "Reasoning" | "agent_reasoning" | "Plan" => {
                Self::ShownText
            }
            "CommandExecution" => Self::ShownCommand,
            "FileChange" | "patch_apply_end" => Self::ShownPatch,
            "McpToolCall" => Self::ShownMcpCall,
            "SubAgentActivity" | "sub_agent_activity" => Self::ShownSubagent,
            "ContextCompaction" | "context_compacted" => Self::ShownCompaction,
            _ => Self::Other,
        }
    }

    pub fn shows_a_call(self) -> bool {
        matches!(self, Self::ShownCommand | Self::ShownPatch | Self::ShownMcpCall)
    }
}

/// The line's item, or the event that stands for it in an older rollout.
pub fn subject(line: &Value) -> &Value {
    let payload = &line["payload"];
    if payload["type"] == "item_completed" { &payload["item"] } else { payload }
}

/// The call that a line is about.
pub fn call_id(line: &Value) -> Option<&str> {
    ["call_id", "event_id", "id"].iter().find_map(|key| subject(line)[key].as_str())
}
