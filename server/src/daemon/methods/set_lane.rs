use turnback_protocol::methods::SetLane;
use turnback_protocol::{Lane, SetLaneParams};

use super::{Handler, Request};
use crate::actions::lanes;
use crate::daemon::views;
use crate::error::Result;

impl Handler for SetLane {
    fn handle(request: &Request, params: SetLaneParams) -> Result<Lane> {
        let place = request.engine().recorded_place(&params.folder)?;
        let root = place.root.clone();
        let lane = place.project.run(move |worker| lanes::set_lane(worker, &root, &params))?;
        place.project.read_stored(|store| views::lane(store, &lane, &place.root))
    }
}
