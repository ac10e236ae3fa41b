use turnback_engine::error::Result;
use turnback_engine::lanes;
use turnback_engine::timeline::LaneRecord;
use turnback_protocol::{FolderParams, Lanes, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Lanes {
    fn handle(request: &Request, params: FolderParams) -> Result<Lanes> {
        let place = request.engine().recorded_place(&params.folder)?;
        lanes::survey(&place)?;
        place.project.read_stored(|store| {
            let mut all = LaneRecord::all(store)?;
            all.retain(LaneRecord::is_listed);
            all.sort_by_key(|lane| (lane.is_deleted(), lane.row.root != place.project.root));
            let drawn = all.iter().map(|lane| views::lane(store, lane, &place.root));
            Ok(Lanes { lanes: drawn.collect::<Result<_>>()? })
        })
    }
}
