//! Failures that a client can tell apart without reading the message.

use crate::Preview;

/// The JSON-RPC code of every Turnback error (LSP's `RequestFailed`). `data` is an [`ErrorData`].
pub const REQUEST_FAILED: i64 = -32803;

wire! {
    #[derive(Copy, Eq)]
    pub enum ErrorCode {
        /// Client and server speak different protocol versions.
        VersionMismatch,
        /// The request, or a file that it names, makes no sense.
        BadInput,
        /// The input is past a stated limit.
        OverLimit,
        /// There is no such session, run, checkpoint or content.
        NotFound,
        /// The session's agent is still working. `turnback/endRun` says that it has stopped.
        RunActive,
        /// A planned file has unsaved edits in an editor.
        UnsavedBuffers,
        /// A planned path changed after the preview. The error carries a new one.
        StalePreview,
        /// The checkpoint has no snapshot, or the session has no transcript.
        NotRecorded,
        /// The agent is at work, and its transcript does not have that step yet.
        NotYetWritten,
        /// A write failed, and what had been written was put back.
        WriteFailed,
        /// The agent did not compact the conversation, which is as it was.
        CompactionFailed,
        /// The person stopped it, and it has left nothing half done.
        Cancelled,
        /// The store was written by a newer Turnback.
        StoreTooNew,
        /// The store was damaged and has been set aside.
        StoreDamaged,
        /// The daemon could not be reached.
        Unreachable,
        /// Anything else.
        Failed,
    }

    pub struct ErrorData {
        pub code: ErrorCode,
        /// What the person can do next.
        pub hint: String,
        /// With `stalePreview`: the plan as it is now.
        pub preview: Option<Box<Preview>>,
        /// With `runActive`: the session for `turnback/endRun`, which need not be the request's own.
        pub session: Option<String>,
    }
}
