use turnback_engine::conversation::tabs;
use turnback_engine::error::Result;
use turnback_engine::lanes;
use turnback_protocol::{DeleteLaneParams, Deletion, methods};

use super::{Handler, Request};
use crate::daemon::views;

const TABS_CLOSE: &str = "Each tab that Turnback has opened in the lane closes, and text typed there but not sent is lost.";

impl Handler for methods::DeleteLane {
    fn handle(request: &Request, mut params: DeleteLaneParams) -> Result<Deletion> {
        let place = request.engine().recorded_place(&params.folder)?;
        let home = &request.engine().home;
        let mut removal =
            lanes::delete_lane(&place, &DeleteLaneParams { confirmed: None, ..params.clone() })?;
        let open = tabs::open_in(home, &removal.lane.row.root);
        if let Some(confirmed) = &params.confirmed {
            params.stopped.extend(open.into_iter().filter_map(|tab| tab.session));
            // A deletion that will be refused closes nothing.
            if *confirmed == removal.losses
                && removal.sessions.iter().all(|session| params.stopped.contains(&session.name))
            {
                tabs::close_in(home, &removal.lane.row.root)?;
            }
            removal = lanes::delete_lane(&place, &params)?;
        } else if !open.is_empty() {
            removal.notes.push(TABS_CLOSE.into());
        }
        let lanes::Removal { lane, losses, sessions, notes } = removal;
        Ok(Deletion {
            lane: place.project.read_stored(|store| views::lane(store, &lane, &place.root))?,
            losses,
            sessions: sessions.into_iter().map(|session| session.name).collect(),
            notes,
        })
    }
}
