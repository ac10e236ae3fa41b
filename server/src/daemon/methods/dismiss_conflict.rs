use turnback_engine::error::Result;
use turnback_protocol::methods::DismissConflict;
use turnback_protocol::{DismissParams, Empty};

use super::{Handler, Request};

impl Handler for DismissConflict {
    fn handle(request: &Request, DismissParams { folder, event }: DismissParams) -> Result<Empty> {
        let project = request.engine().recorded_place(&folder)?.project;
        project.run_recorded(move |worker| turnback_feed::dismiss_conflict(worker, &event))?;
        Ok(Empty {})
    }
}
