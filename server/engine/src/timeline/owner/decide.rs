//! From the evidence about one change to its owner. It reads nothing but its argument.

use std::collections::BTreeSet;

use super::Owner;
use crate::timeline::{CheckpointId, SessionId};

#[derive(Debug, Default)]
pub struct Evidence<'a> {
    /// The path only began or ceased to be captured.
    pub only_capture_changed: bool,
    /// Turnback has just written this state, for this checkpoint.
    pub restored_by: Option<CheckpointId>,
    /// No snapshot saw the change, and the transcript has it as this call's edit.
    pub told_by_transcript: Option<(CheckpointId, SessionId)>,
    /// Git moves HEAD last, so this comes when the change is judged a second time.
    pub git: Option<GitShare>,
    pub save: Option<Save>,
    pub editor: Option<EditorWrite>,
    /// It is the kind of change that the person's own programs make all day, such as a server's
    /// write to its database.
    pub is_everyday: bool,
    /// The calls that may have written it. Of equals, the first is taken.
    pub suspects: Vec<Suspect>,
    /// The sessions that may be changing files.
    pub working: &'a [SessionId],
}

/// A save that a connected editor has reported.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Save {
    /// The file holds what was saved.
    Intact,
    /// Something else has written it too.
    Mixed,
}

/// Signs that an editor has written the file, which is not the agent's and reports no saves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EditorWrite {
    Likely,
    /// The file is new, and the editor has written enough bytes, perhaps only to its screen.
    PerhapsSavedAs,
}

#[derive(Debug, Clone, Copy)]
pub struct Suspect {
    pub call: CheckpointId,
    pub session: SessionId,
    pub reason: Reason,
    /// There is a snapshot from before it ran.
    pub has_snapshot: bool,
}

/// Why a call may have written a path, from the strongest reason to the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// It is a running file tool that names the path.
    FileTool,
    /// Its command names the path as something that it writes.
    Names,
    /// Its file tool has just written the path, and formatter hooks follow that.
    Formatter,
    /// Its command may write anywhere, or this is the kind of output that it makes.
    MayWrite,
    /// As above, but an automation ran beside it, or the write may have come after its end.
    MayHaveWritten,
    /// It has answered, and a process of it that may write there may still live.
    Lingers,
}

/// How far a move of HEAD, or of the stash, explains a change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GitShare {
    /// Git wrote it, as in a pull, a merge or a reset.
    Whole,
    /// Git wrote it while switching branches.
    Switch,
    /// Git's result is mixed with other edits, or has been through a filter.
    Part,
}

pub fn decide(evidence: &Evidence) -> Owner {
    if evidence.only_capture_changed {
        return Owner::Nobody;
    }
    if let Some(operation) = evidence.restored_by {
        return Owner::Operation(operation);
    }
    if let Some((call, session)) = evidence.told_by_transcript {
        return Owner::Rebuilt(call, session);
    }
    let sessions = || sessions_of(&evidence.suspects, evidence.working);
    let doubt = |owner: fn(Vec<SessionId>) -> Owner| match sessions() {
        none if none.is_empty() => Owner::Person,
        sessions => owner(sessions),
    };
    match evidence.git {
        Some(GitShare::Whole) => return Owner::Git(sessions()),
        Some(GitShare::Switch) => return Owner::Switch(sessions()),
        Some(GitShare::Part) => return Owner::Uncertain(sessions()),
        None => {}
    }
    let strongest = evidence.suspects.iter().map(|suspect| suspect.reason).min();
    let by_editor = match evidence.editor {
        // Nobody saves under the very name that a running command makes.
        Some(EditorWrite::PerhapsSavedAs) => strongest != Some(Reason::Names),
        signs => signs.is_some(),
    };
    match (strongest, evidence.save) {
        (Some(Reason::FileTool), _) => one_of(evidence, Reason::FileTool),
        (_, Some(Save::Intact)) => Owner::Person,
        (_, Some(Save::Mixed)) => doubt(Owner::Uncertain),
        (None | Some(Reason::Lingers), None) if by_editor || evidence.is_everyday => Owner::Person,
        (Some(_), None) if by_editor => doubt(Owner::Uncertain),
        (Some(reason @ (Reason::Names | Reason::Formatter | Reason::MayWrite)), None) => {
            one_of(evidence, reason)
        }
        (Some(Reason::MayHaveWritten), None) => doubt(Owner::Uncertain),
        (None | Some(Reason::Lingers), None) => doubt(Owner::Unclaimed),
    }
}

/// Calls of one session go back together, so it matters little which of them is taken.
fn one_of(evidence: &Evidence, reason: Reason) -> Owner {
    let mut equals = evidence.suspects.clone();
    equals.retain(|suspect| suspect.reason == reason);
    let sessions = sessions_of(&equals, &[]);
    if sessions.len() == 1 && equals.iter().all(|suspect| suspect.has_snapshot) {
        return Owner::Call(equals[0].call, sessions[0]);
    }
    Owner::Uncertain(sessions)
}

fn sessions_of(suspects: &[Suspect], working: &[SessionId]) -> Vec<SessionId> {
    let suspected = suspects.iter().map(|suspect| suspect.session);
    Vec::from_iter(BTreeSet::from_iter(suspected.chain(working.iter().copied())))
}

#[cfg(test)]
mod tests {
    use super::Reason::*;
    use super::*;

