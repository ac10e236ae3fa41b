//! A transcript shows every file as UTF-8 with `\n`. This puts back what the file really has.

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

const MIXED_ENDINGS: &str =
    "the file mixes line endings, and the transcript does not say which the old lines had";

/// Mixed line endings are matched up by a diff, which is too slow for more lines than this.
const MAX_MIXED_LINES: usize = 100_000;

#[derive(Clone, Copy)]
pub enum Encoding {
    Bytes,
    Utf16,
}

impl Encoding {
    /// The byte order mark stays, as the first character, since transcripts keep it too.
    pub fn decode(bytes: &[u8]) -> (Self, Vec<u8>) {
        if let (pairs @ [[0xFF, 0xFE], ..], []) = bytes.as_chunks() {
            let units = pairs.iter().map(|&pair| u16::from_le_bytes(pair));
            if let Ok(text) = char::decode_utf16(units).collect::<Result<String, _>>() {
                return (Self::Utf16, text.into());
            }
        }
        (Self::Bytes, bytes.into())
    }

    pub fn encode(self, text: Vec<u8>) -> Vec<u8> {
        match (self, text.to_str()) {
            (Self::Utf16, Ok(text)) if text.starts_with('\u{feff}') => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            _ => text,
        }
    }
}

pub fn without_returns(text: &[u8]) -> Vec<u8> {
    text.replace("\r\n", "\n")
}

/// Gives each line of `text`, which has `\n` only, the ending of its counterpart in `model`.
pub fn with_endings_of(text: &[u8], model: &[u8]) -> Result<Vec<u8>, &'static str> {
    let returns = model.find_iter("\r\n").count();
    if returns == 0 {
        return Ok(text.into());
    }
    if returns == model.find_iter("\n").count() {
        return Ok(text.replace("\n", "\r\n"));
    }
    let plain = without_returns(model);
    let [lines, plain, model] =
        [text, &plain, model].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    if lines.len().max(model.len()) > MAX_MIXED_LINES {
        return Err(MIXED_ENDINGS);
    }
    let mut result = Vec::with_capacity(text.len() + returns);
    for operation in similar::capture_diff_slices(Algorithm::Myers, &plain, &lines) {
        let (tag, old, new) = operation.as_tag_tuple();
        let returns: Vec<_> = model[old].iter().map(|line| line.ends_with(b"\r\n")).collect();
        let one_kind = returns.windows(2).all(|pair| pair[0] == pair[1]);
        let known = match tag {
            DiffTag::Equal | DiffTag::Delete => true,
            DiffTag::Replace => one_kind && new.len() <= returns.len(),
            DiffTag::Insert => false,
        };
        if !known {
            return Err(MIXED_ENDINGS);
        }
        for (line, has_return) in lines[new].iter().zip(returns) {
            result.extend(line.replace("\n", if has_return { "\r\n" } else { "\n" }));
        }
    }
    Ok(result)
}
