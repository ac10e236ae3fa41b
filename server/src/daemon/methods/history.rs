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
            let ((offset, limit), wanted) = (bounds(params.page), &params.filter);
            let mut filter = Filter::before_search(store, &place.root, wanted, &now)?;
            if params.skip_count == Some(true) && grouping == Grouping::None {
                filter.search_newest(&place.project, store, offset + limit, go_on)?;
            } else {
                filter.search(&place.project, store, go_on)?;
            }
            views::history(store, &filter, grouping, (offset, limit), &now)
        })
    }
}
