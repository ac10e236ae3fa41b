use turnback_engine::error::Result;
use turnback_engine::lanes::{self, Bisected, Stop};
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{Change, Checkpoint};
use turnback_protocol::{BisectParams, Bisection, Culprit, Probe, methods};

use super::{Handler, Request};
use crate::daemon::views;

const FAILS_AFTER: &str = "It passes just before this call, and first fails after it:";
const FAILS_BEFORE: &str =
    "It first fails after changes that no call of this session made, just before this one:";
const WHY_NEVER: &str = "The fault may be older, or the test newer than the fault: then copy the test out of the project, and run that copy. \
    If the command needs a build, put the build in it.";

impl Handler for methods::Bisect {
    fn handle(request: &Request, params: BisectParams) -> Result<Bisection> {
        let place = request.engine().recorded_place(&params.folder)?;
        let session = place.session(params.session.as_deref())?;
        let done = |message: &str| Bisection { probe: None, found: None, message: message.into() };
        Ok(match lanes::bisect(&place.project, session.id, &params)? {
            Bisected::PassesAtTheEnd => done("The command passes after the session's last change."),
            Bisected::NeverPasses { tried, points } => done(&format!(
                "The command fails at all {tried} points that were tried, of {points}, also at the first. {WHY_NEVER}"
            )),
            Bisected::Probe { stop, folder, setup, remaining } => Bisection {
                probe: Some(Probe { folder: folder.display().to_string(), setup, remaining }),
                ..done(&format!("Trying {stop}"))
            },
            Bisected::Found { last_good, stop } => Bisection {
                found: Some(place.project.read_stored(|store| culprit(store, last_good, &stop))?),
                ..done(if stop.before { FAILS_BEFORE } else { FAILS_AFTER })
            },
        })
    }
}

fn culprit(store: &Store, last_good: Moment, stop: &Stop) -> Result<Culprit> {
    let changes = Change::between(store, stop.call.lane, last_good, stop.moment())?;
    Ok(Culprit {
        checkpoint: views::checkpoint(store, &stop.call)?,
        before: stop.before,
        prompt: Checkpoint::prompt_of(store, stop.call.run)?.unwrap_or_default(),
        patch: views::patch(store, &views::files(store, &changes)?)?,
    })
}
