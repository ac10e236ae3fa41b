use turnback_engine::conversation;
use turnback_engine::error::Result;
use turnback_protocol::{CompactParams, CompactionStart, methods};

use super::{Handler, Request};

impl Handler for methods::Compact {
    fn handle(request: &Request, params: CompactParams) -> Result<CompactionStart> {
        let place = request.engine().recorded_place(&params.folder)?;
        let session = place.session(params.session.as_deref())?;
        let environment = request.environment();
        let (checkpoint, command) = place.project.run(|worker| {
            conversation::begin_compaction(worker, &environment, session.id, params.process)
        })?;
        Ok(CompactionStart { checkpoint: checkpoint.name, command })
    }
}
