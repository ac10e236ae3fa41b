use turnback_engine::error::Result;
use turnback_engine::workspace::{Depth, LaneRow};
use turnback_protocol::{Changed, Empty, FolderParams, methods};

use super::{Handler, Request};

impl Handler for methods::Open {
    fn handle(request: &Request, FolderParams { folder }: FolderParams) -> Result<Empty> {
        let place = request.engine().place(&folder)?;
        let (outbox, changed) = (request.caller.outbox.clone(), Changed { folder: folder.clone() });
        let notify = Box::new(move || outbox.notify(methods::CHANGED, &changed));
        request.engine().editors.subscribe(request.caller.id, folder, &place.project.store, notify);
        place.project.submit(move |worker| {
            worker.may_read_behind = true;
            worker.catch_up()?;
            let lane = LaneRow::find_or_add(worker.store(), &place.root)?;
            worker.snapshot(lane, Depth::Watched).map(drop)
        });
        Ok(Empty {})
    }
}
