use turnback_engine::error::Result;
use turnback_feed::{Filter, local_now};
use turnback_protocol::{Export, ExportParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Export {
    fn handle(request: &Request, params: ExportParams) -> Result<Export> {
        let place = request.engine().recorded_place(&params.folder)?;
        let now = local_now(params.time_zone.as_deref())?;
        let go_on = || !request.is_cancelled();
        place.project.update_history(go_on)?;
        // Masking goes by the content of private files.
        turnback_engine::protect::read_the_rest(&place.project)?;
        place.project.read_stored(|store| {
            let filter =
                Filter::new(&place.project, store, &place.root, &params.filter, &now, go_on)?;
            views::export(store, &place.project.root, &filter, &params, &now)
        })
    }
}
