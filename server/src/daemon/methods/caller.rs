use turnback_engine::error::Result;
use turnback_engine::record;
use turnback_protocol::{CallerParams, CallingSession, methods};

use super::{Handler, Request};

impl Handler for methods::Caller {
    fn handle(request: &Request, params: CallerParams) -> Result<CallingSession> {
        let place = request.engine().recorded_place(&params.folder)?;
        if !place.project.store.exists() {
            return Ok(CallingSession { session: None });
        }
        let session = place.project.read_stored(|store| match place.lane(store)? {
            Some(lane) => record::calling_session(store, lane, &params),
            None => Ok(None),
        })?;
        Ok(CallingSession { session: session.map(|session| session.name) })
    }
}
