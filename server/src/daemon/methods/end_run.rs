use turnback_engine::error::Result;
use turnback_engine::timeline::{Native, Thread};
use turnback_engine::{agent, record};
use turnback_protocol::{Empty, SessionParams, methods};

use super::{Handler, Request};

impl Handler for methods::EndRun {
    fn handle(request: &Request, params: SessionParams) -> Result<Empty> {
        let place = request.engine().recorded_place(&params.folder)?;
        let session = place.session(params.session.as_deref())?.id;
        let open = place.project.run(|worker| {
            worker.catch_up()?;
            let natives = Native::of_session(worker.store(), session)?.into_iter();
            let with_transcript = |native: Native| {
                Ok((Thread::find_or_add(worker.store(), native.id, None)?.transcript, native))
            };
            natives.filter(|it| it.open).map(with_transcript).collect::<Result<Vec<_>>>()
        })?;
        // An agent may work on out of the person's sight, after they have closed its window.
        // It is stopped beside the worker, which has to answer the hooks that it fires then.
        for (transcript, native) in open {
            if let (Ok(agent), Some(transcript)) = (agent::named(&native.agent), transcript) {
                agent.hooks.stop_unseen_work(&request.environment(), &native.name, &transcript)?;
            }
        }
        place.project.run(|worker| record::end_runs(worker, session))?;
        Ok(Empty {})
    }
}
