use turnback_engine::error::Result;
use turnback_feed::notes;
use turnback_protocol::methods::Record;
use turnback_protocol::{RecordParams, Recorded};

use super::{Handler, Request};

impl Handler for Record {
    fn handle(request: &Request, params: RecordParams) -> Result<Recorded> {
        let place = request.engine().recorded_place(&params.folder)?;
        let events = notes::record_notes(&place, &params.lines)?;
        Ok(Recorded { events })
    }
}
