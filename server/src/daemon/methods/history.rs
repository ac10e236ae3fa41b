use std::time::{Duration, Instant};

use turnback_engine::error::Result;
use turnback_feed::{Filter, Grouping, local_now};
use turnback_protocol::{History, HistoryParams, methods};

use super::{Handler, Request};
use crate::daemon::views;
use crate::paging::bounds;

/// After this a search makes do with what is indexed, and says how much is not.
const INDEXING_PATIENCE: Duration = Duration::from_secs(1);

impl Handler for methods::History {
    fn handle(request: &Request, params: HistoryParams) -> Result<History> {
        let place = request.engine().recorded_place(&params.folder)?;
        let grouping = Grouping::named(params.group.as_deref())?;
        place.project.read_history(|store| {
            let until = Instant::now() + INDEXING_PATIENCE;
            let go_on = || Instant::now() < until;
            let now = local_now(params.time_zone.as_deref())?;
            let filter =
                Filter::new(&place.project, store, &place.root, &params.filter, &now, go_on)?;
            views::history(store, &filter, grouping, bounds(params.page), &now)
        })
    }
}
