use turnback_engine::error::Result;
use turnback_engine::rollback;
use turnback_protocol::{EndMergeParams, GoBack, methods};

use super::{Handler, Request};

impl Handler for methods::EndMerge {
    fn handle(request: &Request, params: EndMergeParams) -> Result<GoBack> {
        let place = request.engine().recorded_place(&params.request.folder)?;
        rollback::end_merge(&place, params.request, params.files)
    }
}
