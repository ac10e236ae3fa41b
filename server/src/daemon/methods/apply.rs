use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_engine::rollback::{self, Applied};
use turnback_protocol::{ApplyParams, Outcome, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Apply {
    fn handle(request: &Request, params: ApplyParams) -> Result<Outcome> {
        let place = request.engine().recorded_place(&params.request.folder)?;

        let applied =
            rollback::apply(&place, &request.environment(), &params.request, &params.preview)?;
        if let Applied::Done(plan, done) = &applied
            && plan.head.is_some()
        {
            if done.launch.is_some() {
                request.add_to_agents_list(&place, &plan.timeline.session.name);
            }
            request.restart_tab(&plan.timeline.session.name, done.launch.as_ref());
        }
        place.project.read_stored(|store| match applied {
            Applied::Done(plan, done) => views::outcome(store, &plan, &params.request, done),
            Applied::Stale(plan) => Err(Error {
                preview: Some(Box::new(views::preview(store, &plan, &params.request)?)),
                ..Error::new(
                    ErrorCode::StalePreview,
                    "Files have changed since the preview, so nothing was written",
                    "Look at the new preview and confirm that.",
                )
            }),
        })
    }
}
