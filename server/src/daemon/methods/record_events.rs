use turnback_engine::error::Result;
use turnback_engine::lanes::survey;
use turnback_engine::workspace::Depth;
use turnback_feed::notes::outside;
use turnback_protocol::{RecordParams, Recorded, methods};

use super::{Handler, Request};

impl Handler for methods::Record {
    fn handle(request: &Request, params: RecordParams) -> Result<Recorded> {
        let place = request.engine().recorded_place(&params.folder)?;
        let lane = survey(&place)?.row.id;
        place.project.run(|worker| {
            // Its snapshot tells which branch, and so which issue, the events belong to.
            let now = worker.snapshot(lane, Depth::Call)?;
            Ok(Recorded { events: outside::record(worker.store(), lane, &params.lines, now)? })
        })
    }
}
