use turnback_engine::error::Result;
use turnback_engine::rollback;
use turnback_protocol::{BeginMergeParams, MergeFiles, methods};

use super::{Handler, Request};

impl Handler for methods::BeginMerge {
    fn handle(request: &Request, params: BeginMergeParams) -> Result<MergeFiles> {
        let place = request.engine().recorded_place(&params.request.folder)?;
        rollback::begin_merge(&place, &params.request, &params.path)
    }
}
