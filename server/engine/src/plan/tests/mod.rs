//! Tables of plans. A row has a [`story`], a request, and the plan's listed paths.
//!
//! `; partial` follows those if the result is no full success, and `: ` leads to a part of a reason.

mod story;

use self::story::Story;

#[track_caller]
fn check(rows: &[(&str, &str, &str)]) {
    let mut wrong = String::new();
    for (text, request, expected) in rows {
        let story = Story::tell(text);
        let mut plans = story.plan(request);
        plans.retain(|plan| plan.is_listed());
        let mut found = Vec::from_iter(plans.iter().map(|plan| story.describe(plan))).join(", ");
        if plans.iter().any(|plan| plan.is_partial()) {
            found += "; partial";
        }
        let reasons = Vec::from_iter(plans.into_iter().filter_map(|plan| plan.reason)).join(". ");
        let (paths, reason) = expected.split_once(": ").unwrap_or((expected, ""));
        if found != paths || !reasons.contains(reason) {
            wrong += &format!("\n{text} | {request}\n   is {found}: {reasons}\n  not {expected}");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[rustfmt::skip]
fn a_rollback_undoes_one_sessions_work_since_a_point() {
    check(&[
        ("f=a | agent f=b",                               "rollback 0", "Restore f=a"),
        ("f=a | agent -f g=b",                            "rollback 0", "Restore f=a, Restore -g"),
        ("f=a | agent f:755",                             "rollback 0", "Restore f=a"),
        ("f@g | agent f=a",                               "rollback 0", "Restore f@g"),
        ("f=a | agent f=b | agent f=c",                   "rollback 1", "Restore f=b"),
        ("f=a | agent f=b | agent f=a",                   "rollback 0", ""),
        ("f=a | agent f=b | person f=a",                  "rollback 0", ""),
        ("f=a | agent f=b | person g=c | other h=d",      "rollback 0", "Restore f=a"),
        // Forward again, and nothing twice.
        ("f=a | agent f=b | agent f=c | rollback 0",      "rollback 1", "Restore f=b"),
        ("f=a | agent f=b | rollback 0 | agent g=c",      "rollback 1", "Restore f=b, Restore -g"),
        ("f=a | agent f=b | rollback 0 | person f=b",     "rollback 0", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_rollback_also_undoes_what_reverts_wrote_on_the_way() {
    let needed = "| agent d/ | agent d/f=a | agent -d/f | agent -d | revert 3";
    let again = "| agent d/ | agent -d | agent d/ | revert 1 | revert 3";
    check(&[
        (needed, "rollback 0", "Restore -d, Restore -d/f"),
        (needed, "rollback 4", "Restore -d, Restore -d/f"),
        (again,  "rollback 4", ""),
        ("| agent d/ | agent -d | agent d/ | revert 1 | agent g=a | revert 3", "rollback 5", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn restoring_everything_undoes_anybodys_work() {
    check(&[
        ("f=a | agent f=b | person f=c g=d | other h=e",  "exact 0", "Restore f=a, Restore -g, Restore -h"),
        ("f=a | unsure f=b | git g=c",                    "exact 0", "Restore f=a, Restore -g"),
        ("f=a | person f=b | exact 0",                    "exact 1", "Restore f=b"),
        ("f=a | agent f=b | exact 0",                     "rollback 1", "Restore f=b"),
        ("f=a | agent g<b",                               "exact 0", "Keep g; partial: the only copy"),
        ("/f=a | agent /f=b",                             "exact 0", "Keep /f; partial: outside"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_revert_undoes_one_call() {
    check(&[
        ("f=a | agent f=b | agent g=c",                   "revert 1", "Restore f=a"),
        ("f=abcde | agent f=Xbcde | agent f=XbcdY",       "revert 1", "Merge f=abcdY"),
        ("f=a | agent f=b | agent f=c",                   "revert 1", "Conflict f; partial"),
        ("f=a | agent f=b | revert 1",                    "revert 1", ""),
        ("f=a | agent f=b | agent g=c | revert 1",        "rollback 0", "Restore -g"),
        ("f=abcde | agent f=XbcdY | agent f=abcdY",       "revert 1", "Conflict f; partial: undone part"),
        // What a later call has undone comes back with that call.
        ("f=a | agent f=b | agent f=a | revert 1",        "rollback 0", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_redo_reverses_an_operation() {
    check(&[
        ("f=a | agent f=b g=c | rollback 0",                    "redo 2", "Restore f=b, Restore g=c"),
        ("f=a | person f=b | exact 0",                          "redo 2", "Restore f=b"),
        ("f=abcde | agent f=Xbcde | revert 1 | person f=abcdY", "redo 2", "Merge f=XbcdY"),
        ("f=a | agent f=b | rollback 0 | person f=c",           "redo 2", "Conflict f; partial"),
        ("/f=a | agent /f=b | rollback 0 include=/f",           "redo 2", "Restore /f=b"),
        ("f=a | agent f=b | rollback 0 | redo 2",               "rollback 0", "Restore f=a"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_redo_does_not_reverse_twice_at_a_later_calls_cost() {
    let again = "f=a | agent f=b | rollback 0 | rollback 1 | revert 1 | agent f=b | redo 4";
    let moved = "| agent f=a | rollback 0 | rollback 1 | agent f>g | redo 3";
    check(&[
        (again, "redo 3",           "Keep f; partial: a later call"),
        (again, "redo 3 include=f", "Restore f=a"),
        (moved, "redo 2",           "Keep f; partial: a later call"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_redo_puts_nothing_in_effect_that_it_does_not_write() {
    let stuck = "| agent f=a | agent f=b | rollback 0 | exact 1 | agent -f | redo 4 | redo 3";
    check(&[(stuck, "rollback 2", "Restore f=b")]);
}

#[test]
#[rustfmt::skip]
fn a_landing_merges_in_what_was_done_elsewhere() {
    check(&[
        ("f=a",     "land f=a>b",         "Restore f=b"),
        ("f=b",     "land f=a>b",         ""),
        ("f=a",     "land f=a>",          "Restore -f"),
        ("",        "land d/f=>a",        "Restore d/, Restore d/f=a"),
        ("f=abcdY", "land f=abcde>Xbcde", "Merge f=XbcdY"),
        ("f=c",     "land f=a>b",         "Conflict f; partial"),
    ]);
}

#[test]
#[rustfmt::skip]
fn others_edits_are_merged_around() {
    check(&[
        ("f=abcde | agent f=Xbcde | person f=XbcdY",                 "rollback 0", "Merge f=abcdY"),
        ("f=abcde | agent f=Xbcde | other f=XbYde | agent f=XbYdZ",  "rollback 0", "Merge f=abYde"),
        ("f=abc | agent f=Xbc | person f=XYc",                       "rollback 0", "Merge f=aYc: line by line"),
        ("f=a | agent f=b | person f:755",                           "rollback 0", "Merge f=a:755"),
        ("f=a | agent f:755 | person f=b",                           "rollback 0", "Merge f=b"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_conflict_is_left_unless_it_is_to_be_overwritten() {
    check(&[
        ("f=a | agent f=b | person f=c",          "rollback 0",             "Conflict f; partial: the same lines"),
        ("f=a | agent f=b | person f=c",          "rollback 0 overwrite=f", "Overwrite f=a"),
        ("f=abcde | agent f=XbYde | person f=PbYdQ", "rollback 0 overwrite=f", "Overwrite f=abcdQ"),
        ("f=a | agent f=b g=c | person f=c g=d",  "rollback 0 overwrite=g", "Conflict f, Overwrite -g; partial"),
        ("f=a | agent f=b | person -f",           "rollback 0",             "Conflict f; partial: deleted since"),
        ("f=a | agent -f | person f=c",           "rollback 0",             "Conflict f; partial: something else"),
        ("f=a | agent f:755 | person f:600",      "rollback 0",             "Conflict f; partial: permissions"),
        ("linked=a | agent linked=b",             "rollback 0",             "Conflict linked; partial: hard link"),
        ("linked=a | agent linked=b",             "rollback 0 overwrite=",  "Overwrite linked=a"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_person_chooses_paths() {
    check(&[
        ("d/ | agent d/f=a g=b",          "rollback 0 only=d",    "Restore -d/f"),
        ("d/ | agent d/f=a g=b",          "rollback 0 exclude=d", "Keep d/f, Restore -g: as asked"),
        ("f=a | agent f=b | person f=c",  "rollback 0 exclude=f", "Keep f"),
        ("f=a | agent f=b g=c | rollback 0 only=f", "rollback 0", "Restore -g"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_move_goes_back_whole_or_not_at_all() {
    check(&[
        ("f=a | agent f>g",                         "rollback 0",             "Restore f=a [g → f], Restore -g"),
        ("f=a | agent f>g",                         "exact 0 only=g",         "Restore f=a [g → f], Restore -g"),
        ("f=a | agent f>g",                         "revert 1 exclude=g",     "Keep f [g → f], Keep g"),
        ("f=a | agent g=a | agent -f",              "rollback 0",             "Restore f=a [g → f], Restore -g"),
        ("f=a | agent f>g | person f=b",            "rollback 0",             "Conflict f [g → f], Conflict g; partial: stays whole"),
        ("f=a | agent f>g | person f=b",            "rollback 0 overwrite=g", "Overwrite f=a [g → f], Restore -g"),
        ("f=a | agent f>g | person g=b",            "rollback 0",             "Conflict f [g → f], Conflict g; partial"),
        ("f=a g=b | agent f=b g=a",                 "rollback 0",             "Restore f=a [f ⇄ g], Restore g=b"),
        ("f=a g=b | agent f=b g=a | person g=ac",   "rollback 0",             "Conflict f [f ⇄ g], Conflict g; partial: since the move"),
        ("d/ d/f=a | agent d>e",                    "rollback 0 only=e/f",    "Restore d/ [e/ → d/], Restore d/f=a, Restore -e, Restore -e/f"),
        ("d/ d/f=a | agent d/f>g | person d=b",     "rollback 0",             "Unrestorable d/f [g → d/f], Unrestorable g; partial"),
        // A rename that stays.
        ("f=a | agent f=b | person f>g",            "rollback 0",             "Restore g=a"),
        ("f=a | agent f=b | agent f>g",             "revert 1",               "Unrestorable f; partial: Revert that call first"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_file_that_is_there_now_and_was_there_then_is_not_lost() {
    let deleted = "f=a | agent f>g | other -g | rollback 0";
    let in_conflict = "f=a | agent f>g | agent -g f=b | other -f | revert 1 | exact 1";
    check(&[
        (deleted,     "rollback 1",             "Conflict f; partial: only copy of what g held"),
        (deleted,     "rollback 1 overwrite=f", "Restore -f"),
        (deleted,     "rollback 2",             "Restore -f"),
        (in_conflict, "rollback 4",             "Conflict f, Conflict g; partial: only copy of what f held"),
        ("f=a | agent -f | person f=a | person -f | revert 1", "rollback 2", ""),
        // A redo is no such loss.
        ("f=a | agent f=b | rollback 0 | person f>g | person g>f", "redo 2", "Restore f=b"),
        // A copy is no move.
        ("f=a | agent g=a | person f>h | person h=b | agent g>i", "rollback 0", "Restore -i"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_folder_goes_only_when_empty_and_comes_when_needed() {
    check(&[
        ("| agent d/ d/f=a",                        "rollback 0", "Restore -d, Restore -d/f"),
        ("| agent d/ d/f=a | person d/g=b",         "rollback 0", "Stay d, Restore -d/f: other files"),
        ("d/ d:700 d/f=a | agent -d/f -d",          "rollback 0", "Restore d/:700, Restore d/f=a"),
        ("d/ d/f=a | agent -d/f | person -d",       "rollback 0", "Restore d/, Restore d/f=a: needed for d/f"),
        ("d/ d/f=a | agent -d/f | person d@e",      "rollback 0", "Unrestorable d/f; partial: no longer a folder"),
        ("d=a | agent d/ d/f=b",                    "rollback 0", "Restore d=a, Restore -d/f"),
        ("d=a | agent d/ | person d/f=b",           "rollback 0", "Unrestorable d; partial: other files"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_files_of_a_database_never_go_back_one_by_one() {
    check(&[
        ("a.db=a | agent a.db=b",                             "rollback 0", "Restore a.db=a"),
        ("a.db=a a.db-wal=b | agent -a.db -a.db-wal",         "rollback 0", "Restore a.db=a, Restore a.db-wal=b"),
        ("open.db=a | agent open.db=b",                       "rollback 0", "Unrestorable open.db; partial: open"),
        ("a.db=a | agent a.db=b a.db-wal=c a.db-shm=d",       "rollback 0", "Unrestorable a.db, Stay a.db-shm, Unrestorable a.db-wal; partial: in use"),
        ("a.db=a | agent a.db=b a.db-wal=c",        "rollback 0 exclude=a.db", "Keep a.db, Keep a.db-wal"),
        ("a.db=?ignored | agent a.db=?ignored",               "rollback 0", "Unrestorable a.db; partial"),
        ("| agent ignored.db=a ignored.db-wal=b",             "rollback 0", "Stay ignored.db, Stay ignored.db-wal: a new database"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_held_stays_unless_it_is_ticked() {
    check(&[
        ("f=a | unsure f=b",                          "rollback 0",           "Keep f; partial: not certainly"),
        ("f=a | unsure f=b",                          "rollback 0 include=f", "Restore f=a"),
        ("f=a | unsure f=b",                          "rollback 0 exclude=f", "Keep f"),
        ("f=abcde | agent f=Xbcde | unsure f=XbcdY",  "rollback 0",           "Merge f=abcdY; partial: part of it is kept"),
        ("| unsure f.log=a",                          "rollback 0",           "Keep f.log"),
        ("f=a | git f=b",                             "rollback 0",           "Keep f: by git"),
        ("f=a | git f=b",                             "rollback 0 include=f", "Restore f=a"),
        ("f=a | agent f=b | switch f=a",              "rollback 0",           "Keep f: a branch switch"),
        ("f=a | agent f=b | switch f=a | switch f=b", "rollback 0",           "Restore f=a"),
        ("f=abc | agent f=Xbc | switch f=XbY",        "rollback 0",           "Merge f=abY"),
        ("committed=abc | agent committed=Xbc | switch committed=XbY", "rollback 0", "Keep committed; partial: this one has the same"),
        ("stashed=a | agent stashed=b | person stashed=a | rollback 0 | git stashed=b", "rollback 0", "Restore stashed=a"),
        ("f=abc | agent f=Xbc | switch f=abY",        "rollback 0",           "Keep f: a branch switch"),
        ("/f=a | agent /f=b",                         "rollback 0",           "Keep /f; partial: outside"),
        ("| agent /f=a",                              "rollback 0",           "Keep /f"),
        ("| agent f<a",                               "rollback 0",           "Keep f; partial: moved here"),
        ("f=?large | agent -f g=a",                   "rollback 0",           "Unrestorable f, Keep g; partial: deleted something"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_not_captured_is_never_taken_for_absent() {
    check(&[
        ("f=?large | agent f=a",                      "rollback 0", "Unrestorable f; partial: backup"),
        ("f=a | agent f=b | person f=?large",         "rollback 0", "Unrestorable f; partial: not replaced"),
        ("| agent f=?ignored",                        "rollback 0", "Stay f: new"),
        ("f.o=?ignored | agent f.o=?ignored",         "rollback 0", "Stay f.o"),
        ("node_modules=?cache | agent -node_modules", "rollback 0", "Unrestorable node_modules; partial: Install"),
    ]);
}

#[test]
#[rustfmt::skip]
fn going_forward_does_not_bring_back_what_an_uncertain_change_took_out() {
    check(&[
        ("f=a | agent f=b | unsure f=a | revert 1",   "rollback 2", ""),
        ("f=a | agent f=b | unsure f=a | rollback 0", "rollback 2", ""),
        // Beside another call's line, and with the person's since.
        ("f=abcdefg | agent f=Xbcdefg | agent f=XbYdefg | unsure f=XbcdZfg | rollback 0",                    "rollback 3", "Restore f=XbcdZfg"),
        ("f=abcdefg | agent f=Xbcdefg | person f=XbcdefP | agent f=XbYdefP | unsure f=XbcdZfP | rollback 0 | person f=abcdZfQ", "rollback 4", "Merge f=XbcdZfQ"),
        // Half of one call's lines.
        ("f=abcdefg | agent f=XbYdefg | unsure f=XbcdZfg | rollback 0",      "rollback 2", "Restore f=XbcdZfg"),
        ("f=abc | agent f=XbY | unsure f=Xbc | rollback 0 | person f=Pabc",  "rollback 2", "Conflict f; partial"),
    ]);
}

#[test]
#[rustfmt::skip]
fn ignored_data_gets_back_what_was_there_and_keeps_what_is_new() {
    check(&[
        ("f=*a | agent -f",                     "rollback 0",           "Restore f=*a"),
        ("f=*a | agent f=*b",                   "rollback 0",           "Restore f=*a"),
        ("f=*a | agent f=*b | rollback 0",      "rollback 1",           "Restore f=*b"),
        ("f=*a | agent f>g",                    "rollback 0",           "Restore f=*a [g → f], Restore -g"),
        ("| agent f=*a",                        "rollback 0",           "Keep f: new, and ignored"),
        ("| agent f=*a",                        "rollback 0 include=f", "Restore -f"),
        // Data is never merged.
        ("f=*abc | agent f=*Xbc | person f=*XbP", "rollback 0",         "Conflict f; partial"),
        ("open=*a | agent open=*b",             "rollback 0",           "Unrestorable open; partial: a server has it open"),
    ]);
}
