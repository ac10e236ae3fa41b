use turnback_engine::error::Result;
use turnback_engine::lanes::{self, Made};
use turnback_protocol::methods::NewLane;
use turnback_protocol::{MadeLane, NewLaneParams};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for NewLane {
    fn handle(request: &Request, params: NewLaneParams) -> Result<MadeLane> {
        let place = request.engine().recorded_place(&params.folder)?;
        let Made { lane, setup, notes } = lanes::new_lane(&place, &params)?;
        Ok(MadeLane {
            lane: place.project.read_stored(|store| views::lane(store, &lane, &place.root))?,
            setup,
            notes,
        })
    }
}
