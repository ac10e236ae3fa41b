use turnback_engine::error::Result;
use turnback_engine::timeline::{Session, Timeline};
use turnback_protocol::{Runs, RunsParams, methods};

use super::{Handler, Request};
use crate::daemon::views;
use crate::paging::bounds;

impl Handler for methods::Runs {
    fn handle(request: &Request, params: RunsParams) -> Result<Runs> {
        let place = request.engine().recorded_place(&params.folder)?;
        place.project.read(|store| {
            let lane = place.lane(store)?;
            let session = match params.session.as_deref() {
                None => Session::latest(store, lane)?,
                name => Some(Session::find(store, name, lane)?),
            };
            let Some(session) = session else {
                return Ok(Runs { session: None, runs: Vec::new(), total: 0 });
            };
            let timeline = Timeline::load(store, session)?;
            let (offset, limit) = bounds(params.page);
            let page = timeline.runs.iter().skip(offset).take(limit);
            Ok(Runs {
                runs: page.map(|run| views::run(store, &timeline, run)).collect::<Result<_>>()?,
                total: timeline.runs.len() as u32,
                session: Some(views::session(store, &timeline)?),
            })
        })
    }
}
