use turnback_engine::error::Result;
use turnback_protocol::{DismissParams, Empty, methods};

use super::{Handler, Request};

impl Handler for methods::DismissConflict {
    fn handle(request: &Request, DismissParams { folder, event }: DismissParams) -> Result<Empty> {
        let project = request.engine().recorded_place(&folder)?.project;
        project.run_recorded(|worker| turnback_feed::dismiss_conflict(worker, &event))?;
        Ok(Empty {})
    }
}
