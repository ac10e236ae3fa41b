//! A hook's command as a line for the shell that an agent hands it to.
//!
//! Whatever the program's path holds stays text, and the line succeeds even if the program is gone.

const POSIX_END: &str = " 2>/dev/null || true";
const POWERSHELL_START: &str = "try { & ";
const POWERSHELL_END: &str = " } catch {}; exit 0";

/// A POSIX shell reads an empty command here. PowerShell reads the start of a comment.
const EITHER_START: &str = "echo `# <#` >/dev/null; ";
/// Here that comment ends, and one begins for a POSIX shell.
const EITHER_MIDDLE: &str = " #> >$null; ";

/// PowerShell ends a string at any of these, unless it is doubled.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shell {
    /// On Windows, the one that comes with git.
    Posix,
    PowerShell,
    /// One line that both can run.
    Either,
}

impl Shell {
    /// The system's own.
    pub const USUAL: Self = if cfg!(windows) { Self::PowerShell } else { Self::Posix };

    /// For an agent that takes git's shell on Windows, and PowerShell where git has none.
    pub const GITS_OR_USUAL: Self = if cfg!(windows) { Self::Either } else { Self::Posix };

    /// `None` if a word holds a zero byte or, for [`Self::Either`], what no path on Windows can.
    pub fn line(self, words: &[String]) -> Option<String> {
        Some(match self {
            Self::Posix => shlex::try_join(words.iter().map(String::as_str)).ok()? + POSIX_END,
            Self::PowerShell => {
                let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
                [POWERSHELL_START, &words.join(" "), POWERSHELL_END].concat()
            }
            Self::Either if words.iter().any(|word| word.contains(['>', '\n'])) => return None,
            Self::Either => {
                let (posix, powershell) = (Self::Posix.line(words)?, Self::PowerShell.line(words)?);
                [EITHER_START, &posix, EITHER_MIDDLE, &powershell].concat()
            }
        })
    }

    /// The same without the guard, so it fails if the program is gone.
    pub fn plain_line(self, words: &[String]) -> Option<String> {
        let line = self.line(words)?;
        Some(match self {
            Self::Posix => line.strip_suffix(POSIX_END)?.into(),
            Self::PowerShell => line.strip_prefix("try { ")?.strip_suffix(POWERSHELL_END)?.into(),
            Self::Either => return None,
        })
    }

    /// The same line, with what `source` prints as the program's input. `None` for [`Self::Either`].
    pub fn line_fed_by(self, source: &str, words: &[String]) -> Option<String> {
        let line = self.line(words)?;
        match self {
            Self::Posix => Some(format!("{source} | {line}")),
            Self::PowerShell => Some(line.replacen('&', &format!("{source} | &"), 1)),
            Self::Either => None,
        }
    }

    /// Reads a line of [`Self::line`] for any shell, or a plain command that a person has written.
    pub fn words(line: &str) -> Option<Vec<String>> {
        let either = line.strip_prefix(EITHER_START).and_then(|it| it.split_once(EITHER_MIDDLE));
        let line = either.map_or(line, |(posix, _)| posix);
        match line.strip_prefix(POWERSHELL_START) {
            Some(words) => unquote(words.strip_suffix(POWERSHELL_END)?),
            None if let Some(words) = line.strip_prefix("& ") => unquote(words),
            None => shlex::split(line.strip_suffix(POSIX_END).unwrap_or(line)),
        }
    }
}

fn quote(word: &str) -> String {
    let doubled =
        word.chars().flat_map(|it| [Some(it), POWERSHELL_QUOTES.contains(&it).then_some(it)]);
    format!("'{}'", doubled.flatten().collect::<String>())
}

fn unquote(text: &str) -> Option<Vec<String>> {
    let (mut characters, mut words) = (text.chars().peekable(), Vec::new());
    while characters.next_if_eq(&'\'').is_some() {
        let mut word = String::new();
        loop {
            let next = characters.next()?;
            if POWERSHELL_QUOTES.contains(&next) && characters.next_if_eq(&next).is_none() {
                break;
            }
            word.push(next);
        }
        words.push(word);
        characters.next_if_eq(&' ');
    }
    characters.next().is_none().then_some(words)
}
