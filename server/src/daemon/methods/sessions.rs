use turnback_engine::error::Result;
use turnback_engine::timeline::{Session, Timeline};
use turnback_protocol::{Sessions, SessionsParams, methods};

use super::{Handler, Request};
use crate::daemon::views;
use crate::paging::bounds;

impl Handler for methods::Sessions {
    fn handle(request: &Request, params: SessionsParams) -> Result<Sessions> {
        request.engine().recorded_place(&params.folder)?.project.read(|store| {
            let (offset, limit) = bounds(params.page);
            let (sessions, total) = Session::page(store, offset, limit)?;
            let sessions = sessions
                .into_iter()
                .map(|session| views::session(store, &Timeline::load(store, session)?));
            Ok(Sessions { sessions: sessions.collect::<Result<_>>()?, total })
        })
    }
}
