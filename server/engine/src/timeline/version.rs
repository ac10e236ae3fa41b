//! One file at one point.

use jiff::tz::TimeZone;

use super::{Change, ChangeId, LaneRecord};
use crate::error::{Error, Result};
use crate::store::{Moment, Store};
use crate::workspace::{LaneId, LanePath, LaneRow, State};

const PREFIX: &str = "v:";

/// Ends the id of the version that a change started from.
const BEFORE: &str = "~";

/// What a change left in a file, or found there.
pub struct Version {
    pub change: Change,
    pub is_before: bool,
}

impl Version {
    pub fn id(change: &Change, is_before: bool) -> String {
        format!("{PREFIX}{}{}", change.id.0, if is_before { BEFORE } else { "" })
    }

    pub fn is_id(name: &str) -> bool {
        name.starts_with(PREFIX)
    }

    pub fn find(store: &Store, id: &str) -> Result<Self> {
        let number = id.strip_prefix(PREFIX).map(|it| it.strip_suffix(BEFORE).unwrap_or(it));
        let number = number.and_then(|number| number.parse().ok());
        let change = number.map(|it| Change::find(store, ChangeId(it))).transpose()?.flatten();
        let change = change.ok_or_else(|| {
            let hint = "`turnback versions FILE` lists a file's versions.";
            Error::not_found(format!("There is no version {id:?} in this project"), hint)
        })?;
        Ok(Self { change, is_before: id.ends_with(BEFORE) })
    }

    pub fn state(&self) -> State {
        if self.is_before { self.change.before } else { self.change.after }
    }

    pub fn moment(&self) -> Moment {
        if self.is_before { self.change.at.previous() } else { self.change.at }
    }

    pub fn title(&self) -> String {
        let time = TimeZone::system().to_datetime(self.change.at.timestamp()).strftime("%F %T");
        let when = if self.is_before { "from before" } else { "of" };
        format!("version {} {when} {time}", Self::id(&self.change, self.is_before))
    }
}

/// What a path held in the snapshot at `moment`: in the lane, or before a fork in its source.
pub fn state_at(store: &Store, lane: LaneId, path: &LanePath, moment: Moment) -> Result<State> {
    for (lane, until) in LaneRecord::ancestry(store, lane)?.into_iter().rev() {
        let later = Change::of_path_since(store, lane, path, moment)?;
        if let Some(next) = later.first().filter(|next| next.at <= until) {
            // What only began to be captured is taken to have been as it was first seen.
            let began = next.owner == super::Owner::Nobody && next.before.skip().is_some();
            return Ok(if began { next.after } else { next.before });
        }
    }
    LaneRow::state(store, lane, path)
}
