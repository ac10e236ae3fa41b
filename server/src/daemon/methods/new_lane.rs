use turnback_engine::error::Result;
use turnback_engine::lanes::{self, Made};
use turnback_protocol::{MadeLane, NewLaneParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::NewLane {
    fn handle(request: &Request, params: NewLaneParams) -> Result<MadeLane> {
        let place = request.engine().recorded_place(&params.folder)?;
        let Made { lane, setup, notes } = lanes::new_lane(&place, &params)?;
        let lane = place.project.read_stored(|store| views::lane(store, &lane, &place.root))?;
        Ok(MadeLane { lane, setup, notes })
    }
}
