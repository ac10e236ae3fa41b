use turnback_protocol::methods::Hook;
use turnback_protocol::{HookParams, HookResult};

use super::{Handler, Request};
use crate::actions;
use crate::error::Result;

impl Handler for Hook {
    fn handle(request: &Request, params: HookParams) -> Result<HookResult> {
        let output = actions::hook(request.engine(), params, request.caller.disconnected.clone())?;
        Ok(HookResult { output })
    }
}
