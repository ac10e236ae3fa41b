use turnback_engine::error::Result;
use turnback_engine::timeline::Checkpoint;
use turnback_engine::workspace::LaneRow;
use turnback_protocol::{FolderParams, Steps, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Steps {
    fn handle(request: &Request, params: FolderParams) -> Result<Steps> {
        let place = request.engine().recorded_place(&params.folder)?;
        place.project.read(|store| {
            let Some(lane) = place.lane(store)? else {
                return Ok(Steps { since: None, steps: Vec::new() });
            };
            let lane = LaneRow::get(store, lane)?;
            let since = Checkpoint::commit_at_head(store, &lane)?;
            Ok(Steps {
                since: since.map(|commit| views::checkpoint(store, &commit)).transpose()?,
                steps: views::checkpoints(store, &Checkpoint::uncommitted_steps(store, &lane)?)?,
            })
        })
    }
}
