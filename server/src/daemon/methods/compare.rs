use std::collections::BTreeSet;

use turnback_engine::error::Result;
use turnback_engine::lanes;
use turnback_engine::project::Place;
use turnback_engine::timeline::LaneRecord;
use turnback_engine::workspace::{LanePath, Skip, State};
use turnback_protocol::{CompareParams, Comparison, methods};

use super::{Handler, Request};
use crate::daemon::views;

impl Handler for methods::Compare {
    fn handle(request: &Request, params: CompareParams) -> Result<Comparison> {
        let place = request.engine().recorded_place(&params.folder)?;
        let left = lanes::find_lane(&place, params.left.as_deref())?;
        let right = lanes::find_lane(&place, Some(&params.right))?;
        let changes = if params.landing {
            let plans = lanes::land::unlanded(&place.project, &right, &left)?.into_iter();
            plans.map(|plan| (plan.path, [plan.now, plan.wanted])).collect()
        } else {
            differences(&place, [&left, &right])?
        };
        place.project.read_stored(|store| {
            let draw =
                |(path, [old, new]): &(LanePath, [State; 2])| views::file(store, path, *old, *new);
            let files: Vec<_> = changes.iter().map(draw).collect::<Result<_>>()?;
            Ok(Comparison {
                left: views::lane_work(store, &left, &place.root)?,
                right: views::lane_work(store, &right, &place.root)?,
                patch: params.patch.then(|| views::patch(store, &files)).transpose()?,
                files,
            })
        })
    }
}

fn differences(place: &Place, both: [&LaneRecord; 2]) -> Result<Vec<(LanePath, [State; 2])>> {
    let [left, right] = both.map(|lane| lanes::present_files(&place.project, lane));
    let (left, right, mut changes) = (left?, right?, Vec::new());
    for path in left.keys().chain(right.keys()).collect::<BTreeSet<_>>() {
        let states @ [old, new] =
            [&left, &right].map(|files| files.get(path).copied().unwrap_or(State::Absent));
        let is_left_out = |state: &State| state.skip().is_some_and(Skip::is_by_rule);
        let is_file = |state: &State| *state != State::Absent && !state.is_folder();
        if old != new && !states.iter().any(is_left_out) && states.iter().any(is_file) {
            changes.push((path.clone(), states));
        }
    }
    Ok(changes)
}
