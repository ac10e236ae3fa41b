use bstr::BString;
use fastrand::Rng;
use similar::{ChangeTag, TextDiff};

use super::indentation::as_shown;
use super::{CHANGED_SINCE, NO_OLD_CONTENT, Rebuilt, SEVERAL_PLACES, rebuild};
use crate::plan::merge::{Merged, merge};
use crate::timeline::{Edit, Hunk, Original, Replacement};

/// How much a transcript keeps.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Kept {
    Original,
    Hunks,
    Input,
}

fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let [before, after] = [before, after].map(|text| as_shown(text.as_bytes()));
    let diff = TextDiff::from_lines(&before, &after);
    let hunks = diff.grouped_ops(3).into_iter().map(|group| {
        let mut lines = Vec::new();
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let mark = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            lines.push(format!("{mark}{}", change.to_string_lossy().trim_end_matches('\n')));
            lines.extend(change.missing_newline().then(|| "\\ No newline at end of file".into()));
        }
        let (old, new) = (group[0].old_range(), group[0].new_range());
        Hunk { old_start: old.start + 1, new_start: new.start + 1, lines }
    });
    hunks.collect()
}

/// Edits as Claude Code does, which deletes the line break after deleted text too.
fn edit(before: &str, replacements: &[(&str, &str)], kept: Kept) -> (Edit, String) {
    let mut edit = Edit::default();
    let mut after = before.to_owned();
    for &(old, new) in replacements {
        let all = after.matches(old).count() > 1;
        edit.replacements.push(Replacement { old: old.into(), new: new.into(), all });
        let line = format!("{old}\n");
        let whole = new.is_empty() && !old.ends_with('\n') && after.contains(&line);
        after = after.replace(if whole { &line } else { old }, new);
    }
    if kept != Kept::Input {
        edit.hunks = hunks(before, &after);
    }
    if kept == Kept::Original {
        edit.original = Original::Text(before.into());
    }
    (edit, after)
}

/// What the planner makes of it.
fn undo(edit: &Edit, current: impl AsRef<[u8]>) -> Result<BString, String> {
    let Rebuilt { before, after } = rebuild(edit, Some(current.as_ref()))?;
    match merge(&after, current.as_ref(), &before.expect("the file existed")) {
        Merged::Clean(text) | Merged::LineForLine(text) => Ok(text.into()),
        Merged::Conflict => Err("conflict".into()),
    }
}

/// With and without the original, in each way that a file can be stored.
#[track_caller]
fn check_exact(before: &str, replacements: &[(&str, &str)]) {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for kept in [Kept::Original, Kept::Hunks] {
        let (plain, after) = edit(before, replacements, kept);
        assert_eq!(undo(&plain, &after).unwrap(), before, "{kept:?}");
        assert_eq!(undo(&plain, before).unwrap(), before, "{kept:?}, already undone");
        let crlf = undo(&plain, after.replace('\n', "\r\n"));
        assert_eq!(crlf.unwrap(), before.replace('\n', "\r\n"), "{kept:?}");

        let before = format!("\u{feff}{before}");
        let (marked, after) = edit(&before, replacements, kept);
        assert_eq!(undo(&marked, &after).unwrap(), before, "{kept:?}");
        assert_eq!(undo(&marked, utf16(&after)).unwrap(), utf16(&before), "{kept:?}");
    }
}

#[test]
fn text_that_now_occurs_twice_is_reversed_where_it_was_edited() {
    check_exact("same\nbetween\nother\n", &[("other", "same")]);
    let block = |middle: &str| format!("1\n2\n3\n{middle}\n4\n5\n6\n");
    check_exact(&(block("same") + &block("other")), &[("other", "same")]);
}

#[test]
fn deleted_text_returns() {
    check_exact("a\nb\nc\n", &[("b", "")]);
    check_exact("a\nb\n\nc\n", &[("b\n", "")]);
    check_exact("a x\nc\n", &[(" x", "")]);
    check_exact("a\n\tb\n", &[("\tb", "")]);
    check_exact("x a x\nx\nb\n", &[("x", "")]);
}

#[test]
fn replacing_all_spares_text_that_was_already_there() {
    check_exact("foo bar foo\nbar\n\tfoo\n", &[("foo", "bar")]);
}

#[test]
fn tabs_return_as_tabs_and_spaces_as_spaces() {
    check_exact("a\n\tb\tq\n\t\tc\n \td\n", &[("\t\tc", "\t\tC\n\te")]);
    check_exact("a\n\t  b\n  c\n\td\n", &[("b\n  c\n\td", "x")]);
    check_exact("a\n\tb\nc\n", &[("\tb\nc", "  b\nC")]);
}

