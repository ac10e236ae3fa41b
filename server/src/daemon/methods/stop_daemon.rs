use turnback_engine::error::Result;
use turnback_protocol::{Empty, methods};

use super::{Handler, Request};

impl Handler for methods::StopDaemon {
    fn handle(request: &Request, _: Empty) -> Result<Empty> {
        request.caller.daemon.stop.notify_one();
        Ok(Empty {})
    }
}
