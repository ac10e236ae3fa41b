use std::time::{Duration, Instant};

use turnback_engine::conversation::{self, Continued};
use turnback_engine::error::{ErrorCode, Result};
use turnback_protocol::methods::Continue;
use turnback_protocol::{Continuation, ContinueParams};

use super::{Handler, Request};
use crate::daemon::views;

/// How long an agent may take to write a step that it has reported.
const TRANSCRIPT_DELAY: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);

impl Handler for Continue {
    fn handle(request: &Request, params: ContinueParams) -> Result<Continuation> {
        let place = request.engine().recorded_place(&params.folder)?;
        let deadline = Instant::now() + TRANSCRIPT_DELAY;
        let Continued { session, native, lane, launch, compact_first, notes } = loop {
            match conversation::continue_from(&place, &request.environment(), &params) {
                Err(error)
                    if error.code == ErrorCode::NotYetWritten && Instant::now() < deadline =>
                {
                    std::thread::sleep(POLL)
                }
                continued => break continued?,
            }
        };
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
