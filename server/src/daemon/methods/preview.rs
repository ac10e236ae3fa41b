use turnback_protocol::{GoBack, Preview, methods};

use super::{Handler, Request};
use crate::actions;
use crate::daemon::views;
use crate::error::Result;

impl Handler for methods::Preview {
    fn handle(request: &Request, params: GoBack) -> Result<Preview> {
        let place = request.engine().recorded_place(&params.folder)?;
        let root = place.root.clone();
        let plan =
            place.project.run_recorded(move |worker| actions::preview(worker, &root, &params))?;
        place.project.read_stored(|store| views::preview(store, &plan))
    }
}
