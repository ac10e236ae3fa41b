use turnback_engine::error::Result;
use turnback_engine::ledger::Event;
use turnback_feed::local_now;
use turnback_protocol::{EventDetail, EventParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Event {
    fn handle(request: &Request, params: EventParams) -> Result<EventDetail> {
        let now = local_now(params.time_zone.as_deref())?;
        let project = request.engine().recorded_place(&params.folder)?.project;
        project
            .read_history(|store| views::detail(store, &Event::find(store, &params.event)?, &now))
    }
}
