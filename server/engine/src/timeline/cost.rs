//! What runs have cost, in US dollars, as the agents report it. Nothing here knows a price.

use rusqlite::params;

use super::{Native, Run, RunId};
use crate::error::Result;
use crate::store::Store;

#[derive(Debug, Clone, PartialEq)]
pub enum Cost {
    /// A later figure for the same `message` replaces an earlier one.
    Request { message: String, dollars: f64 },
    /// The reading of a meter that goes on through resumes, and into the agent's own forks.
    Total { meter: String, dollars: f64 },
}

impl Cost {
    pub fn count(&self, store: &Store, native: &Native, run: RunId) -> Result<()> {
        match self {
            Self::Request { message, dollars } => {
                let sql = "INSERT OR REPLACE INTO costs (run, message, dollars) VALUES (?, ?, ?)";
                store.execute(sql, params![run, message, dollars])
            }
            Self::Total { meter, dollars: total } => {
                let added = total - last_reading(store, native, meter, *total)?;
                let sql = "INSERT INTO costs (run, message, dollars, total) SELECT ?1, ?2, ?3, ?4 WHERE ?3 > 0
                           ON CONFLICT DO UPDATE SET dollars = dollars + ?3, total = ?4";
                store.execute(sql, params![run, meter, added, total])
            }
        }
    }
}

/// The session's own, or else that of the one that it was forked from.
fn last_reading(store: &Store, native: &Native, meter: &str, total: f64) -> Result<f64> {
    let source = native.start.map(|start| Run::get(store, start.run)).transpose()?;
    let sql = "SELECT total FROM costs WHERE message = ? AND total <= ?
               AND (SELECT native FROM runs WHERE id = run) = ? ORDER BY total DESC LIMIT 1";
    for native in [Some(native.id), source.and_then(|run| run.native)].into_iter().flatten() {
        if let Some(reading) = store.row(sql, params![meter, total, native], |row| row.get(0))? {
            return Ok(reading);
        }
    }
    Ok(0.0)
}
