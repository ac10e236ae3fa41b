//! Recording an agent that Turnback has no adapter for. `session` is any name that the client keeps to.

use serde_json::Value;

use crate::{Process, RunOutcome};

wire! {
    /// A prompt starts a run, and a reply adds to it.
    pub struct RecordText {
        pub folder: String,
        pub session: String,
        pub text: String,
        /// The agent's process. If it dies, its run ends.
        #[cfg_attr(test, ts(optional))]
        pub process: Option<Process>,
    }

    /// Wait for the answer before running the call: it comes once the snapshot is taken.
    pub struct RecordCall {
        pub folder: String,
        pub session: String,
        /// Unique in the session.
        pub id: String,
        pub tool: String,
        /// What it acts on, for its row.
        #[serde(default)]
        pub subject: String,
        #[serde(default)]
        pub input: Value,
        /// The only paths that it writes, which may be none. Left out, it may write any.
        #[cfg_attr(test, ts(optional))]
        pub writes: Option<Vec<String>>,
    }

    pub struct RecordResult {
        pub folder: String,
        pub session: String,
        pub id: String,
        #[serde(default)]
        pub output: String,
        #[serde(default)]
        pub failed: bool,
    }

    /// Ends the run.
    #[cfg_attr(test, ts(optional_fields))]
    pub struct RecordStop {
        pub folder: String,
        pub session: String,
        /// By default `completed`, or `error` if there is a `failure`.
        pub outcome: Option<RunOutcome>,
        /// What went wrong.
        pub failure: Option<String>,
        /// Of the whole run, in US dollars.
        pub cost: Option<f64>,
    }
}
