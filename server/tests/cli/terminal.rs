//! Colour and the pager.

use crate::support::{Sandbox, assert_contains};

/// Shows that it ran, and how `less` would have been set up.
const PAGER: &str = "#!/bin/sh\necho \"$0 $* LESS=$LESS\"; cat\n";

const DIFF: &[&str] = &["diff", "run:1"];

fn edited(new: &str) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    sandbox.agent().run(new, |it| it.edit("a", "old", new));
    sandbox.add_program("less", PAGER);
    sandbox
}

#[test]
fn colour_is_for_terminals_unless_asked_for_or_refused() {
    let sandbox = edited("new");
    let shown = |variables: &[(&str, &str)], flags: &[&str]| {
        sandbox.in_terminal(variables, &[&["--no-pager"], DIFF, flags].concat()).exits(0)
    };
    let (coloured, plain) = (shown(&[], &[]), sandbox.turnback(DIFF).exits(0).stdout);
    assert_contains(&coloured, "\x1b[31m-old\x1b[m\n\x1b[32m+new\x1b[m\n");
    assert_contains(&plain, "@@\n-old\n+new\n");
    assert!(!plain.contains('\x1b'));

    assert_eq!(shown(&[("NO_COLOR", "1")], &[]), plain);
    assert_eq!(shown(&[("TERM", "dumb")], &[]), plain);
    assert_eq!(shown(&[], &["--color=never"]), plain);
    assert_eq!(shown(&[], &["--color", "--no-color"]), plain);
    assert_eq!(shown(&[("NO_COLOR", "")], &[]), coloured);
    assert_eq!(shown(&[("NO_COLOR", "1")], &["--no-color", "--color=always"]), coloured);
    assert_eq!(sandbox.turnback(&["--color", "diff", "run:1"]).exits(0).stdout, coloured);
    assert!(!shown(&[], &["--json", "--color"]).contains('\x1b'));
}

#[test]
fn every_listing_is_paged_and_has_no_escape_sequence_but_its_own_colours() {
    let sandbox = edited("x\x1b[41m\x1b]0;title\x07\u{9b}y");
    let listings = "sessions,timeline,show run:1,diff run:1,blame a,versions a,steps,context,lane list,history,search title,event e2";
    for words in listings.split(',').map(|line| line.split(' ').collect::<Vec<_>>()) {
        let shown = sandbox.in_terminal(&[], &words).exits(0);
        let (_, paged) = shown.split_once("less  LESS=FRX\n").expect(&shown);
        let mut parts = paged.split("\x1b[");
        let mut plain = parts.next().unwrap().to_owned();
        for (code, rest) in parts.map(|part| part.split_once('m').unwrap()) {
            assert!(
                code != "41" && code.bytes().all(|it| b"0123456789;".contains(&it)),
                "{paged:?}"
            );
            plain += rest;
        }
        assert_ne!(plain, paged, "{words:?} has no colour");
        assert!(!plain.contains(|it: char| it.is_control() && it != '\n'), "{plain:?}");
        assert!(!plain.contains(r"\x1b[m"), "{plain}");
    }
}

#[test]
fn the_history_shows_lanes_failures_and_matches_in_colour() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Try", |it| it.shell("false needle"));
    sandbox.turnback(&["lane", "set", "project", "--colour", "purple"]).exits(0);

    let shown = sandbox.in_terminal(&[], &["-P", "search", "needle"]).exits(0);
    assert_contains(&shown, "\x1b[35mproject\x1b[m");
    assert_contains(&shown, "\x1b[31mBash false \x1b[m\x1b[1;7mneedle\x1b[m");
}

#[test]
fn the_pager_is_chosen_as_git_chooses_it() {
    let sandbox = edited("new");
    sandbox.add_program("other", PAGER);
    let first_line = |variables: &[(&str, &str)], words: &[&str]| {
        let shown = sandbox.in_terminal(variables, &[&["--no-color"], words].concat()).exits(0);
        assert_contains(&shown, "+new");
        shown.lines().next().unwrap().rsplit("/bin/").next().unwrap().to_owned()
    };

    assert_eq!(first_line(&[("LESS", "S")], DIFF), "less  LESS=S");
    assert_eq!(first_line(&[("PAGER", "other -x")], DIFF), "other -x LESS=FRX");
    assert_eq!(
        first_line(&[("PAGER", "less"), ("TURNBACK_PAGER", "other")], DIFF),
        "other  LESS=FRX"
    );
    assert_eq!(first_line(&[("PAGER", "less"), ("TURNBACK_PAGER", "")], DIFF), "Changes of Run 1");
    assert_eq!(first_line(&[], &["-P", "diff", "run:1"]), "Changes of Run 1");
    assert_eq!(first_line(&[], &["diff", "run:1", "--json"]), "{");
    assert_contains(&first_line(&[("PAGER", "no-such-pager")], DIFF), "no-such-pager");
    assert!(!sandbox.turnback(DIFF).exits(0).stdout.contains("LESS"));

    let mut asking = sandbox.in_terminal(&[], &["revert", "run:1"]);
    asking.wait_for("Go ahead?");
    asking.type_keys("y\n");
    assert!(!asking.exits(0).contains("LESS"));
}

#[test]
fn a_pager_may_be_quit_early_and_is_waited_for_after_an_interrupt() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Count", |it| it.shell("seq 30000 > a"));
    assert_eq!(sandbox.in_terminal(&[("PAGER", "echo quit")], DIFF).exits(0), "quit\n");

    sandbox
        .add_program("less", "#!/bin/sh\ntrap '' INT; echo paging; read -r key <&2; echo left\n");
    for variables in [&[][..], &[("PAGER", "less -S")]] {
        let mut terminal = sandbox.in_terminal(variables, DIFF);
        terminal.wait_for("paging");
        terminal.type_keys("\x03");
        terminal.wait_for("^C");
        terminal.type_keys("q\n");
        assert_contains(&terminal.exits(0), "left");
    }
}
