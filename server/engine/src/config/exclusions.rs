//! What is left out while the file has a mistake.
//!
//! The mistake may be in the very line that keeps a secret out, and there may be no good file to
//! go by. Only `include` and `exclude` take a list of texts, so any list but `include` counts.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::pattern::{fault_of, tidy};

/// Goes by the tokens alone, so the text need not be valid TOML.
pub fn possibly_meant(bytes: &[u8]) -> Vec<String> {
    // Without its zeros, UTF-16 reads well enough.
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    let source = Source::new(&text);
    let (mut word, mut key, mut in_list) = ("", "", false);
    let mut previous = TokenKind::Newline;
    let mut patterns = Vec::new();
    for token in source.lex().filter(|token| token.kind() != TokenKind::Whitespace) {
        let Some(raw) = source.get(token) else { continue };
        let is_value = previous == TokenKind::Equals;
        match token.kind() {
            TokenKind::Atom => word = raw.as_str(),
            TokenKind::Equals => key = word,
            // One that opens a line is a table's heading.
            TokenKind::LeftSquareBracket => {
                in_list = ![TokenKind::Newline, TokenKind::LeftSquareBracket].contains(&previous);
                key = word;
            }
            TokenKind::RightSquareBracket => in_list = false,
            TokenKind::BasicString | TokenKind::LiteralString
                if (in_list && key != "include") || (is_value && key == "exclude") =>
            {
                let mut pattern = String::new();
                let _ = raw.decode_scalar(&mut pattern, &mut ());
                if fault_of(&pattern).is_none() {
                    patterns.push(tidy(&pattern));
                }
            }
            _ => {}
        }
        previous = token.kind();
    }
    patterns
}
