use turnback_engine::error::{Error, Result};
use turnback_engine::review::{self, Hunk, Reviewer};
use turnback_engine::timeline::{Session, Target};
use turnback_protocol::{Empty, KeepParams, methods};

use super::{Handler, Request};

impl Handler for methods::Keep {
    fn handle(request: &Request, params: KeepParams) -> Result<Empty> {
        let KeepParams { folder, hunks, session, checkpoint, all } = params;
        if hunks.is_empty() && checkpoint.is_none() && !all {
            return Err(Error::bad_input(
                "Nothing was named to keep",
                "Give hunks, a checkpoint, or all.",
            ));
        }
        let place = request.engine().recorded_place(&folder)?;
        place.project.run_recorded(|worker| {
            let now = worker.tick();
            let store = worker.store();
            let lane = place.lane(store)?.ok_or_else(Session::none_recorded)?;
            // What the person has typed into a hunk since does not matter.
            for (file, ids) in Reviewer::new(store, lane)?.files_of(&hunks)? {
                review::keep_hunks(store, &file.find(&ids, Hunk::edits_in)?)?;
            }
            if let Some(name) = &checkpoint {
                let target = Target::find(store, Some(lane), session.as_deref(), name)?;
                review::keep_calls(store, &target.member_ids())?;
            }
            if all {
                review::keep_all(store, lane, now)?;
            }
            Ok(Empty {})
        })
    }
}
