use turnback_protocol::methods::Link;
use turnback_protocol::{LinkParams, Linked};

use super::{Handler, Request};
use crate::actions;
use crate::error::Result;

impl Handler for Link {
    fn handle(request: &Request, params: LinkParams) -> Result<Linked> {
        let place = request.engine().recorded_place(&params.folder)?;
        let root = place.root.clone();
        place.project.run(move |worker| actions::link(worker, &root, &params))
    }
}
