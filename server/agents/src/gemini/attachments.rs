//! Puts the files of a first prompt into the session, as a message that the prompt will join.
//!
//! Gemini CLI's own `@FILE` silently leaves out images, ignored files and build folders.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use turnback_engine::error::{Context, Error, ErrorCode, Result};

/// Tells the message from a prompt.
pub const OPENING: &str = "These files are attached to the request that follows.";

/// The most that Gemini CLI itself reads of one file.
const MAX_BYTES: u64 = 20 << 20;

/// Each with the bytes that give it away, and where they are.
const FORMATS: &[(&str, usize, &[u8])] = &[
    ("image/png", 0, b"\x89PNG"),
    ("image/jpeg", 0, b"\xff\xd8\xff"),
    ("image/gif", 0, b"GIF89a"),
    ("image/gif", 0, b"GIF87a"),
    ("image/webp", 8, b"WEBPVP8"),
    ("application/pdf", 0, b"%PDF-"),
];

pub fn content(files: &[PathBuf]) -> Result<Value> {
    let mut parts = vec![json!({"text": OPENING})];
    for file in files {
        parts.extend([
            json!({"text": format!("\nContent from {}:\n", file.display())}),
            part(file)?,
        ]);
    }
    Ok(parts.into())
}

fn part(file: &Path) -> Result<Value> {
    let attempt = || format!("read {}", file.display());
    if file.metadata().could_not(attempt)?.len() > MAX_BYTES {
        return Err(Error::new(
            ErrorCode::OverLimit,
            format!("{} is over the limit of {} MiB", file.display(), MAX_BYTES >> 20),
            "Attach a part of it, or name it in the prompt.",
        ));
    }
    let bytes = fs::read(file).could_not(attempt)?;
    let format = FORMATS.iter().find(|(_, at, mark)| bytes.get(*at..at + mark.len()) == Some(mark));
    match format {
        Some((kind, ..)) => {
            Ok(json!({"inlineData": {"mimeType": kind, "data": BASE64_STANDARD.encode(bytes)}}))
        }
        None if bytes.contains(&0) => Err(Error::bad_input(
            format!("{} is neither UTF-8 text nor an image", file.display()),
            "Attach text, PNG, JPEG, GIF, WebP or PDF.",
        )),
        None => Ok(json!({"text": String::from_utf8_lossy(&bytes)})),
    }
}
