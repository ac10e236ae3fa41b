use turnback_engine::error::Result;
use turnback_engine::timeline::{Checkpoint, CheckpointKind, Target};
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
            let is_listed = |child: &&Checkpoint| {
                child.container == container
                    && !(params.skip_session_ends && child.kind == CheckpointKind::SessionEnd)
            };
            let children = || parent.contents.checkpoints.iter().filter(is_listed);
            let view = CheckpointView::new(store, &parent);
            let (offset, limit) = bounds(params.page);
            let page = children().skip(offset).take(limit).map(|child| view.draw(child));
            let mut checkpoints: Vec<_> = page.collect::<Result<_>>()?;
            for checkpoint in checkpoints.iter_mut().filter(|it| !it.gaps.is_empty()) {
                request.caller.adapt(&mut checkpoint.row.tooltip);
                checkpoint.gaps.iter_mut().for_each(|gap| request.caller.adapt(&mut gap.reason));
            }
            Ok(Checkpoints { checkpoints, total: children().count() as u32 })
        })
    }
}
