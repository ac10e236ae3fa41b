//! Compares what the pages show with the real parser.

use clap::Command;
use clap::error::ErrorKind;

use super::pages::{self, Page};

/// For the placeholders that do not take just any word.
const SAMPLES: &[(&str, &str)] = &[
    ("COLOUR", "red"),
    ("COUNT", "1"),
    ("FORMAT", "json"),
    ("N", "1"),
    ("SHELL", "bash"),
    ("WHEN", "never"),
];

/// Each stands for the flags in the tables whose first column has that head.
const GROUPS: &[(&str, &str)] = &[("[FILTER]...", "Filter"), ("[OPTION]...", "Option")];

/// Whether it can be run as it stands: it is no synopsis, and not just the name of a command.
pub fn is_whole(words: &[String]) -> bool {
    let is_placeholder =
        |word: &String| word.starts_with('[') || word.chars().all(|it| it.is_ascii_uppercase());
    let parse = turnback::cli::parser().try_get_matches_from(words);
    !words.iter().any(is_placeholder) && parse.is_ok()
}

/// Each cell's flag, with the placeholder of its value.
fn flags_under(pages: &[Page], head: &str) -> Vec<Vec<String>> {
    let spans = pages.iter().flat_map(|page| &page.spans);
    let flags = spans.filter(|span| span.column.as_deref() == Some(head));
    flags.map(|span| span.text.split(' ').map(String::from).collect()).collect()
}

/// The command lines that a synopsis stands for.
fn forms(pages: &[Page], synopsis: &[String]) -> Vec<Vec<String>> {
    let mut plain = synopsis.to_vec();
    plain.retain(|word| GROUPS.iter().all(|(group, _)| word != group));
    let groups = GROUPS.iter().filter(|(group, _)| synopsis.iter().any(|word| word == group));
    let flags = groups.flat_map(|(_, head)| flags_under(pages, head)).chain([Vec::new()]);
    flags.map(|flag| plain.iter().chain(&flag).map(|word| fill(word)).collect()).collect()
}

fn fill(word: &str) -> String {
    let word = word.replace(['[', ']'], "").replace("...", "");
    let sample = |part| SAMPLES.iter().find(|(name, _)| *name == part).map_or(part, |it| it.1);
    word.split('=').map(sample).collect::<Vec<_>>().join("=")
}

#[test]
fn the_parser_takes_every_command_and_synopsis() {
    let pages = pages::all();
    let shown = pages.iter().flat_map(|page| page.lines.iter().chain(&page.spans));
    let global = flags_under(&pages, "Global option").into_iter();
    let global = global.map(|flag| [vec!["turnback".into(), "status".into()], flag].concat());
    for synopsis in shown.filter_map(|shown| shown.invocation()).chain(global) {
        for form in forms(&pages, &synopsis) {
            let Err(error) = turnback::cli::parser().try_get_matches_from(&form) else { continue };
            let is_fine = match error.kind() {
                // A synopsis lists its alternatives side by side.
                ErrorKind::ArgumentConflict => synopsis.iter().any(|word| word.starts_with('[')),
                // Text may just name a command.
                ErrorKind::MissingRequiredArgument => form.len() == 2,
                _ => false,
            };
            assert!(is_fine, "{form:?}: {error}");
        }
    }
}

#[test]
fn every_command_and_flag_has_its_place_in_the_reference() {
    let pages = pages::all();
    let reference = pages.iter().find(|page| page.path == "docs/commands.md").unwrap();
    let synopses = reference.spans.iter().filter(|span| span.column.as_deref() == Some("Command"));
    let forms: Vec<_> =
        synopses.flat_map(|span| forms(&pages, &span.invocation().unwrap())).collect();
    let global: Vec<_> =
        flags_under(&pages, "Global option").iter().map(|it| fill(&it[0])).collect();

    let mut missing = Vec::new();
    let parser = turnback::cli::parser();
    let mut commands: Vec<(Vec<String>, &Command)> = vec![(vec!["turnback".into()], &parser)];
    while let Some((path, command)) = commands.pop() {
        let words: Vec<_> = forms.iter().filter(|form| form.starts_with(&path)).flatten().collect();
        missing.extend(words.is_empty().then(|| path.join(" ")));
        for argument in command.get_arguments().filter(|argument| !argument.is_hide_set()) {
            let short = argument.get_short().map(|short| format!("-{short}"));
            let Some(flag) = argument.get_long().map(|long| format!("--{long}")).or(short) else {
                continue;
            };
            if !words
                .iter()
                .copied()
                .chain(&global)
                .any(|word| word.split('=').next() == Some(&flag))
            {
                missing.push(format!("{} {flag}", path.join(" ")));
            }
        }
        let inner = command.get_subcommands().filter(|inner| !inner.is_hide_set());
        commands
            .extend(inner.map(|inner| ([&path[..], &[inner.get_name().into()]].concat(), inner)));
    }
    assert!(missing.is_empty(), "docs/commands.md lacks {missing:#?}");
}
