use turnback_agents::setup;
use turnback_engine::error::Result;
use turnback_protocol::methods::Setup;
use turnback_protocol::{SetupParams, SetupResult};

use super::{Handler, Request};

impl Handler for Setup {
    fn handle(request: &Request, params: SetupParams) -> Result<SetupResult> {
        let change = if params.remove { setup::remove } else { setup::install };
        Ok(SetupResult {
            agents: change(
                &request.engine().home,
                &request.environment(),
                params.agent.as_deref(),
            )?,
        })
    }
}
