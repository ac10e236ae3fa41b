//! Archives a lane, or changes its colour or its issue.

use turnback_protocol::{LaneEventKind, LaneState, SetLaneParams};

use super::checks::require_folder;
use super::files::present;
use super::survey::find_lane;
use crate::error::Result;
use crate::project::Place;
use crate::timeline::{LaneRecord, issue};

pub fn set_lane(place: &Place, params: &SetLaneParams) -> Result<LaneRecord> {
    let found = find_lane(place, Some(&params.lane))?;
    let wanted = params.archived.map(|archived| match archived {
        true => (LaneState::Archived, LaneEventKind::Archived),
        false => (LaneState::Active, LaneEventKind::Unarchived),
    });
    let wanted = wanted.filter(|(state, _)| *state != found.details.state);
    if wanted.is_some() {
        require_folder(&found)?;
        present(&place.project, &found)?;
    }
    place.project.run(|worker| {
        let (now, store) = (worker.tick(), worker.store());
        let mut lane = LaneRecord::get(store, found.row.id)?;
        if let Some((state, event)) = wanted {
            require_folder(&lane)?;
            lane.add_event(store, now, event, None)?;
            lane.details.state = state;
        }
        lane.details.colour = params.colour.unwrap_or(lane.details.colour);
        if let Some(issue) = &params.issue {
            lane.link(issue::typed(issue));
        }
        lane.save(store).map(|()| lane)
    })
}
