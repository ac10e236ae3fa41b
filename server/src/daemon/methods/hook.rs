use turnback_engine::error::Result;
use turnback_engine::record;
use turnback_protocol::{HookParams, HookResult, methods};

use super::{Handler, Request};

impl Handler for methods::Hook {
    fn handle(request: &Request, params: HookParams) -> Result<HookResult> {
        let output = record::hook(
            request.engine(),
            &request.environment(),
            params,
            request.caller.disconnected.clone(),
        )?;
        Ok(HookResult { output })
    }
}
