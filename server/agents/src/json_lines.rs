//! Reads a file of JSON lines while another process appends to it.
//!
//! A bad line costs that line only, and an unfinished last line is left for the next read.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::{Context, Error, Result};

use crate::packed_file::{self, PackedFile};
use crate::{BATCH_BYTES, json};

/// Real lines carry images and reach a few tens of MiB.
pub const MAX_LINE_BYTES: u64 = 128 << 20;

/// A longer line is measured before it is held in memory.
const SHORT_LINE_BYTES: u64 = 1 << 20;

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

pub struct JsonLines<'a> {
    path: &'a Path,
    reader: BufReader<Box<dyn Source>>,
    /// Just after the last line that was returned.
    pub cursor: Cursor,
    /// The last line was returned, or refused, before it had its line break.
    inside_line: bool,
    /// The offset from which on a batch is full.
    batch_end: u64,
}

pub struct Line {
    /// An object.
    pub value: Value,
    /// Without byte order mark and line ending.
    pub raw: Vec<u8>,
    /// Just before the line, without a state.
    pub start: Cursor,
}

/// The first object from `offset` on, or null.
pub fn object_at(path: &Path, offset: u64) -> Value {
    objects(path, offset).next().unwrap_or_default()
}

/// From `offset` on. A file that cannot be read has none.
pub fn objects(path: &Path, offset: u64) -> impl Iterator<Item = Value> {
    let lines = JsonLines::open(path, &Cursor { offset, ..Cursor::default() });
    lines.into_iter().flat_map(JsonLines::objects)
}

impl<'a> JsonLines<'a> {
    pub fn from_start(path: &'a Path) -> Result<Self> {
        Self::open(path, &Cursor::default())
    }

    /// Starts over, with a fresh cursor, if the file has become shorter than `cursor`.
    pub fn open(path: &'a Path, cursor: &Cursor) -> Result<Self> {
        let attempt = || format!("read {}", path.display());
        let metadata = path.metadata().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::not_found(
                format!("There is no transcript at {}", path.display()),
                "Check the path. Agents delete their old transcripts.",
            ),
            _ => Error::failed(format!("Could not {}: {cause}", attempt())),
        })?;
        // Opening a pipe would wait for ever.
        if !metadata.is_file() {
            let message = format!("{} is not a regular file", path.display());
            return Err(Error::bad_input(message, "Name a transcript file."));
        }
        let is_packed = packed_file::is_packed(path);
        let has_shrunk = cursor.offset > metadata.len() && !is_packed;
        let cursor = if has_shrunk { Cursor::default() } else { cursor.clone() };
        let source: Box<dyn Source> = match is_packed {
            true => Box::new(PackedFile::open(path).could_not(attempt)?),
            false => Box::new(File::open(path).could_not(attempt)?),
        };
        let mut reader = BufReader::with_capacity(64 << 10, source);
        let mut previous = [b'\n'];
        if let Some(offset) = cursor.offset.checked_sub(1) {
            reader.seek(SeekFrom::Start(offset)).could_not(attempt)?;
            reader.read_exact(&mut previous).could_not(attempt)?;
        }
        let batch_end = cursor.offset + BATCH_BYTES;
        Ok(Self { path, reader, cursor, inside_line: previous != [b'\n'], batch_end })
    }

    /// The next object, with the bad lines before it noted in `batch`. `None` at the end of what has
    /// been written so far, and also once the batch is full if it `may_end` here.
    pub fn next_line(&mut self, batch: &mut Batch, may_end: bool) -> Result<Option<Line>> {
        let end = if may_end { self.batch_end } else { u64::MAX };
        let line = self.next_before(end, |problem| batch.problems.push(problem))?;
        batch.more = line.is_none() && self.cursor.offset >= end;
        Ok(line)
    }

    fn next_before(&mut self, end: u64, mut report: impl FnMut(String)) -> Result<Option<Line>> {
        let path = self.path.display();
        while self.cursor.offset < end {
            let (length, bytes) = self.read().could_not(|| format!("read {path}"))?;
            let whole = bytes.as_deref().unwrap_or_default();
            let raw = whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(whole).trim_ascii();
            let parsed = match json::parse(raw) {
                _ if bytes.is_none() => {
                    Err(format!("it is over the limit of {} MiB", MAX_LINE_BYTES >> 20))
                }
                Ok(value) if value.is_object() => Ok(value),
                _ if !whole.ends_with(b"\n") => return Ok(None),
                Ok(_) => Err("it is not a JSON object".into()),
                Err(error) => Err(json::cause(&error)),
            };
            let start = Cursor { state: Value::Null, ..self.cursor };
            let is_rest = std::mem::take(&mut self.inside_line);
            let is_blank = bytes.is_some() && raw.is_empty();
            self.cursor.offset += length;
            self.cursor.line += u64::from(!is_rest);
            match parsed {
                Ok(value) => return Ok(Some(Line { value, raw: raw.to_vec(), start })),
                Err(_) if is_rest || is_blank => {}
                Err(cause) => {
                    report(format!("Skipped line {} of {path}: {cause}", self.cursor.line))
                }
            }
        }
        Ok(None)
    }

    /// The lines that can be read, for a look at the file that reports nothing.
    pub fn objects(mut self) -> impl Iterator<Item = Value> {
        std::iter::from_fn(move || self.next_before(u64::MAX, drop).ok()?).map(|line| line.value)
    }

    /// The next line's length, and its bytes unless it is over the limit.
    fn read(&mut self) -> io::Result<(u64, Option<Vec<u8>>)> {
        let mut bytes = Vec::new();
        let start = (&mut self.reader).take(SHORT_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64;
        if start < SHORT_LINE_BYTES || bytes.ends_with(b"\n") {
            return Ok((start, Some(bytes)));
        }
        let rest = self.reader.skip_until(b'\n')? as u64;
        if start + rest > MAX_LINE_BYTES {
            return Ok((start + rest, None));
        }
        self.reader.seek(SeekFrom::Start(self.cursor.offset + start))?;
        (&mut self.reader).take(rest).read_to_end(&mut bytes)?;
        Ok((bytes.len() as u64, Some(bytes)))
    }
}
