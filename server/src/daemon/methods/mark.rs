use turnback_protocol::methods::Mark;
use turnback_protocol::{Checkpoint, MarkParams};

use super::{Handler, Request};
use crate::actions;
use crate::daemon::views::CheckpointView;
use crate::error::Result;
use crate::timeline::Target;

impl Handler for Mark {
    fn handle(request: &Request, params: MarkParams) -> Result<Checkpoint> {
        let place = request.engine().recorded_place(&params.folder)?;
        let text = params
            .message
            .filter(|text| !text.trim().is_empty())
            .unwrap_or_else(|| "Checkpoint".into());
        let root = place.root.clone();
        let mark = place
            .project
            .run(move |worker| actions::mark(worker, &root, params.session.as_deref(), &text))?;
        place.project.read_stored(|store| {
            let target = Target::find(store, None, None, &mark.name)?;
            CheckpointView::new(store, &target.history, &target.contents).draw(&mark)
        })
    }
}
