use turnback_engine::conversation;
use turnback_engine::error::Result;
use turnback_protocol::{Launch, LaunchParams, methods};

use super::{Handler, Request};

impl Handler for methods::Launch {
    fn handle(request: &Request, params: LaunchParams) -> Result<Launch> {
        let place = request.engine().recorded_place(&params.folder)?;
        let (session, environment) = (place.session(Some(&params.session))?, request.environment());
        place
            .project
            .run(|worker| conversation::launch_again(worker, &environment, session.id, &params))
    }
}
