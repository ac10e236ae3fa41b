use turnback_protocol::methods::DeleteLane;
use turnback_protocol::{DeleteLaneParams, Deletion};

use super::{Handler, Request};
use crate::actions::lanes;
use crate::daemon::views;
use crate::error::Result;

impl Handler for DeleteLane {
    fn handle(request: &Request, params: DeleteLaneParams) -> Result<Deletion> {
        let place = request.engine().recorded_place(&params.folder)?;
        let root = place.root.clone();
        let lanes::Removal { lane, losses, sessions, notes } =
            place.project.run(move |worker| lanes::delete_lane(worker, &root, &params))?;
        Ok(Deletion {
            lane: place.project.read_stored(|store| views::lane(store, &lane, &place.root))?,
            losses,
            sessions: sessions.into_iter().map(|session| session.name).collect(),
            notes,
        })
    }
}
