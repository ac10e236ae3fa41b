//! The states that a call goes through, and all transitions between them.
//!
//! Any event may come twice, late or not at all, so one that does not fit leaves the state as it is.

use serde::{Deserialize, Serialize};

use super::CallStatus;

/// Stored as a status, which [`CallState::with_columns`] completes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "CallStatus", into = "CallStatus")]
pub enum CallState {
    /// It has no result, and owns no changes: no hook reported its start, or it never ran.
    #[default]
    Unwatched,
    /// One that `has_answered` goes on in the background.
    Running {
        has_answered: bool,
    },
    /// The person has been asked whether it may run.
    Waiting {
        has_answered: bool,
    },
    /// A file tool has ended, and a formatter hook may yet rewrite its file.
    Settling(CallEnd),
    Ended(CallEnd),
    /// Its run went on or ended without its result. It counts as interrupted unless one comes.
    GivenUp,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CallEnd {
    Done,
    Failed,
    Denied,
    Interrupted,
}

#[derive(Debug, Clone, Copy)]
pub enum CallEvent {
    Started,
    PermissionAsked,
    /// Its command has been seen among the processes.
    Approved,
    /// It has answered, and goes on.
    WentOn,
    /// Its end has been reported, and its last snapshot comes next.
    Ending {
        owns_changes: bool,
    },
    Ended {
        end: CallEnd,
        may_be_formatted: bool,
    },
    /// Its transcript shows a failure or a refusal that its hook did not.
    EndedAfterAll(CallEnd),
    /// Its thread has moved on, so it may own no more changes.
    Closed,
}

impl CallState {
    pub fn after(self, event: CallEvent) -> Self {
        use CallEvent as Event;
        use CallState::*;
        match (self, event) {
            (Unwatched, Event::Started) => Running { has_answered: false },
            (Running { has_answered }, Event::PermissionAsked) => Waiting { has_answered },
            (Waiting { has_answered }, Event::Approved) => Running { has_answered },
            (Running { .. }, Event::WentOn) => Running { has_answered: true },
            (Waiting { .. }, Event::WentOn) => Waiting { has_answered: true },

            (Settling(CallEnd::Done), Event::EndedAfterAll(end)) => Settling(end),
            (Ended(CallEnd::Done), Event::EndedAfterAll(end)) => Ended(end),
            (Settling(end), Event::Closed) => Ended(end),
            // The first result stands.
            (Settling(_) | Ended(_), _) => self,

            (_, Event::Ending { owns_changes: true }) => {
                Running { has_answered: self.is_in_background() }
            }
            (_, Event::Ending { owns_changes: false }) => Unwatched,
            (_, Event::Ended { end, may_be_formatted: true }) => Settling(end),
            (_, Event::Ended { end, may_be_formatted: false }) => Ended(end),
            (_, Event::Closed) if self.is_in_background() => Ended(CallEnd::Done),
            (Running { .. } | Waiting { .. }, Event::Closed) => GivenUp,
            _ => self,
        }
    }

    /// Whether a call in this state, which is reported to end so, got as far as running.
    pub fn has_run(self, end: CallEnd, is_file_tool: bool) -> bool {
        match end {
            CallEnd::Done => true,
            CallEnd::Failed => !(self.is_waiting() && is_file_tool),
            CallEnd::Denied => false,
            CallEnd::Interrupted => self.is_running(),
        }
    }

    /// It may still own new changes.
    pub fn is_open(self) -> bool {
        self.is_under_way() || matches!(self, Self::Settling(_))
    }

    /// A hook has reported its start, and nothing its end.
    pub fn is_under_way(self) -> bool {
        self.is_running() || self.is_waiting()
    }

    pub fn is_running(self) -> bool {
        matches!(self, Self::Running { .. })
    }

    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Waiting { .. })
    }

    /// It has answered, but may still be running.
    pub fn is_in_background(self) -> bool {
        matches!(self, Self::Running { has_answered: true } | Self::Waiting { has_answered: true })
    }

    /// Adds what the columns `open` and `output` say to a state that was read from a status.
    pub(super) fn with_columns(self, open: bool, has_answered: bool) -> Self {
        match self {
            Self::Running { .. } if open => Self::Running { has_answered },
            Self::Waiting { .. } if open => Self::Waiting { has_answered },
            Self::Running { .. } | Self::Waiting { .. } => Self::Unwatched,
            Self::Ended(end) if open => Self::Settling(end),
            Self::Ended(CallEnd::Interrupted) if !has_answered => Self::GivenUp,
            _ => self,
        }
    }
}

impl From<CallState> for CallStatus {
    fn from(state: CallState) -> Self {
        match state {
            CallState::Unwatched | CallState::Running { .. } => Self::Running,
            CallState::Waiting { .. } => Self::Waiting,
            CallState::GivenUp => Self::Interrupted,
            CallState::Settling(end) | CallState::Ended(end) => match end {
                CallEnd::Done => Self::Done,
                CallEnd::Failed => Self::Failed,
                CallEnd::Denied => Self::Denied,
                CallEnd::Interrupted => Self::Interrupted,
            },
        }
    }
}