#[test]
fn a_deleted_line_that_hunks_cannot_tell_from_its_neighbour_is_reported() {
    let (edit, after) = edit("a\n\t\tb\n\t  b\nc\n", &[("\t  b", "")], Kept::Hunks);
    assert!(undo(&edit, after).unwrap_err().contains("tabs or spaces"));
}

#[test]
fn a_missing_final_line_break_is_kept() {
    check_exact("x\ny", &[("y", "z")]);
    check_exact("x\ny", &[("y", "z\n")]);
    check_exact("x\ny\n", &[("y\n", "z")]);
}

#[test]
fn several_replacements_in_one_call_are_reversed_together() {
    check_exact("a\n\tb\nc\nd\n", &[("b", "B"), ("d", "D\nE")]);
    let (chained, after) = edit("a\nb\n", &[("a", "x"), ("x\nb", "y")], Kept::Input);
    assert_eq!(undo(&chained, after).unwrap(), "a\nb\n");
}

#[test]
fn the_persons_edits_stay_and_may_shift_the_hunks() {
    let before = "1\n2\n3\n4\n\told\n5\n6\n7\n8\n";
    for kept in [Kept::Original, Kept::Hunks, Kept::Input] {
        let (edit, after) = edit(before, &[("old", "new")], kept);
        let by_person = |text: &str| [b"\xff\n", text.replace('6', "six").as_bytes()].concat();
        assert_eq!(undo(&edit, by_person(&after)).unwrap(), by_person(before), "{kept:?}");
        assert!(undo(&edit, after.replace("new", "mine")).is_err(), "{kept:?}");
    }
}

#[test]
fn a_shifted_hunk_that_fits_twice_is_reported() {
    let block = |middle: &str| format!("1\n2\n3\n{middle}\n4\n5\n6\n");
    let (edit, after) = edit(&(block("same") + &block("other")), &[("other", "same")], Kept::Hunks);
    assert_eq!(undo(&edit, format!("added\n{after}")).unwrap_err(), SEVERAL_PLACES);
}

#[test]
fn mixed_line_endings_are_kept_or_reported() {
    for kept in [Kept::Original, Kept::Hunks] {
        let (replaced, _) = edit("a\nb\nc\nd\n", &[("c", "C\nC")], kept);
        assert_eq!(undo(&replaced, "a\r\nb\nC\r\nC\r\nd\n").unwrap(), "a\r\nb\nc\r\nd\n");
        let (deleted, _) = edit("a\nb\nc\n", &[("b\n", "")], kept);
        assert!(undo(&deleted, "a\r\nc\n").unwrap_err().contains("mixes line endings"));
    }
}

#[test]
fn text_that_the_tool_adjusted_is_taken_from_the_hunks() {
    let (mut edit, after) = edit("say “hi”\n", &[("“hi”", "“ho”")], Kept::Original);
    edit.replacements[0].new = "\"ho\"".into();
    assert_eq!(undo(&edit, after).unwrap(), "say “hi”\n");
}

#[test]
fn the_input_alone_proves_only_a_single_place() {
    let undo_input = |before, old, new| {
        let (edit, after) = edit(before, &[(old, new)], Kept::Input);
        undo(&edit, after)
    };
    assert_eq!(undo_input("a\nb\n", "b", "b\nc").unwrap(), "a\nb\n");
    assert_eq!(undo_input("a\nb\n", "b", "a").unwrap_err(), SEVERAL_PLACES);
    assert!(undo_input("a\nb\n", "b", "").unwrap_err().contains("where the deleted text was"));
    assert!(undo_input("a a b\n", "a", "b").unwrap_err().contains("which occurrences"));
    let (edit, _) = edit("a\nb\n", &[("b", "c")], Kept::Input);
    assert_eq!(undo(&edit, "a\nb\n").unwrap(), "a\nb\n");
    assert_eq!(undo(&edit, "a\n").unwrap_err(), CHANGED_SINCE);
    assert!(undo(&edit, "b\nc\n").unwrap_err().contains("both"));
    assert_eq!(rebuild(&edit, None).unwrap_err(), "the file is gone");
}

#[test]
fn a_created_file_has_no_state_before() {
    let edit =
        Edit { original: Original::Absent, written: Some("new\n".into()), ..Edit::default() };
    for current in [None, Some(&b"new\n"[..]), Some(b"new\nmine\n")] {
        assert_eq!(rebuild(&edit, current), Ok(Rebuilt { before: None, after: b"new\n".into() }));
    }
}

