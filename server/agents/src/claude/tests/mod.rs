mod hooks;
mod reading;
mod settings;
mod writing;

use serde_json::{Value, json};

use crate::test_home::{Home, lines, mode, with};

fn record(key: &str, kind: &str, rest: Value) -> Value {
    let common =
        json!({"parentUuid": null, "uuid": key, "type": kind, "sessionId": "s", "cwd": "/p"});
    with(common, rest)
}

fn user(key: &str, content: impl Into<Value>) -> Value {
    record(key, "user", json!({"message": {"role": "user", "content": content.into()}}))
}

fn assistant(key: &str, message: &str, blocks: Value) -> Value {
    record(key, "assistant", json!({"message": {"id": message, "model": "m", "content": blocks}}))
}

fn tool_use(id: &str, tool: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": id, "name": tool, "input": input})
}

fn result(call: &str, output: &str) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": call, "content": output});
    user(&format!("{call}-result"), json!([block]))
}
