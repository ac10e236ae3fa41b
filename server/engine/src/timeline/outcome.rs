//! How a run ended. Events and transcripts both tell, in either order, and the transcript knows more.

use rusqlite::params;
use turnback_protocol::RunOutcome;

use super::{NativeId, RunId};
use crate::error::Result;
use crate::store::{ByName, Store};

/// A gateway may answer with a whole web page.
const MAX_FAILURE_CHARACTERS: usize = 2000;

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub kind: RunOutcome,
    pub failure: Option<String>,
}

impl Outcome {
    pub const COMPLETED: Self = Self { kind: RunOutcome::Completed, failure: None };
    pub const CANCELLED: Self = Self { kind: RunOutcome::Cancelled, failure: None };

    pub fn new(kind: RunOutcome, failure: Option<&str>) -> Self {
        let failure = failure.map(str::trim).filter(|words| !words.is_empty());
        Self { kind, failure: failure.map(|it| it.chars().take(MAX_FAILURE_CHARACTERS).collect()) }
    }

    /// For the run that the agent is working on, whatever its transcript says.
    pub fn report(&self, store: &Store, native: NativeId) -> Result<()> {
        let sql =
            "UPDATE runs SET outcome = ?, failure = ? WHERE active AND replying AND native = ?";
        store.execute(sql, params![ByName(self.kind), self.failure, native])
    }

    /// The same unless the transcript has told, since some agents stop in one way after any end.
    pub fn assume(&self, store: &Store, native: NativeId) -> Result<()> {
        let sql = "UPDATE runs SET outcome = ?, failure = ?
                   WHERE active AND replying AND native = ? AND outcome IS NULL";
        store.execute(sql, params![ByName(self.kind), self.failure, native])
    }

    /// For a failure that is reported after its run's end, which then looked like an interrupt.
    pub fn correct(&self, store: &Store, run: RunId) -> Result<()> {
        let sql = "UPDATE runs SET outcome = ?1, failure = ?2
                   WHERE id = ?3 AND outcome = 'cancelled' AND ?2 IS NOT NULL";
        store.execute(sql, params![ByName(self.kind), self.failure, run])
    }

    /// The transcript's word. Its last one counts, since an agent may try again after an error.
    /// What the model had said before an interrupt may be read after the interrupt's event.
    pub fn settle(&self, store: &Store, run: RunId) -> Result<()> {
        let sql = "UPDATE runs SET outcome = ?1, failure = ?2
                   WHERE id = ?3 AND (outcome, failure) IS NOT (?1, ?2)
                   AND (outcome IS NOT 'cancelled' OR replying OR ended IS NULL)";
        store.execute(sql, params![ByName(self.kind), self.failure, run])
    }

    /// The transcript shows that the run went on. An end that was seen live came after that.
    pub fn withdraw(store: &Store, run: RunId) -> Result<()> {
        let sql = "UPDATE runs SET outcome = NULL, failure = NULL
                   WHERE id = ? AND outcome IS NOT NULL AND (replying OR (ended IS NULL AND NOT active))";
        store.execute(sql, [run])
    }
}
