use turnback_engine::error::{Error, Result};
use turnback_feed::blame::versions;
use turnback_protocol::{Versions, VersionsParams, methods};

use super::{Handler, Request};
use crate::daemon::views::Authors;
use crate::paging::bounds;

impl Handler for methods::Versions {
    fn handle(request: &Request, params: VersionsParams) -> Result<Versions> {
        let place = request.engine().recorded_place(&params.folder)?;
        let file = place.file(&params.path)?;
        let found = file.on_disk.symlink_metadata().ok();
        if found.as_ref().is_some_and(|found| found.is_dir()) {
            let hint = "Name a file. `turnback history --file` takes a folder.";
            return Err(Error::bad_input(format!("{} is a folder", file.on_disk.display()), hint));
        }
        let (offset, limit) = bounds(params.page);
        let list = place.project.read_stored(|store| {
            let Some(lane) = file.lane else { return Ok(Versions { versions: vec![], total: 0 }) };
            let (all, view) = (versions(store, lane, &file.path)?, Authors::new(store, file.lane)?);
            let total = all.changes.len() + all.first.iter().len();
            let page = (offset..total).take(limit).filter_map(|index| {
                let first = || {
                    all.first.as_ref().map(|(path, it)| {
                        view.first_version(path, *it, all.changes.last().map(|it| &**it))
                    })
                };
                all.changes.get(index).map(|change| view.version(change)).or_else(first)
            });
            Ok(Versions { versions: page.collect::<Result<_>>()?, total: total as u32 })
        })?;
        if list.total == 0 && found.is_none() {
            let message = format!("There is no file {}, and none was recorded", file.path);
            return Err(Error::not_found(message, "Check the spelling."));
        }
        Ok(list)
    }
}
