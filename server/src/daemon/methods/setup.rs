use turnback_agents::setup;
use turnback_engine::error::Result;
use turnback_protocol::{SetupParams, SetupResult, methods};

use super::{Handler, Request};

impl Handler for methods::Setup {
    fn handle(request: &Request, params: SetupParams) -> Result<SetupResult> {
        let agents = setup::change(&request.engine().home, &request.environment(), &params)?;
        Ok(SetupResult { agents })
    }
}
