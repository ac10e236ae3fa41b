//! From the evidence about one change to its owner. It reads nothing but its argument.

use std::collections::BTreeSet;

use crate::timeline::{CheckpointId, Owner, SessionId};

#[derive(Debug, Default)]
pub struct Evidence<'a> {
    /// The path only began or ceased to be captured.
    pub is_crossing: bool,
    /// Turnback has just written this state, for this checkpoint.
    pub restored_by: Option<CheckpointId>,
    pub save: Option<Save>,
    /// An editor that is not the agent's has left signs of writing the file.
    pub by_editor: bool,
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

#[derive(Debug, Clone, Copy)]
pub struct Suspect {
    pub call: CheckpointId,
    pub session: SessionId,
    pub reason: Reason,
    /// There is a snapshot from before it ran.
    pub is_live: bool,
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

#[derive(Debug, PartialEq)]
pub struct Ownership {
    pub owner: Owner,
    pub checkpoint: Option<CheckpointId>,
    /// The call's session, or all those that may have had a hand in it.
    pub sessions: Vec<SessionId>,
}

pub fn decide(evidence: &Evidence) -> Ownership {
    let without_session = |owner, checkpoint| Ownership { owner, checkpoint, sessions: Vec::new() };
    let doubt = |owner| {
        let suspected = evidence.suspects.iter().map(|suspect| suspect.session);
        let sessions: BTreeSet<_> = suspected.chain(evidence.working.iter().copied()).collect();
        match sessions.is_empty() {
            true => without_session(Owner::Person, None),
            false => {
                Ownership { owner, checkpoint: None, sessions: sessions.into_iter().collect() }
            }
        }
    };
    if evidence.is_crossing {
        return without_session(Owner::Crossing, None);
    }
    if evidence.restored_by.is_some() {
        return without_session(Owner::Operation, evidence.restored_by);
    }
    let strongest = evidence.suspects.iter().map(|suspect| suspect.reason).min();
    match (strongest, evidence.save) {
        (Some(Reason::FileTool), _) => one_of(evidence, Reason::FileTool),
        (_, Some(Save::Intact)) => without_session(Owner::Person, None),
        (_, Some(Save::Mixed)) => doubt(Owner::Uncertain),
        (None | Some(Reason::Lingers), None) if evidence.by_editor => {
            without_session(Owner::Person, None)
        }
        (Some(_), None) if evidence.by_editor => doubt(Owner::Uncertain),
        (Some(reason @ (Reason::Names | Reason::Formatter | Reason::MayWrite)), None) => {
            one_of(evidence, reason)
        }
        (Some(Reason::MayHaveWritten), None) => doubt(Owner::Uncertain),
        (None | Some(Reason::Lingers), None) => doubt(Owner::Unclaimed),
    }
}

/// Calls of one session go back together, so it matters little which of them is taken.
fn one_of(evidence: &Evidence, reason: Reason) -> Ownership {
    let equals = || evidence.suspects.iter().filter(|suspect| suspect.reason == reason);
    let sessions: BTreeSet<_> = equals().map(|suspect| suspect.session).collect();
    let is_certain = sessions.len() == 1 && equals().all(|suspect| suspect.is_live);
    Ownership {
        owner: if is_certain { Owner::Call } else { Owner::Uncertain },
        checkpoint: equals().next().filter(|_| is_certain).map(|suspect| suspect.call),
        sessions: sessions.into_iter().collect(),
    }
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
            is_live: !facts.contains("unseen"),
        };
        let saves = [("saved", Save::Intact), ("mixed", Save::Mixed)];
        let Ownership { owner, checkpoint, sessions } = decide(&Evidence {
            is_crossing: facts.contains("crossing"),
            restored_by: facts.contains("restored").then_some(CheckpointId(9)),
            save: saves.iter().find(|(word, _)| facts.contains(word)).map(|(_, save)| *save),
            by_editor: facts.contains("editor"),
            suspects: suspects.iter().enumerate().map(suspect).collect(),
            working: if facts.contains("idle") { &[] } else { &[SessionId(1)] },
        });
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
        check("", &[], "Unclaimed s1");
        check("", &[(MayHaveWritten, 1)], "Uncertain s1");
        check("unseen", &[(MayWrite, 1)], "Uncertain s1");
        check("idle", &[(Lingers, 2)], "Unclaimed s2");
        check("idle", &[], "Person");
    }
}
