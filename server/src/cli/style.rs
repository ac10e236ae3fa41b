//! Colour. Text is escaped as it is styled, so the only escape sequences are the ones made here.
//!
//! Commands always draw in colour, and `output` takes it out where it is not wanted.

use std::fmt;
use std::ops::Add;

use turnback_protocol::Colour;
use unicode_width::UnicodeWidthStr;

use super::text::{block, line};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Heading,
    Faint,
    Id,
    /// Also what is added.
    Good,
    /// Also what is removed.
    Bad,
    Warning,
    /// The start of a hunk.
    Place,
    /// What a search has found.
    Match,
    Lane(Colour),
}

/// Part of a line that is safe to print. Pass it to `table` as it is, since a string is escaped again.
#[derive(Clone, Default)]
pub struct Styled {
    drawn: String,
    width: usize,
}

impl Style {
    /// One line.
    pub fn on(self, text: &str) -> Styled {
        let text = line(text);
        Styled { width: text.width(), drawn: self.around(text) }
    }

    /// Whole lines. Each has its own colour, since a pager may show any of them first.
    pub fn lines(self, text: &str) -> String {
        block(text).lines().map(|line| self.around(line.into()) + "\n").collect()
    }

    /// `escaped` is one line from `text::block`, which may have tabs.
    pub(super) fn around(self, escaped: String) -> String {
        let code = match self {
            _ if escaped.is_empty() => return escaped,
            Self::Plain => return escaped,
            Self::Heading => "1",
            Self::Faint => "2",
            Self::Bad | Self::Lane(Colour::Red) => "31",
            Self::Good | Self::Lane(Colour::Green) => "32",
            Self::Id | Self::Lane(Colour::Yellow) => "33",
            Self::Warning => "1;33",
            Self::Place => "36",
            Self::Match => "1;7",
            Self::Lane(Colour::Blue) => "34",
            Self::Lane(Colour::Purple) => "35",
            Self::Lane(Colour::Orange) => "38;5;208",
        };
        format!("\x1b[{code}m{escaped}\x1b[m")
    }
}

impl Styled {
    pub fn width(&self) -> usize {
        self.width
    }
}

impl From<String> for Styled {
    fn from(text: String) -> Self {
        Style::Plain.on(&text)
    }
}

impl From<&str> for Styled {
    fn from(text: &str) -> Self {
        Style::Plain.on(text)
    }
}

impl<T: Into<Styled>> Add<T> for Styled {
    type Output = Self;

    fn add(self, more: T) -> Self {
        let more = more.into();
        Self { drawn: self.drawn + &more.drawn, width: self.width + more.width }
    }
}

impl fmt::Display for Styled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.drawn)
    }
}
