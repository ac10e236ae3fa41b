use turnback_protocol::{CallerParams, CallingSession, methods};

use super::{Handler, Request};
use crate::actions;
use crate::error::Result;

impl Handler for methods::Caller {
    fn handle(request: &Request, params: CallerParams) -> Result<CallingSession> {
        let place = request.engine().recorded_place(&params.folder)?;
        if !place.project.store.exists() {
            return Ok(CallingSession { session: None });
        }
        let session = place.project.read_stored(|store| match place.lane(store)? {
            Some(lane) => actions::calling_session(store, lane, &params),
            None => Ok(None),
        })?;
        Ok(CallingSession { session: session.map(|session| session.name) })
    }
}
