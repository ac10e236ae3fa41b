use std::time::{Duration, Instant};

use turnback_engine::agent;
use turnback_engine::conversation::{self, Continued};
use turnback_engine::error::{ErrorCode, Result};
use turnback_protocol::{Continuation, ContinueParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

/// How long an agent may take to write a step that it has reported.
const TRANSCRIPT_DELAY: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);

impl Handler for methods::Continue {
    fn handle(request: &Request, params: ContinueParams) -> Result<Continuation> {
        let place = request.engine().recorded_place(&params.folder)?;
        if let Some(agent) = params.agent.as_deref().map(agent::named).transpose()?
            && let Some(link) = agent.prompt_link
        {
            return conversation::hand_over_by_link(&place, agent, link, &params);
        }
        let deadline = Instant::now() + TRANSCRIPT_DELAY;
        let Continued { session, native, lane, launch, compact_first, notes } = loop {
            let continued = conversation::continue_from(&place, &request.environment(), &params);
            let is_early = continued.as_ref().is_err_and(|it| it.code == ErrorCode::NotYetWritten);
            if !is_early || Instant::now() >= deadline {
                break continued?;
            }
            std::thread::sleep(POLL);
        };
        request.add_to_agents_list(&place, &session.name);
        let draw = |lane| place.project.read_stored(|store| views::lane(store, &lane, &place.root));
        let (session, native_id, lane) = (session.name, native.name, lane.map(draw).transpose()?);
        Ok(Continuation { session, native_id, launch, lane, compact_first, notes })
    }
}
