use turnback_protocol::methods::EndRun;
use turnback_protocol::{Empty, SessionParams};

use super::{Handler, Request};
use crate::actions;
use crate::error::Result;

impl Handler for EndRun {
    fn handle(request: &Request, params: SessionParams) -> Result<Empty> {
        let place = request.engine().recorded_place(&params.folder)?;
        let session = place.session(params.session.as_deref())?;
        place.project.run(move |worker| actions::end_runs(worker, session.id))?;
        Ok(Empty {})
    }
}
