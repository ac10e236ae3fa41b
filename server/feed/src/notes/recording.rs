//! Adds the events that an orchestrator or a CI job sends.

use turnback_engine::error::Result;
use turnback_engine::lanes::survey;
use turnback_engine::project::Place;
use turnback_engine::workspace::Depth;

use crate::notes::outside;

/// Returns how many there were.
pub fn record_notes(place: &Place, lines: &str) -> Result<u32> {
    let lane = survey(place)?.row.id;
    place.project.run(|worker| {
        // Its snapshot tells which branch, and so which issue, the events belong to.
        let now = worker.snapshot(lane, Depth::Call)?;
        outside::record(worker.store(), lane, lines, now)
    })
}
