use turnback_engine::agent::{self, Environment};
use turnback_engine::error::Result;
use turnback_engine::project::Place;
use turnback_engine::record;
use turnback_engine::timeline::{Native, SessionId, Thread};
use turnback_protocol::{Empty, SessionParams, methods};

use super::{Handler, Request};

impl Handler for methods::EndRun {
    fn handle(request: &Request, params: SessionParams) -> Result<Empty> {
        let place = request.engine().recorded_place(&params.folder)?;
        let session = place.session(params.session.as_deref())?;
        stop_unseen_work(&place, &request.environment(), session.id)?;
        place.project.run(|worker| record::end_runs(worker, session.id))?;
        Ok(Empty {})
    }
}

/// An agent may work on out of the person's sight, after they have closed its window.
fn stop_unseen_work(place: &Place, environment: &Environment, session: SessionId) -> Result<()> {
    let open = place.project.run(|worker| {
        worker.catch_up()?;
        let natives = Native::of_session(worker.store(), session)?;
        let with_transcript = |native: Native| {
            Ok((Thread::find_or_add(worker.store(), native.id, None)?.transcript, native))
        };
        natives.into_iter().filter(|it| it.open).map(with_transcript).collect::<Result<Vec<_>>>()
    })?;
    // Not on the worker, which has to answer the hooks that the agent fires as it stops.
    for (transcript, native) in open {
        if let (Ok(agent), Some(transcript)) = (agent::named(&native.agent), transcript) {
            agent.hooks.stop_unseen_work(environment, &native.name, &transcript)?;
        }
    }
    Ok(())
}