#[test]
fn an_overwritten_file_needs_its_original_or_exact_hunks() {
    let write = |original, hunks| Edit {
        original,
        hunks,
        written: Some("a\nz\n".into()),
        ..Edit::default()
    };
    let recorded = write(Original::Text("a\r\nb\r\n".into()), Vec::new());
    assert_eq!(undo(&recorded, "a\nz\n").unwrap(), "a\r\nb\r\n");
    let by_hunks = |before| undo(&write(Original::Unknown, hunks(before, "a\nz\n")), "a\nz\n");
    assert_eq!(by_hunks("a\nb\n").unwrap(), "a\nb\n");
    assert!(by_hunks("a\n\tb\n").unwrap_err().contains("tabs or spaces"));
    assert_eq!(undo(&write(Original::Unknown, Vec::new()), "a\nz\n").unwrap_err(), NO_OLD_CONTENT);
    assert_eq!(undo(&Edit::default(), "a\n").unwrap_err(), NO_OLD_CONTENT);
}

fn exact(start: usize, lines: &[&str]) -> Edit {
    let lines = lines.iter().map(|&line| line.into()).collect();
    let hunks = vec![Hunk { old_start: start, new_start: start, lines }];
    Edit { hunks, exact: true, ..Edit::default() }
}

#[test]
fn exact_hunks_restore_indentation_and_line_endings() {
    let edit = exact(1, &[" a\r", "-\told\r", "-  older", "+new", " z"]);
    assert_eq!(undo(&edit, "mine\na\r\nnew\nz\n").unwrap(), "mine\na\r\n\told\r\n  older\nz\n");
    assert_eq!(undo(&edit, "a\r\nmine\nz\n").unwrap_err(), CHANGED_SINCE);
}

#[test]
fn added_lines_may_begin_like_their_context() {
    let edit = exact(1, &[" }", "+", "+fn b() {}", " "]);
    assert_eq!(undo(&edit, "}\n\nfn b() {}\n\nfn c() {}\n").unwrap(), "}\n\nfn c() {}\n");
}

#[test]
fn damaged_hunks_are_reported() {
    for lines in [vec![], vec![""], vec!["\\"], vec![" a"], vec!["é"], vec!["-q", "+r"]] {
        for original in [Original::Unknown, Original::Text("a\n".into())] {
            for start in [0, 1, usize::MAX] {
                let lines = lines.iter().map(|&line| line.into()).collect();
                let hunks = vec![Hunk { old_start: start, new_start: start, lines }];
                let edit = Edit { original: original.clone(), hunks, ..Edit::default() };
                assert!(rebuild(&edit, Some(b"a\n")).is_err(), "{edit:?}");
            }
        }
    }
}

fn random_text(rng: &mut Rng, lines: usize) -> String {
    let line = |_| {
        let indent = ["", "", "\t", "\t\t", "  ", "\t  "][rng.usize(..6)];
        let word = ["}", "x", "x y", "é\tz", ""].get(rng.usize(..8)).map(|&word| word.to_owned());
        format!("{indent}{}\n", word.unwrap_or_else(|| format!("word{}", rng.u8(..))))
    };
    (0..lines).map(line).collect()
}

fn random_part(rng: &mut Rng, text: &str, longest: usize) -> String {
    text.chars().skip(rng.usize(..text.chars().count())).take(rng.usize(1..longest)).collect()
}

/// `TURNBACK_TEST_CASES` asks for a longer run, and `--nocapture` shows the counts.
#[test]
fn a_random_edit_is_reversed_exactly_or_reported() {
    let cases = std::env::var("TURNBACK_TEST_CASES").map_or(1000, |cases| cases.parse().unwrap());
    for (kept, least_percent) in [(Kept::Original, 95), (Kept::Hunks, 90), (Kept::Input, 30)] {
        let mut exact = 0;
        for seed in 0..cases {
            let rng = &mut Rng::with_seed(seed);
            let body = random_text(rng, 25);
            let old = random_part(rng, &body, 30);
            let new = match rng.u8(..5) {
                0 => String::new(),
                1 => random_part(rng, &body, 10),
                2 => old.clone() + &random_text(rng, 1),
                _ => random_text(rng, 2).trim_end().into(),
            };
            let before = format!("<\n<<\n<<<\n{body}{}", ["", ">"][rng.usize(..2)]);
            let (edit, after) = edit(&before, &[(&old, &new)], kept);
            let added = "#\n".repeat(rng.usize(..3));
            // A file that has no line break left cannot tell which kind it had.
            let ending = if rng.bool() && after.contains('\n') { "\r\n" } else { "\n" };
            let on_disk = |text: &str| format!("{added}{text}").replace('\n', ending);
            if let Ok(undone) = undo(&edit, on_disk(&after)) {
                assert_eq!(undone, on_disk(&before), "{kept:?}, seed {seed}: {old:?} to {new:?}");
                exact += 1;
            }
        }
        println!("{kept:?}: {exact} of {cases} exact, the others reported");
        assert!(exact * 100 >= cases * least_percent, "{kept:?}: {exact}");
    }
}
