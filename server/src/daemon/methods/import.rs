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
        request.progress(
            json!({"kind": "begin", "title": "Reading earlier sessions", "cancellable": true}),
        );
        let imported = record::import(&place, &request.environment(), &files, |done, total| {
            let message = format!("{} of {total}", done + 1);
            request.progress(
                json!({"kind": "report", "message": message, "percentage": done * 100 / total}),
            );
            !request.is_cancelled()
        });
        request.progress(json!({"kind": "end"}));
        imported
    }
}
