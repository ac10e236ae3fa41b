use turnback_protocol::{Form, GoBack, Preview, methods};

use super::{Handler, Request};
use crate::actions;
use crate::daemon::views;
use crate::error::Result;

impl Handler for methods::Preview {
    fn handle(request: &Request, params: GoBack) -> Result<Preview> {
        let place = request.engine().recorded_place(&params.folder)?;
        let root = place.root.clone();
        let form = params.form;
        let plan = {
            let job = move |worker: &mut _| actions::preview(worker, &root, &params);
            // These go by git and the disk, and need no history.
            if matches!(form, Form::Land | Form::Undo) {
                place.project.run(job)
            } else {
                place.project.run_recorded(job)
            }
        }?;
        place.project.read_stored(|store| views::preview(store, &plan, form))
    }
}
