use turnback_engine::conversation;
use turnback_engine::error::Result;
use turnback_engine::timeline::{Session, Timeline};
use turnback_protocol::{ContextAction, ContextParams, ContextSelection, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Context {
    fn handle(request: &Request, params: ContextParams) -> Result<ContextSelection> {
        let place = request.engine().recorded_place(&params.folder)?;
        let session = place.session(params.session.as_deref())?;
        if params.action == ContextAction::Preview {
            return place.project.read_stored(|store| {
                let timeline = Timeline::load(store, Session::get(store, session.id)?)?;
                views::selection(store, conversation::select(store, &timeline, &params)?, None)
            });
        }
        let (selection, launch) = place.project.run(|worker| {
            conversation::edit_context(worker, &request.environment(), &session, &params)
        })?;
        if launch.is_some() {
            request.add_to_agents_list(&place, &selection.session.name);
        }
        if selection.checkpoint.is_some() {
            request.restart_tab(&selection.session.name, launch.as_ref());
        }
        place.project.read_stored(|store| views::selection(store, selection, launch))
    }
}
