use turnback_engine::error::Result;
use turnback_engine::plan::merge::is_binary;
use turnback_engine::store::ObjectId;
use turnback_protocol::{Content, ContentParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Content {
    fn handle(request: &Request, params: ContentParams) -> Result<Content> {
        let place = request.engine().recorded_place(&params.folder)?;
        let content = place.project.read_stored(|store| views::content(store, &params.content))?;
        let (binary, bytes) = (is_binary(&content), content.len() as u64);
        let text = match binary {
            true => format!("Binary content of {bytes} bytes, BLAKE3 {}\n", ObjectId::of(&content)),
            false => String::from_utf8_lossy(&content).into_owned(),
        };
        Ok(Content { text, binary, bytes })
    }
}
