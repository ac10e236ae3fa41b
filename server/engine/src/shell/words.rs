//! What a word of a command line stands for, as far as the line itself tells.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, Parameter, ParameterExpr, TildeExpr,
    WordPiece, WordPieceWithSource,
};

/// The parser backtracks at each bracket, so a word with deeper nesting is not read.
const MAX_NESTING: usize = 4;

/// Braces that would give more words than this give one unknown word.
const MAX_ALTERNATIVES: usize = 200;

/// A word that variables would make longer than this is unknown.
const MAX_WORD_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Word {
    /// Without quotes.
    pub text: String,
    /// It has an unquoted `*`, `?` or `[`.
    pub is_glob: bool,
    /// It depends on something that only running the line would tell.
    pub is_unknown: bool,
}

#[derive(Default)]
pub struct Expansion {
    pub words: Vec<Word>,
    /// The command lines that are run to make them.
    pub substitutions: Vec<String>,
    /// It may hide more such lines.
    pub is_unread: bool,
}

impl Word {
    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unknown(text: &str) -> Self {
        Self { is_unknown: true, ..Self::plain(text) }
    }

    pub fn with_text(&self, text: String) -> Self {
        Self { text, ..*self }
    }

    /// The memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.len()
    }

    pub fn is_literal(&self) -> bool {
        !self.is_glob && !self.is_unknown
    }

    pub fn is_option(&self) -> bool {
        self.text.starts_with('-')
    }

    /// `None` if it is relative to a folder that is not known.
    pub fn path_from(&self, folder: Option<&Path>) -> Option<PathBuf> {
        let path = Path::new(&self.text);
        if path.is_absolute() { Some(path.into()) } else { Some(folder?.join(path)) }
    }
}

pub fn expand(raw: &str, variables: &HashMap<String, Word>) -> Expansion {
    let mut expansion = Expansion::default();
    if let Some(text) = as_written(raw) {
        expansion.words.push(Word::plain(text));
        return expansion;
    }
    let alternatives = (bracket_depth(raw) <= MAX_NESTING).then(|| alternatives(raw)).flatten();
    for alternative in alternatives.iter().flatten() {
        let Ok(pieces) = word::parse(alternative, &ParserOptions::default()) else { break };
        let mut expander = Expander { variables, word: Word::default(), expansion: &mut expansion };
        expander.add(&pieces, false);
        let word = expander.word;
        expansion.words.push(word);
    }
    if alternatives.is_none_or(|all| all.len() != expansion.words.len()) {
        expansion.words = vec![Word::unknown(raw)];
        expansion.is_unread = raw.contains("$(") || raw.contains('`');
    }
    expansion
}

/// Most words need no parser: those without a special character, and those in single quotes.
fn as_written(raw: &str) -> Option<&str> {
    let quoted = raw.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    match quoted {
        Some(text) => (!text.contains('\'')).then_some(text),
        None => (!raw.contains(|it| "'\"\\$`~*?[{(".contains(it))).then_some(raw),
    }
}

/// The words that `a{b,c}` and `{1..3}` stand for.
fn alternatives(raw: &str) -> Option<Vec<String>> {
    if raw.contains('{')
        && let Some(parts) = word::parse_brace_expansions(raw, &ParserOptions::default()).ok()?
    {
        return combine(&parts);
    }
    Some(vec![raw.into()])
}

fn combine(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let mut endings = Vec::new();
        match part {
            BraceExpressionOrText::Text(text) => endings.push(text.clone()),
            BraceExpressionOrText::Expr(members) => {
                for member in members {
                    // A sequence may be padded with zeros, which the parser does not tell.
                    let BraceExpressionMember::Child(parts) = member else { return None };
                    endings.extend(combine(parts)?);
                }
            }
        }
        if words.len() * endings.len() > MAX_ALTERNATIVES {
            return None;
        }
        words =
            words.iter().flat_map(|word| endings.iter().map(move |it| word.clone() + it)).collect();
    }
    Some(words)
}

struct Expander<'a> {
    variables: &'a HashMap<String, Word>,
    word: Word,
    expansion: &'a mut Expansion,
}

impl Expander<'_> {
    fn add(&mut self, pieces: &[WordPieceWithSource], is_quoted: bool) {
        for WordPieceWithSource { piece, .. } in pieces {
            match piece {
                WordPiece::Text(text) => {
                    self.word.is_glob |= !is_quoted && text.contains(['*', '?', '[']);
                    self.word.is_unknown |= !is_quoted && text.contains('(');
                    self.word.text += text;
                }
                WordPiece::SingleQuotedText(text) => self.word.text += text,
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => self.add(inner, true),
                WordPiece::EscapeSequence(escape) => {
                    let escaped = escape.strip_prefix('\\').unwrap_or(escape);
                    // Nobody escapes a letter. That is a path of another kind of shell.
                    self.word.is_unknown |= escaped.starts_with(char::is_alphanumeric);
                    self.word.text += escaped;
                }
                WordPiece::TildeExpansion(TildeExpr::Home) => self.add_variable("HOME", true),
                WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                    parameter: Parameter::Named(name),
                    indirect: false,
                }) => self.add_variable(name, is_quoted),
                WordPiece::CommandSubstitution(line)
                | WordPiece::BackquotedCommandSubstitution(line) => {
                    self.expansion.substitutions.push(line.clone());
                    self.add_variable(if line.trim() == "pwd" { "PWD" } else { "" }, is_quoted);
                }
                _ => self.add_variable("", is_quoted),
            }
        }
    }

    fn add_variable(&mut self, name: &str, is_quoted: bool) {
        let here = (name == "PWD" && self.word.text.is_empty()).then(|| Word::plain("."));
        let fits = |value: &&Word| self.word.text.len() + value.text.len() <= MAX_WORD_BYTES;
        let value = self.variables.get(name).filter(fits).cloned().or(here);
        let value = value.unwrap_or_else(|| Word::unknown("$"));
        let is_split = !is_quoted && value.text.contains(char::is_whitespace);
        self.word.is_unknown |= value.is_unknown || is_split;
        self.word.is_glob |= value.is_glob;
        self.word.text += &value.text;
    }
}

pub fn bracket_depth(text: &str) -> usize {
    depth(text.bytes().map(|byte| match byte {
        b'(' | b'{' | b'[' => 1,
        b')' | b'}' | b']' => -1,
        _ => 0,
    }))
}

/// The deepest level that steps up and down reach.
pub fn depth(steps: impl Iterator<Item = isize>) -> usize {
    let levels = steps.scan(0_usize, |level, step| {
        *level = level.saturating_add_signed(step);
        Some(*level)
    });
    levels.max().unwrap_or(0)
}
