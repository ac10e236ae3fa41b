use turnback_engine::conversation;
use turnback_engine::error::Result;
use turnback_protocol::{Compacted, EndCompactionParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::EndCompaction {
    fn handle(request: &Request, params: EndCompactionParams) -> Result<Compacted> {
        let place = request.engine().recorded_place(&params.folder)?;
        let (checkpoint, launch) = place.project.run_recorded(|worker| {
            conversation::end_compaction(worker, &request.environment(), &params)
        })?;
        let checkpoint =
            place.project.read_stored(|store| views::checkpoint(store, &checkpoint))?;
        Ok(Compacted { checkpoint, launch })
    }
}
