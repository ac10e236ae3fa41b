//! Writes words as a command line that a person can paste into a shell.

use crate::printable::{self, is_control};

/// `$'...'` is the only quoting that can spell a control character.
pub fn quote(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !word.contains(is_control) => quoted.into(),
        _ => format!("$'{}'", printable::line(&word.replace('\\', "\\\\").replace('\'', "\\'"))),
    }
}

pub fn quote_all(words: impl IntoIterator<Item = impl ToString>) -> String {
    words.into_iter().map(|word| quote(&word.to_string())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_quoted_for_a_shell() {
        assert_eq!(quote("--resume"), "--resume");
        assert_eq!(quote("a $b"), "'a $b'");
        assert_eq!(quote("it's\n\\"), r"$'it\'s\n\\'");
    }
}
