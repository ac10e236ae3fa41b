//! How much of each change is in effect when.

use std::collections::HashMap;

use rusqlite::params;

use super::{Change, ChangeId, LaneRecord, Portion};
use crate::error::Result;
use crate::store::{Json, Moment, Store};
use crate::workspace::LaneId;

/// When some changes were taken out of effect and put back, in one lane.
#[derive(Default)]
pub struct Flips(HashMap<ChangeId, Vec<(Moment, Portion)>>);

impl Flips {
    pub fn of<'a>(
        store: &Store,
        lane: LaneId,
        changes: impl IntoIterator<Item = &'a Change>,
    ) -> Result<Self> {
        let ids: Vec<_> = changes.into_iter().map(|change| change.id).collect();
        let (ancestry, mut flips) = (LaneRecord::ancestry(store, lane)?, Self::default());
        let sql = "SELECT change, at, lane, in_effect, but_for FROM flips
                   WHERE change IN (SELECT value FROM json_each(?)) ORDER BY at";
        for (change, at, lane, has_rest, Json(but_for)) in
            store.rows(sql, [Json(ids)], |row| row.try_into())?
        {
            if ancestry.iter().any(|&(ancestor, until)| ancestor == lane && until >= at) {
                flips.add(change, at, Portion { has_rest, but_for });
            }
        }
        Ok(flips)
    }

    /// In memory only. It must be the change's newest.
    pub fn add(&mut self, change: ChangeId, at: Moment, in_effect: Portion) {
        self.0.entry(change).or_default().push((at, in_effect));
    }

    pub fn moments(&self, change: &Change) -> impl Iterator<Item = Moment> {
        self.0.get(&change.id).into_iter().flatten().map(|(at, _)| *at)
    }

    /// Whether any of it is.
    pub fn in_effect(&self, change: &Change, moment: Moment) -> bool {
        self.portion(change, moment).has_any()
    }

    /// How much of it is in effect.
    pub fn portion(&self, change: &Change, moment: Moment) -> &Portion {
        static WHOLE: [Portion; 2] = [Portion::NONE, Portion::ALL];
        let mut flips = self.0.get(&change.id).into_iter().flatten();
        let newest = flips.rfind(|(at, _)| *at <= moment);
        newest.map_or(&WHOLE[usize::from(change.at <= moment)], |(_, portion)| portion)
    }

    pub fn record(
        store: &Store,
        lane: LaneId,
        change: ChangeId,
        at: Moment,
        in_effect: &Portion,
    ) -> Result<()> {
        store.execute(
            "INSERT OR REPLACE INTO flips (lane, change, at, in_effect, but_for) VALUES (?, ?, ?, ?, ?)",
            params![lane, change, at, in_effect.has_rest, Json(&in_effect.but_for)],
        )
    }
}
