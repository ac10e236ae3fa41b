//! The strings in a JSON value, at any depth and in order. Keys are not among them.

use serde_json::Value;

pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter().flat_map(strings).collect(),
        Value::Object(members) => members.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

pub fn strings_mut(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter_mut().flat_map(strings_mut).collect(),
        Value::Object(members) => members.values_mut().flat_map(strings_mut).collect(),
        _ => Vec::new(),
    }
}