impl From<CallStatus> for CallState {
    fn from(status: CallStatus) -> Self {
        match status {
            CallStatus::Running => Self::Running { has_answered: false },
            CallStatus::Waiting => Self::Waiting { has_answered: false },
            ended => Self::Ended(ended.into()),
        }
    }
}

/// A result that leaves its command running counts as done.
impl From<CallStatus> for CallEnd {
    fn from(status: CallStatus) -> Self {
        match status {
            CallStatus::Done | CallStatus::Running | CallStatus::Waiting => Self::Done,
            CallStatus::Failed => Self::Failed,
            CallStatus::Denied => Self::Denied,
            CallStatus::Interrupted => Self::Interrupted,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::CallEnd::*;
    use super::CallEvent::{
        Approved, Closed, EndedAfterAll, Ending, PermissionAsked, Started, WentOn,
    };
    use super::CallState::*;
    use super::*;

    const RUNNING: CallState = Running { has_answered: false };
    const WAITING: CallState = Waiting { has_answered: false };
    const IN_BACKGROUND: CallState = Running { has_answered: true };

    fn ended(end: CallEnd) -> CallEvent {
        CallEvent::Ended { end, may_be_formatted: false }
    }

    #[test]
    fn events_lead_from_state_to_state() {
        let edited = CallEvent::Ended { end: Done, may_be_formatted: true };
        let (owning, not_owning) = (Ending { owns_changes: true }, Ending { owns_changes: false });
        let table: &[(&[CallEvent], CallState)] = &[
            (&[Started], RUNNING),
            (&[Started, owning, ended(Failed)], Ended(Failed)),
            (&[Started, owning, edited], Settling(Done)),
            (&[Started, edited, Closed], Ended(Done)),
            // Permission.
            (&[Started, PermissionAsked], WAITING),
            (&[Started, PermissionAsked, Approved], RUNNING),
            (&[Started, PermissionAsked, owning], RUNNING),
            (&[Started, PermissionAsked, not_owning], Unwatched),
            (&[Started, PermissionAsked, not_owning, ended(Denied)], Ended(Denied)),
            (&[Started, PermissionAsked, Closed], GivenUp),
            // In the background.
            (&[Started, WentOn], IN_BACKGROUND),
            (&[Started, WentOn, owning], IN_BACKGROUND),
            (&[Started, WentOn, Closed], Ended(Done)),
            (&[Started, PermissionAsked, WentOn, Approved], IN_BACKGROUND),
            (&[Started, PermissionAsked, WentOn, Closed], Ended(Done)),
            // Events that are lost, late or repeated.
            (&[ended(Done)], Ended(Done)),
            (&[PermissionAsked, WentOn, Closed], Unwatched),
            (&[Started, Closed], GivenUp),
            (&[Started, Closed, Started], GivenUp),
            (&[Started, Closed, owning], RUNNING),
            (&[Started, Closed, ended(Done)], Ended(Done)),
            (&[Started, PermissionAsked, Started], WAITING),
            (&[Started, ended(Done), Started, owning, ended(Denied)], Ended(Done)),
            (&[Started, ended(Done), EndedAfterAll(Failed)], Ended(Failed)),
            (&[Started, ended(Done), PermissionAsked, EndedAfterAll(Denied)], Ended(Denied)),
            (&[Started, edited, EndedAfterAll(Failed)], Settling(Failed)),
            (&[Started, ended(Denied), EndedAfterAll(Failed)], Ended(Denied)),
        ];
        for (events, expected) in table {
            let state = events.iter().copied().fold(Unwatched, CallState::after);
            assert_eq!(state, *expected, "{events:?}");
        }
    }

    #[test]
    fn only_some_ends_show_that_a_call_ran() {
        // Whether a command has run, and whether a file tool has.
        for (state, end, expected) in [
            (WAITING, Done, [true, true]),
            (RUNNING, Failed, [true, true]),
            (WAITING, Failed, [true, false]),
            (RUNNING, Denied, [false, false]),
            (RUNNING, Interrupted, [true, true]),
            (WAITING, Interrupted, [false, false]),
            (GivenUp, Interrupted, [false, false]),
        ] {
            assert_eq!(
                [false, true].map(|it| state.has_run(end, it)),
                expected,
                "{state:?} {end:?}"
            );
        }
    }

    #[test]
    fn a_state_is_stored_as_a_status_and_two_columns() {
        for (state, status, open, has_output) in [
            (Unwatched, "running", false, false),
            (RUNNING, "running", true, false),
            (IN_BACKGROUND, "running", true, true),
            (WAITING, "waiting", true, false),
            (Settling(Done), "done", true, true),
            (Ended(Failed), "failed", false, true),
            (Ended(Denied), "denied", false, true),
            (Ended(Interrupted), "interrupted", false, true),
            (GivenUp, "interrupted", false, false),
        ] {
            assert_eq!((serde_json::json!(state), state.is_open()), (status.into(), open));
            let read: CallState = serde_json::from_value(status.into()).unwrap();
            assert_eq!(read.with_columns(open, has_output), state);
        }
    }
}
