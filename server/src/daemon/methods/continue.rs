use turnback_protocol::methods::Continue;
use turnback_protocol::{Continuation, ContinueParams};

use super::{Handler, Request};
use crate::actions::{self, Continued};
use crate::daemon::views;
use crate::error::Result;

impl Handler for Continue {
    fn handle(request: &Request, params: ContinueParams) -> Result<Continuation> {
        let place = request.engine().recorded_place(&params.folder)?;
        let (root, environment) = (place.root.clone(), request.environment());
        let Continued { session, native, lane, launch, compact_first, notes } =
            place.project.run_recorded(move |worker| {
                actions::continue_from(worker, &root, &environment, &params)
            })?;
        let lane = lane
            .map(|lane| place.project.read_stored(|store| views::lane(store, &lane, &place.root)))
            .transpose()?;
        Ok(Continuation {
            lane,
            session: session.name,
            native_id: native.name,
            launch,
            compact_first,
            notes,
        })
    }
}
