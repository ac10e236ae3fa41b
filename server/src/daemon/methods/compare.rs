use std::collections::BTreeSet;

use turnback_engine::error::Result;
use turnback_engine::lanes;
use turnback_engine::workspace::{Skip, State};
use turnback_protocol::{CompareParams, Comparison, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Compare {
    fn handle(request: &Request, params: CompareParams) -> Result<Comparison> {
        let place = request.engine().recorded_place(&params.folder)?;
        let with_files = |name| {
            let lane = lanes::find_lane(&place, name)?;
            lanes::present_files(&place.project, &lane).map(|files| (lane, files))
        };
        let (left, right) = (with_files(params.left.as_deref())?, with_files(Some(&params.right))?);
        place.project.read_stored(|store| {
            let mut files = Vec::new();
            for path in left.1.keys().chain(right.1.keys()).collect::<BTreeSet<_>>() {
                let states @ [old, new] = [&left.1, &right.1]
                    .map(|files| files.get(path).copied().unwrap_or(State::Absent));
                let is_left_out = |state: &State| state.skip().is_some_and(Skip::is_by_rule);
                let is_file = |state: &State| *state != State::Absent && !state.is_folder();
                if old != new && !states.iter().any(is_left_out) && states.iter().any(is_file) {
                    files.push(views::file(store, path, old, new)?);
                }
            }
            Ok(Comparison {
                left: views::lane_work(store, &left.0, &place.root)?,
                right: views::lane_work(store, &right.0, &place.root)?,
                patch: params.patch.then(|| views::patch(store, &files)).transpose()?,
                files,
            })
        })
    }
}
