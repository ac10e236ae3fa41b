use std::collections::BTreeMap;
use std::process::Command;

use bstr::BString;
use fastrand::Rng;

use super::{Merged, Settled, Side, merge, settle};

/// One line for each character.
fn lines(letters: &str) -> Vec<u8> {
    letters.bytes().flat_map(|letter| [letter, b'\n']).collect()
}

#[track_caller]
fn check(base: &str, ours: &str, theirs: &str, expected: Merged) {
    assert_eq!(merge(&lines(base), &lines(ours), &lines(theirs)), expected);
    assert_eq!(merge(&lines(base), &lines(theirs), &lines(ours)), expected);
}

#[test]
fn edits_with_a_line_between_them_merge() {
    check("abc", "Xbc", "abYZ", Merged::Clean(lines("XbYZ")));
    check("abcde", "bcde", "abcd", Merged::Clean(lines("bcd")));
}

#[test]
fn an_edit_that_both_sides_made_counts_once() {
    check("abcde", "aXcdY", "aXcde", Merged::Clean(lines("aXcdY")));
}

#[test]
fn edits_that_touch_conflict() {
    check("abc", "aXc", "aYc", Merged::Conflict);
    check("abc", "abXc", "ac", Merged::Conflict);
    check("abc", "abXc", "aYc", Merged::Conflict);
    check("", "X", "Y", Merged::Conflict);
}

#[test]
fn neighbouring_lines_replaced_one_for_one_merge_with_a_flag() {
    check("abcd", "aXcd", "abYd", Merged::LineForLine(lines("aXYd")));
    check("abcd", "XYcd", "aYZd", Merged::LineForLine(lines("XYZd")));
    check("abcd", "XYcd", "aWZd", Merged::Conflict);
}

#[test]
fn an_edit_among_repeated_lines_touches_all_of_them() {
    check("abbbc", "abbc", "Xbbbc", Merged::Conflict);
    check("abbbc", "abbc", "abbbX", Merged::Conflict);
    check("abbbcd", "abbcd", "abbbcX", Merged::Clean(lines("abbcX")));
    check("aabaa", "baaac", "aabba", Merged::Conflict);
}

#[test]
fn bytes_and_line_endings_are_kept() {
    let merged = merge(b"a\r\n\xff\nb\rc\nd", b"A\r\n\xff\nb\rc\nd", b"a\r\n\xff\nb\rc\n\xfe");
    assert_eq!(merged, Merged::Clean(b"A\r\n\xff\nb\rc\n\xfe".into()));
    assert_eq!(merge(b"a\rb\rc", b"A\rb\rc", b"a\rb\rC"), Merged::Conflict);
}

#[test]
fn binary_content_merges_only_when_two_sides_are_equal() {
    check("a\0c", "X\0c", "a\0Y", Merged::Conflict);
    check("a\0c", "a\0c", "a\0Y", Merged::Clean(lines("a\0Y")));
    check("abc", "\0", "\0", Merged::Clean(lines("\0")));
}

fn numbered(numbers: impl Iterator<Item = usize>) -> Vec<u8> {
    numbers.flat_map(|number| format!("{number}\n").into_bytes()).collect()
}

#[test]
fn a_large_file_with_edits_all_over_merges() {
    let file = |edited: &[usize]| {
        numbered((0..60_000).map(|n| if edited.contains(&(n % 6)) { n + 100_000 } else { n }))
    };
    assert!(merge(&file(&[]), &file(&[0]), &file(&[3])) == Merged::Clean(file(&[0, 3])));
}

#[test]
fn a_place_that_would_take_too_long_to_compare_conflicts_only_with_edits_in_it() {
    let file = |middle: &[u8], last: &str| [middle, &lines("-"), &lines(last)].concat();
    let [up, down] = [numbered(0..5_000), numbered((0..5_000).rev())];
    let merged = |theirs: Vec<u8>| merge(&file(&up, "a"), &file(&down, "a"), &theirs);
    assert!(merged(file(&up, "b")) == Merged::Clean(file(&down, "b")));
    assert!(merged(file(&numbered(0..4_999), "a")) == Merged::Conflict);
}

