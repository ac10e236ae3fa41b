use turnback_engine::error::Result;
use turnback_feed::{Filter, Grouping, local_now};
use turnback_protocol::{History, HistoryParams, methods};

use super::{Handler, Request};
use crate::daemon::views;
use crate::paging::bounds;

impl Handler for methods::History {
    fn handle(request: &Request, params: HistoryParams) -> Result<History> {
        let place = request.engine().recorded_place(&params.folder)?;
        let grouping = Grouping::named(params.group.as_deref())?;
        place.project.read_history(|store| {
            let now = local_now(params.time_zone.as_deref())?;
            let filter = Filter::new(store, &place.root, &params.filter, &now)?;
            views::history(store, &filter, grouping, bounds(params.page), &now)
        })
    }
}
