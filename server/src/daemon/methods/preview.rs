use turnback_engine::error::Result;
use turnback_engine::project::Place;
use turnback_engine::store::Store;
use turnback_engine::timeline::Target;
use turnback_engine::{record, rollback};
use turnback_protocol::{Form, GoBack, Preview, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Preview {
    fn handle(request: &Request, params: GoBack) -> Result<Preview> {
        let place = request.engine().recorded_place(&params.folder)?;
        if is_for_all_sessions(&place, &params) {
            // Until its transcript is read, the work of an agent without hooks looks like the person's.
            let imported = record::import(&place, &request.environment(), &[], |_, _| true);
            if let Err(error) = imported {
                request.engine().problems.report(error);
            }
        }
        let plan = rollback::preview(&place, &params)?;
        place.project.read_stored(|store| views::preview(store, &plan, &params))
    }
}

fn is_for_all_sessions(place: &Place, request: &GoBack) -> bool {
    let (Form::Rollback, Some(name)) = (request.form, &request.checkpoint) else { return false };
    let find = |store: &Store| {
        Target::find_or_time(store, place.lane(store)?, request.session.as_deref(), name)
    };
    place.project.store.exists()
        && place.project.read_stored(find).is_ok_and(|target| target.is_for_all_sessions())
}
