use turnback_engine::error::Result;
use turnback_engine::lanes;
use turnback_protocol::{LinkParams, Linked, methods};

use super::{Handler, Request};

impl Handler for methods::Link {
    fn handle(request: &Request, params: LinkParams) -> Result<Linked> {
        let place = request.engine().recorded_place(&params.folder)?;
        if params.lane.is_some() {
            lanes::survey(&place)?;
        }
        place.project.run(|worker| turnback_feed::link(worker, &place.root, &params))
    }
}
