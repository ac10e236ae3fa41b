use turnback_protocol::methods::Continue;
use turnback_protocol::{Continuation, ContinueParams};

use super::{Handler, Request};
use crate::actions::{self, Continued};
use crate::error::Result;

impl Handler for Continue {
    fn handle(request: &Request, params: ContinueParams) -> Result<Continuation> {
        let place = request.engine().recorded_place(&params.folder)?;
        let (root, environment) = (place.root, request.environment());
        let Continued { session, native, launch, compact_first, notes } =
            place.project.run_recorded(move |worker| {
                actions::continue_from(worker, &root, &environment, &params)
            })?;
        Ok(Continuation {
            session: session.name,
            native_id: native.name,
            launch,
            compact_first,
            notes,
        })
    }
}
