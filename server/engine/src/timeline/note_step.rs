//! What a note says has happened to its subject.

use serde::{Deserialize, Serialize};

use crate::store::spelling::Plain;

/// Stored by name. Each kind of note uses a few of these.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NoteStep {
    // The phases of a worker run. Automations, checks, connections and refusals share some.
    Created,
    Planning,
    ApprovalRequested,
    Approved,
    Rejected,
    Execution,
    WorkerStarted,
    WorkerFinished,
    Validation,
    Completed,
    Failed,
    Cancelled,
    // A check.
    Passed,
    // An automation.
    Triggered,
    Started,
    // A pack, which a replay may be given.
    Generated,
    Refreshed,
    Invalidated,
    Given,
    // A conflict.
    Detected,
    Resolved,
    Dismissed,
    // A pull request.
    Opened,
    Mentioned,
    Updated,
    Reviewed,
    Checks,
    Merged,
    Closed,
    // A connection: to a host, or to a program on this computer.
    Reached,
    Local,
    // A permission.
    Allowed,
    Asked,
    Refused,
    // A session.
    Ended,
    // A clean-up.
    Expired,
    Removed,
    Forgot,
    /// Such as an event from outside that names no step.
    #[default]
    #[serde(rename = "", other)]
    Unnamed,
}

impl Plain for NoteStep {}
