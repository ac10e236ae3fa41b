//! Turnback's entry among the MCP servers in an agent's settings.
//!
//! The file is the person's, and no byte outside that entry changes. An entry of the same name
//! that runs another program is theirs too.

use std::fs;

use serde_json::{Value, json};
use turnback_engine::agent::McpFile;
use turnback_engine::error::{Error, Result};

use super::originals::{Originals, key};
use crate::files::{if_present, write_through_links};
use crate::json;
use crate::json_text::JsonText;

const NAME: &str = "turnback";

/// Returns whether the file changed. An entry that is there already keeps the person's options.
pub fn add(file: &McpFile, program: &str, originals: &mut Originals) -> Result<bool> {
    let (text, before) = read(file)?;
    if runs(&before[file.key][NAME], program) {
        return Ok(false);
    }
    if before[file.key].get(NAME).is_some() {
        let message =
            format!("{} has a server named {NAME} of your own, which stays", file.path.display());
        return Err(Error::bad_input(
            message,
            "To get Turnback's, rename it and run set-up again.",
        ));
    }
    let entry = (file.entry)(program);
    let edited = if is_toml(file) {
        add_table(text, file.key, &entry)
    } else {
        add_member(file, JsonText(text), &entry, originals)
    };
    write(file, edited, &before, &entry)
}

pub fn remove(file: &McpFile, program: &str, originals: &mut Originals) -> Result<bool> {
    if !is_in(file, program) {
        return Ok(false);
    }
    let (text, before) = read(file)?;
    let edited = if is_toml(file) {
        Some(remove_tables(&text, file.key))
    } else {
        remove_member(file, JsonText(text), originals)
    };
    write(file, edited, &before, &Value::Null)
}

pub fn is_in(file: &McpFile, program: &str) -> bool {
    read(file).is_ok_and(|(_, settings)| runs(&settings[file.key][NAME], program))
}

fn runs(entry: &Value, program: &str) -> bool {
    turnback_engine::json::strings(entry).contains(&program)
}

fn is_toml(file: &McpFile) -> bool {
    file.path.extension().is_some_and(|extension| extension == "toml")
}

fn read(file: &McpFile) -> Result<(String, Value)> {
    let path = &file.path;
    let refusal = || {
        let message = format!("Could not understand {}", path.display());
        Error::bad_input(message, "Mend that file, then run set-up again.")
    };
    if path.exists() && !path.is_file() {
        return Err(refusal());
    }
    let mut text = if_present(path, fs::read_to_string(path))?.unwrap_or_default();
    if !is_toml(file) && text.trim_start_matches('\u{feff}').trim().is_empty() {
        text = "{}\n".into();
    }
    let settings = parse(file, &text).ok_or_else(refusal)?;
    Ok((text, settings))
}

fn parse(file: &McpFile, text: &str) -> Option<Value> {
    let settings: Value = match is_toml(file) {
        true => toml::from_str(text).ok()?,
        false => json::parse_settings(text, &json::LENIENT).ok()?,
    };
    (settings.is_object() && settings.get(file.key).is_none_or(Value::is_object))
        .then_some(settings)
}

/// Only if the edited text says all that it said before, but for `entry`.
fn write(file: &McpFile, edited: Option<String>, before: &Value, entry: &Value) -> Result<bool> {
    let with_entry = |mut settings: Value| {
        settings[file.key][NAME] = entry.clone();
        settings
    };
    let is_right = |text: &String| {
        parse(file, text).is_some_and(|after| {
            after[file.key][NAME] == *entry && with_entry(after) == with_entry(before.clone())
        })
    };
    let Some(text) = edited.filter(is_right) else {
        let message = format!("Could not edit {} and keep it valid", file.path.display());
        return Err(Error::bad_input(message, "It is unchanged. Edit its MCP servers by hand."));
    };
    write_through_links(&file.path, &text)?;
    Ok(true)
}

fn add_member(
    file: &McpFile,
    mut text: JsonText,
    entry: &Value,
    originals: &mut Originals,
) -> Option<String> {
    if text.is_empty(&[file.key]) {
        originals.empty_lists.insert(key(&file.path), text.text_at(&[file.key])?.into());
    } else if !text.contains(&[file.key]) {
        text.append(&[], Some(file.key), &json!({}))?;
    }
    text.append(&[file.key], Some(NAME), entry)?;
    Some(text.0)
}

fn remove_member(file: &McpFile, mut text: JsonText, originals: &mut Originals) -> Option<String> {
    text.remove(&[file.key, NAME])?;
    match originals.empty_lists.remove(&key(&file.path)) {
        _ if !text.is_empty(&[file.key]) => {}
        Some(original) => text.replace_text(&[file.key], &original)?,
        None => text.remove(&[file.key])?,
    }
    Some(text.0)
}

/// At the end, after one line break.
fn add_table(text: String, key: &str, entry: &Value) -> Option<String> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let table = format!("\n[{key}.{NAME}]\n{}", toml::to_string(entry).ok()?);
    Some(text + &table.replace('\n', newline))
}

/// With the tables below it, in which an agent notes what the person has allowed.
fn remove_tables(text: &str, key: &str) -> String {
    let (mut kept, mut is_ours) = (String::new(), false);
    // Blank lines and comments go with the line that follows them.
    let mut waiting = String::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        if content.is_empty() || content.starts_with('#') {
            waiting += line;
            continue;
        }
        if let Some(header) = content.strip_prefix('[') {
            let rest = header.strip_prefix(&format!("{key}.{NAME}"));
            is_ours = rest.is_some_and(|rest| rest.starts_with([']', '.']));
            if is_ours {
                kept += &std::mem::take(&mut waiting);
                kept.truncate(without_line_break(&kept).len());
            } else if !kept.is_empty() && !kept.ends_with('\n') {
                kept.push('\n');
            }
        }
        if !is_ours {
            kept.extend([&waiting, line]);
        }
        waiting.clear();
    }
    kept + &waiting
}

fn without_line_break(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}
