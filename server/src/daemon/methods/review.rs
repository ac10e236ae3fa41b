use turnback_engine::error::Result;
use turnback_engine::review::Reviewer;
use turnback_engine::workspace::Depth;
use turnback_protocol::{Review, ReviewParams, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Review {
    fn handle(request: &Request, params: ReviewParams) -> Result<Review> {
        let ReviewParams { folder, path, text, patch } = params;
        let place = request.engine().recorded_place(&folder)?;
        let file = path.map(|path| place.target_of(&path)).transpose()?;
        let lane = match &file {
            Some(file) => file.lane,
            None => place.project.read(|store| place.lane(store))?,
        };
        let Some(lane) = lane else { return Ok(views::nothing_to_review()) };
        // Whoever reads the hunks' text is about to decide on them.
        if patch && file.is_none() {
            place.project.run(|worker| worker.snapshot(lane, Depth::Watched))?;
        }
        place.project.read_stored(|store| {
            let reviewer = Reviewer::new(store, lane)?;
            let typed = text.as_deref().filter(|_| file.is_some() && !patch);
            let files = match (file, typed) {
                (Some(file), Some(typed)) => vec![reviewer.file_as_typed(file.path, typed)?],
                (Some(file), None) => vec![reviewer.file(file.path)?],
                (None, _) => reviewer.files()?,
            };
            views::review(store, lane, &files, patch)
        })
    }
}
