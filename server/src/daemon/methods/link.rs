use turnback_engine::error::Result;
use turnback_protocol::methods::Link;
use turnback_protocol::{LinkParams, Linked};

use super::{Handler, Request};

impl Handler for Link {
    fn handle(request: &Request, params: LinkParams) -> Result<Linked> {
        let place = request.engine().recorded_place(&params.folder)?;
        let root = place.root.clone();
        place.project.run(move |worker| turnback_feed::link(worker, &root, &params))
    }
}
