use turnback_engine::error::Result;
use turnback_engine::record;
use turnback_protocol::{Checkpoint, MarkParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Mark {
    fn handle(request: &Request, params: MarkParams) -> Result<Checkpoint> {
        let place = request.engine().recorded_place(&params.folder)?;
        let text =
            params.message.filter(|text| !text.trim().is_empty()).unwrap_or("Checkpoint".into());
        let session = params.session.as_deref();
        let mark = place.project.run(|worker| record::mark(worker, &place.root, session, &text))?;
        place.project.read_stored(|store| views::checkpoint(store, &mark))
    }
}
