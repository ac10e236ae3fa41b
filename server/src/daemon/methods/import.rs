use serde_json::json;
use turnback_engine::error::Result;
use turnback_engine::record;
use turnback_engine::workspace::unspell;
use turnback_protocol::{ImportParams, ImportResult, methods};

use super::{Handler, Request};

impl Handler for methods::Import {
    fn handle(request: &Request, params: ImportParams) -> Result<ImportResult> {
        let place = request.engine().place(&params.folder)?;
        let files: Vec<_> = params.files.iter().map(|file| unspell(file)).collect();
        let go_on = |done: usize, total: usize| {
            let (text, percentage) = (format!("{} of {total}", done + 1), done * 100 / total);
            request
                .progress
                .send(json!({"kind": "report", "message": text, "percentage": percentage}));
            !request.is_cancelled()
        };
        let import = || record::import(&place, &request.environment(), &files, go_on);
        request.with_progress("Reading earlier sessions", true, import)
    }
}