    /// Words for what is known beside the suspects, and each suspect's session. Its call is its place.
    /// Session 1 is working unless the words say "idle".
    #[track_caller]
    fn check(facts: &str, suspects: &[(Reason, i64)], expected: &str) {
        let suspect = |(place, &(reason, session)): (usize, &(Reason, i64))| Suspect {
            call: CheckpointId(place as i64),
            session: SessionId(session),
            reason,
            has_snapshot: !facts.contains("unseen"),
        };
        let saves = [("saved", Save::Intact), ("mixed", Save::Mixed)];
        let signs = [("editor", EditorWrite::Likely), ("typing", EditorWrite::PerhapsSavedAs)];
        let shares = [
            ("pulled", GitShare::Whole),
            ("switched", GitShare::Switch),
            ("merged", GitShare::Part),
        ];
        let owner = decide(&Evidence {
            only_capture_changed: facts.contains("crossing"),
            restored_by: facts.contains("restored").then_some(CheckpointId(9)),
            told_by_transcript: facts.contains("told").then_some((CheckpointId(7), SessionId(2))),
            git: shares.iter().find(|(word, _)| facts.contains(word)).map(|(_, share)| *share),
            save: saves.iter().find(|(word, _)| facts.contains(word)).map(|(_, save)| *save),
            editor: signs.iter().find(|(word, _)| facts.contains(word)).map(|(_, signs)| *signs),
            is_everyday: facts.contains("everyday"),
            suspects: suspects.iter().enumerate().map(suspect).collect(),
            working: if facts.contains("idle") { &[] } else { &[SessionId(1)] },
        });
        let (checkpoint, sessions) = (owner.checkpoint(), owner.sessions().to_vec());
        assert_eq!(Owner::from_columns(owner.kind(), checkpoint, sessions.clone()), owner);
        let owner = owner.kind();
        let call = checkpoint.map(|call| format!(" {}", call.0)).unwrap_or_default();
        let sessions: String = sessions.iter().map(|session| format!(" s{}", session.0)).collect();
        assert_eq!(format!("{owner:?}{call}{sessions}"), expected);
    }

    #[test]
    fn what_nobody_changed_or_turnback_wrote_is_no_calls() {
        check("crossing", &[(FileTool, 1)], "Crossing");
        check("restored editor", &[(MayWrite, 1)], "Operation 9");
    }

    #[test]
    fn an_edit_that_only_a_transcript_has_is_its_calls() {
        check("told", &[], "Rebuilt 7 s2");
    }

    #[test]
    fn what_git_wrote_remembers_whose_call_ran_git() {
        check("pulled", &[], "Git s1");
        check("pulled idle", &[], "Git");
        check("switched", &[], "Switch s1");
        check("merged", &[], "Uncertain s1");
    }

    #[test]
    fn a_command_owns_what_it_names_and_what_it_may_write() {
        check("", &[(Names, 1)], "Call 0 s1");
        check("", &[(MayWrite, 1)], "Call 0 s1");
        check("", &[(Names, 2), (MayWrite, 1), (MayWrite, 3)], "Call 0 s2");
    }

    #[test]
    fn a_servers_write_to_its_data_is_the_persons_unless_a_command_may_have_made_it() {
        check("everyday", &[], "Person");
        check("everyday", &[(Lingers, 1)], "Person");
        check("everyday", &[(MayHaveWritten, 1)], "Uncertain s1");
        check("everyday", &[(MayWrite, 1)], "Call 0 s1");
    }

    #[test]
    fn a_reported_save_is_the_persons() {
        check("saved", &[(Names, 1)], "Person");
        check("saved", &[(MayHaveWritten, 1)], "Person");
        check("mixed", &[(MayWrite, 1)], "Uncertain s1");
        check("mixed idle", &[], "Person");
        // An agent may write through the editor.
        check("saved", &[(FileTool, 1)], "Call 0 s1");
    }

    #[test]
    fn another_editors_write_is_the_persons_unless_the_call_may_have_written_too() {
        check("editor", &[], "Person");
        check("editor", &[(Lingers, 1)], "Person");
        for reason in [Names, Formatter, MayWrite, MayHaveWritten] {
            check("editor", &[(reason, 1)], "Uncertain s1");
        }
    }

    #[test]
    fn a_new_file_that_a_command_names_is_its_own_though_the_person_is_typing() {
        check("typing", &[(Names, 1)], "Call 0 s1");
        check("typing", &[(MayWrite, 1)], "Uncertain s1");
        check("typing", &[], "Person");
    }

    #[test]
    fn the_strongest_reason_decides_between_calls() {
        check("", &[(MayWrite, 1), (Names, 2)], "Call 1 s2");
        check("", &[(Names, 1), (FileTool, 2)], "Call 1 s2");
        check("", &[(MayWrite, 2), (Formatter, 1)], "Call 1 s1");
        check("", &[(MayWrite, 1), (Lingers, 2)], "Call 0 s1");
        check("", &[(MayWrite, 1), (MayWrite, 1)], "Call 0 s1");
        check("", &[(MayWrite, 1), (MayWrite, 2)], "Uncertain s1 s2");
        check("", &[(Names, 1), (Names, 2)], "Uncertain s1 s2");
    }

    #[test]
    fn time_alone_makes_no_change_a_calls() {
        // A command that leaves sources alone, such as a test runner, is no suspect.
        check("", &[], "Unclaimed s1");
        // A stopped task's process may still live.
        check("", &[(Lingers, 1)], "Unclaimed s1");
        // The snapshot came after the call's hook had left.
        check("", &[(MayHaveWritten, 1)], "Uncertain s1");
        check("unseen", &[(MayWrite, 1)], "Uncertain s1");
        check("idle", &[(Lingers, 2)], "Unclaimed s2");
        check("idle", &[], "Person");
    }
}