#[test]
fn a_lock_file_with_a_tenth_of_it_changed_merges_with_an_edit_elsewhere() {
    let file = |is_thinned: bool, first: &str| {
        let packages = (0..20_000).filter(|n| !is_thinned || n % 10 != 9);
        let rest = packages.map(|n| format!("p{n}: {{\n version: {}\n dev: true\n}}\n", n % 9));
        [lines(first), String::from_iter(rest).into()].concat()
    };
    let merged = merge(&file(true, "a"), &file(true, "b"), &file(false, "a"));
    assert!(merged == Merged::Clean(file(false, "b")));
}

#[test]
fn settling_takes_one_side_only_where_lines_conflict() {
    let texts = ["abcdefg", "XbMdefg", "abTdefY"].map(lines);
    let settled = |side| settle(texts.each_ref().map(Vec::as_slice), side);
    assert_eq!(settled(Side::Base), (lines("XbcdefY"), Settled::BySide));
    assert_eq!(settled(Side::Ours), (lines("XbMdefY"), Settled::BySide));
    assert_eq!(settled(Side::Theirs), (lines("XbTdefY"), Settled::BySide));
}

/// `repeats` in 100 lines come from a handful, as braces and blank lines do in code.
fn generate(rng: &mut Rng, repeats: u8) -> [Vec<u8>; 3] {
    let ending: &[u8] = if rng.u8(..4) == 0 { b"\r\n" } else { b"\n" };
    let line = |rng: &mut Rng| {
        let common: [&[u8]; 4] = [b"", b"}", b"\xff\xfe", b"a\rb"];
        let unique = format!("line {}", rng.u32(..)).into_bytes();
        [if rng.u8(..100) < repeats { common[rng.usize(..4)] } else { &unique }, ending].concat()
    };
    let base: Vec<_> = (0..rng.usize(..30)).map(|_| line(rng)).collect();
    let mut sides = [base.clone(), base.clone(), base];
    for side in &mut sides[1..] {
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..=side.len());
            let end = side.len().min(start + rng.usize(..3));
            side.splice(start..end, (0..rng.usize(..3)).map(|_| line(rng)));
        }
    }
    let unterminated = rng.u8(..4) == 0;
    sides.map(|side| {
        let text = side.concat();
        let cut = unterminated != (rng.u8(..20) == 0);
        text.strip_suffix(ending).filter(|_| cut).unwrap_or(&text).to_vec()
    })
}

/// `None` for a conflict.
fn git_merge(folder: &std::path::Path, sides: &[Vec<u8>; 3]) -> Option<Vec<u8>> {
    for (name, text) in ["base", "ours", "theirs"].iter().zip(sides) {
        std::fs::write(folder.join(name), text).unwrap();
    }
    let output = Command::new("git")
        .args(["merge-file", "--stdout", "ours", "base", "theirs"])
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", folder)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(folder)
        .output()
        .expect("git is installed");
    assert!(matches!(output.status.code(), Some(0..=127)), "{output:?}");
    output.status.success().then_some(output.stdout)
}

/// `TURNBACK_TEST_CASES` asks for a longer run, and `--nocapture` shows the counts.
#[test]
fn agrees_with_git() {
    let cases = std::env::var("TURNBACK_TEST_CASES").map_or(200, |cases| cases.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    for repeats in [0, 30, 100] {
        let mut counts = BTreeMap::<_, u64>::new();
        for seed in 0..cases {
            let sides = generate(&mut Rng::with_seed(seed), repeats);
            let [base, ours, theirs] = &sides;
            let outcome = match (merge(base, ours, theirs), git_merge(folder.path(), &sides)) {
                (Merged::Conflict, None) => "both conflict",
                (Merged::Conflict, Some(_)) => "only git merges",
                (Merged::LineForLine(_), None) => "line for line",
                (Merged::Clean(we) | Merged::LineForLine(we), Some(git)) if we == git => "same",
                other => panic!("seed {seed}: {:?} gave {other:?}", sides.map(BString::from)),
            };
            *counts.entry(outcome).or_default() += 1;
        }
        println!("{repeats}% repeated lines: {counts:?}");
        assert!(counts["same"] > cases / 5);
        assert!(repeats > 0 || !counts.contains_key("only git merges"));
    }
}
