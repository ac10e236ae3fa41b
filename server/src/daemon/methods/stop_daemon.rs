use turnback_engine::error::Result;
use turnback_protocol::Empty;
use turnback_protocol::methods::StopDaemon;

use super::{Handler, Request};

impl Handler for StopDaemon {
    fn handle(request: &Request, _: Empty) -> Result<Empty> {
        request.caller.daemon.stop.notify_one();
        Ok(Empty {})
    }
}
