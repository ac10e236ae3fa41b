use turnback_engine::error::Result;
use turnback_engine::lanes;
use turnback_protocol::{Lane, SetLaneParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::SetLane {
    fn handle(request: &Request, params: SetLaneParams) -> Result<Lane> {
        let place = request.engine().recorded_place(&params.folder)?;
        let lane = lanes::set_lane(&place, &params)?;
        place.project.read_stored(|store| views::lane(store, &lane, &place.root))
    }
}
