//! Whose a change is. Only [`decide`] gives a change an owner.

mod decide;

use serde::{Deserialize, Serialize};

pub use self::decide::{EditorWrite, Evidence, GitShare, Reason, Save, Suspect, decide};
use super::{CheckpointId, SessionId};
use crate::store::spelling::Plain;

/// A list of sessions holds those that may have had a hand in the change.
#[derive(Debug, Clone, PartialEq)]
pub enum Owner {
    Person,
    Call(CheckpointId, SessionId),
    /// A call that is known from a transcript only. No snapshot saw this change.
    Rebuilt(CheckpointId, SessionId),
    /// A rollback, revert or redo.
    Operation(CheckpointId),
    Git(Vec<SessionId>),
    /// Git, while switching branches.
    Switch(Vec<SessionId>),
    /// Several may have made it.
    Uncertain(Vec<SessionId>),
    /// Uncertain for now: no call was known to be running, but one may turn out to have been.
    Unclaimed(Vec<SessionId>),
    /// The path only began or ceased to be captured.
    Nobody,
}

/// The `owner` column. The variant's data is in the columns `checkpoint` and `sessions`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Kind {
    Person,
    Call,
    Rebuilt,
    Operation,
    Git,
    Switch,
    Uncertain,
    Unclaimed,
    Crossing,
}

impl Plain for Kind {}

impl Owner {
    /// The call or the operation that made the change.
    pub fn checkpoint(&self) -> Option<CheckpointId> {
        match self {
            Self::Call(id, _) | Self::Rebuilt(id, _) | Self::Operation(id) => Some(*id),
            _ => None,
        }
    }

    /// The call's session, or all those that may have had a hand in the change.
    pub fn sessions(&self) -> &[SessionId] {
        match self {
            Self::Call(_, session) | Self::Rebuilt(_, session) => std::slice::from_ref(session),
            Self::Git(all) | Self::Switch(all) | Self::Uncertain(all) | Self::Unclaimed(all) => all,
            Self::Person | Self::Operation(_) | Self::Nobody => &[],
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self, Self::Call(..))
    }

    pub fn is_rebuilt(&self) -> bool {
        matches!(self, Self::Rebuilt(..))
    }

    pub fn is_operation(&self) -> bool {
        matches!(self, Self::Operation(_))
    }

    /// Also while switching branches.
    pub fn is_git(&self) -> bool {
        matches!(self, Self::Git(_) | Self::Switch(_))
    }

    pub fn is_switch(&self) -> bool {
        matches!(self, Self::Switch(_))
    }

    pub fn is_uncertain(&self) -> bool {
        matches!(self, Self::Uncertain(_) | Self::Unclaimed(_))
    }

    /// A snapshot saw the change, and the person or a call made it.
    pub fn is_person_or_call(&self) -> bool {
        *self == Self::Person || self.is_call() || self.is_uncertain()
    }

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Person => Kind::Person,
            Self::Call(..) => Kind::Call,
            Self::Rebuilt(..) => Kind::Rebuilt,
            Self::Operation(_) => Kind::Operation,
            Self::Git(_) => Kind::Git,
            Self::Switch(_) => Kind::Switch,
            Self::Uncertain(_) => Kind::Uncertain,
            Self::Unclaimed(_) => Kind::Unclaimed,
            Self::Nobody => Kind::Crossing,
        }
    }

    /// A row that lacks its checkpoint or its session is uncertain, which a rollback leaves alone.
    pub(super) fn from_columns(
        kind: Kind,
        checkpoint: Option<CheckpointId>,
        sessions: Vec<SessionId>,
    ) -> Self {
        match (kind, checkpoint, sessions.first()) {
            (Kind::Person, ..) => Self::Person,
            (Kind::Call, Some(call), Some(&session)) => Self::Call(call, session),
            (Kind::Rebuilt, Some(call), Some(&session)) => Self::Rebuilt(call, session),
            (Kind::Operation, Some(operation), _) => Self::Operation(operation),
            (Kind::Git, ..) => Self::Git(sessions),
            (Kind::Switch, ..) => Self::Switch(sessions),
            (Kind::Unclaimed, ..) => Self::Unclaimed(sessions),
            (Kind::Crossing, ..) => Self::Nobody,
            _ => Self::Uncertain(sessions),
        }
    }
}
