//! Advice for an editor, which has a button where the terminal has a command or a flag.
//!
//! Advice is written once, for the terminal, and some of it is stored. This rewords it on the way out.

use turnback_protocol::{ChecklistRow, Dialog};

/// Flags that only settle an exit code. A sentence about one is left out.
const ONLY_FOR_SCRIPTS: [&str; 2] = ["pass --exclude", "pass --keep-git"];

const PHRASES: &[(&str, &str)] = &[
    ("pass --include PATH", "tick it in the list of files"),
    ("pass --before", "choose Roll Back to Before This"),
    (" (--exact)", ""),
    (" without --exact", " instead"),
    ("`--exact`", "Restore Everything to Here"),
    ("--overwrite", "Overwrite"),
    ("say so with --agent-stopped", "choose The Agent Has Stopped on its session"),
    ("another with --session", "another session"),
    ("Turnback gives you a new session", "A tab opens with a new session"),
    ("the new session that Turnback writes", "the tab that opens"),
];

/// By the command's first words. The longer of two alike comes first.
const COMMANDS: &[(&str, &str)] = &[
    ("compact", "Compact Now"),
    ("context", "Edit Context"),
    ("continue --", "Continue With Another Agent"),
    ("diff", "Show Changes"),
    ("forget --text", "Forget a Piece of Text"),
    ("forget", "Forget"),
    ("gc", "Free Space"),
    ("history", "History"),
    ("import", "Refresh"),
    ("lane delete", "Delete, on that lane,"),
    ("lane land", "Land in This Folder"),
    ("lane list", "Lanes"),
    ("lane new --from", "New Lane From Here, on that lane,"),
    ("lane new`", "New Lane"),
    ("redo", "Undo Last Rollback"),
    ("restore", "Restore This Version"),
    ("review", "Agent Changes"),
    ("rollback`", "Undo Last Run"),
    ("search", "History"),
    ("sessions", "Timeline"),
    ("setup`", "Start Recording"),
    ("status", "Status"),
    ("timeline", "Timeline"),
    ("verify", "Verify History"),
    ("versions", "Show File History"),
];

const PROGRAM: &str = "`turnback ";
const ID_LENGTH: usize = 8;

pub fn reword(text: &mut String) {
    if text.contains("--") || text.contains(PROGRAM) || text.contains("ession ") {
        *text = without_ids(&with_buttons(&without_flags(text)));
    }
}

pub fn dialog(mut dialog: Dialog) -> Dialog {
    dialog.notice.iter_mut().for_each(|notice| reword(&mut notice.text));
    if let Some(question) = &mut dialog.question {
        reword(&mut question.detail);
        if let Some(checklist) = &mut question.checklist {
            reword(&mut checklist.message);
            checklist.rows.iter_mut().for_each(row);
        }
    }
    dialog
}

fn row(it: &mut ChecklistRow) {
    reword(&mut it.description);
    // Any other label is a path, or what the agent wrote.
    it.label.iter_mut().filter(|_| it.ticked.is_none()).for_each(reword);
    it.children.iter_mut().for_each(row);
}

fn without_flags(text: &str) -> String {
    let line = |line: &str| {
        let mut sentences = Vec::from_iter(line.split(". "));
        let count = sentences.len();
        sentences.retain(|it| count == 1 || !ONLY_FOR_SCRIPTS.iter().any(|flag| it.contains(flag)));
        let kept = sentences.join(". ");
        let closing = &line[line.trim_end_matches(['.', ')']).len()..];
        if kept.ends_with(closing) { kept } else { kept + closing }
    };
    let text = Vec::from_iter(text.split('\n').map(line)).join("\n");
    PHRASES.iter().fold(text, |text, (terminal, editor)| text.replace(terminal, editor))
}

fn with_buttons(text: &str) -> String {
    let mut parts = text.split(PROGRAM);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let button = COMMANDS.iter().find(|(command, _)| part.starts_with(command));
        let Some(((_, button), (_, rest))) = button.zip(part.split_once('`')) else {
            result.extend([PROGRAM, part]);
            continue;
        };
        for (verb, choose) in [("Run ", "Choose "), (" run ", " choose "), (" use ", " choose ")] {
            if let Some(start) = result.strip_suffix(verb) {
                result = [start, choose].concat();
            }
        }
        result.extend([*button, rest]);
    }
    result
}

/// An editor's lists show a session's title, which follows its id.
fn without_ids(text: &str) -> String {
    fn without_id(part: &str) -> &str {
        match part.split_at_checked(ID_LENGTH) {
            Some((id, rest))
                if id.bytes().all(|it| it.is_ascii_hexdigit()) && rest.starts_with(" “") =>
            {
                &rest[1..]
            }
            _ => part,
        }
    }
    Vec::from_iter(text.split("ession ").map(without_id)).join("ession ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_names_buttons_and_titles() {
        for (terminal, editor) in [
            (
                "To undo it too, pass --include PATH. If it may stay, pass --exclude PATH.",
                "To undo it too, tick it in the list of files.",
            ),
            ("• db (Fetch it. If it may stay, pass --exclude PATH)", "• db (Fetch it)"),
            (
                "Mend it, and run `turnback gc`.\n`turnback status` says why.",
                "Mend it, and choose Free Space.\nStatus says why.",
            ),
            ("Session 9a7f3e21 “Add a cache” · Codex.", "Session “Add a cache” · Codex."),
            (
                "Quit it, and go on in the new session that Turnback writes.",
                "Quit it, and go on in the tab that opens.",
            ),
            ("Run `turnback bisect -- x`.", "Run `turnback bisect -- x`."),
        ] {
            let mut text = terminal.to_owned();
            reword(&mut text);
            assert_eq!(text, editor);
        }
    }
}
