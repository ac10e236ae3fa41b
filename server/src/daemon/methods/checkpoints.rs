use turnback_engine::error::Result;
use turnback_engine::timeline::Target;
use turnback_protocol::{Checkpoints, CheckpointsParams, methods};

use super::{Handler, Request};
use crate::daemon::views::CheckpointView;
use crate::paging::bounds;

impl Handler for methods::Checkpoints {
    fn handle(request: &Request, params: CheckpointsParams) -> Result<Checkpoints> {
        let place = request.engine().recorded_place(&params.folder)?;
        place.project.read(|store| {
            let parent =
                Target::find(store, place.lane(store)?, Some(&params.session), &params.parent)?;
            let container = parent.checkpoint.as_ref().map(|container| container.id);
            let children =
                || parent.contents.checkpoints.iter().filter(|child| child.container == container);
            let view = CheckpointView::new(store, &parent);
            let (offset, limit) = bounds(params.page);
            let page = children().skip(offset).take(limit).map(|child| view.draw(child));
            Ok(Checkpoints {
                checkpoints: page.collect::<Result<_>>()?,
                total: children().count() as u32,
            })
        })
    }
}
