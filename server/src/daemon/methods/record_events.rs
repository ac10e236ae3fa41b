use turnback_protocol::methods::Record;
use turnback_protocol::{RecordParams, Recorded};

use super::{Handler, Request};
use crate::actions;
use crate::error::Result;

impl Handler for Record {
    fn handle(request: &Request, params: RecordParams) -> Result<Recorded> {
        let place = request.engine().recorded_place(&params.folder)?;
        let root = place.root.clone();
        let events =
            place.project.run(move |worker| actions::record_notes(worker, &root, &params.lines))?;
        Ok(Recorded { events })
    }
}
