//! Whose work a preview is about, and who else has worked in the folder since.

use std::collections::{BTreeMap, BTreeSet};

use turnback_protocol::{Form, Scope};

use super::Prepared;
use super::goal::{Aim, Goal};
use crate::error::Result;
use crate::project::Worker;
use crate::record::follow;
use crate::store::{Moment, Store};
use crate::timeline::{Change, Flips, Native, Owner, Run, Session, SessionId, Target, Timeline};
use crate::workspace::{LaneId, LanePath};
use crate::{agent, words};

const MAX_SESSIONS_NAMED: usize = 5;

/// Going back to a time or to a checkpoint made by hand takes other sessions' work back too, so their
/// transcripts must be read to the end, and their agents at rest.
pub fn require_others_at_rest(worker: &mut Worker, aim: &Aim) -> Result<()> {
    let Aim { request, target, .. } = aim;
    if !target.is_for_all_sessions() || request.scope == Scope::ChatOnly {
        return Ok(());
    }
    for session in target.sessions_undone(worker.store())?.into_keys() {
        for native in Native::of_session(worker.store(), session)? {
            follow::keep_up(worker, native.id)?;
        }
        Timeline::load(worker.store(), Session::get(worker.store(), session)?)?.require_rest()?;
    }
    Ok(())
}

/// The target's session, prompt and age, and then a line for each other session.
pub fn notes(store: &Store, lane: LaneId, aim: &Aim) -> Result<Vec<String>> {
    let Aim { request, target, goal, .. } = aim;
    let (session, run) = (&target.timeline.session, &target.contents.run);
    let own = || describe(store, session, Some(run), target.point(true).moment);
    let mut notes = Vec::from_iter(target.time.is_none().then(own).transpose()?);
    let since = match goal {
        Goal::Point(point) => point.moment,
        Goal::Revert | Goal::Redo(_) => target.point(false).moment,
    };
    let mut changes = Change::touched_since(store, lane, since)?;
    let flips = Flips::of(store, lane, &changes)?;
    changes.retain(|change| {
        change.at > since
            && flips.in_effect(change, Moment::END)
            && !matches!(change.owner, Owner::Operation(_) | Owner::Nobody)
    });
    let is_to_a_mark = target.is_for_all_sessions() && request.form == Form::Rollback;
    let has_all_files = request.scope != Scope::ChatOnly && request.paths.is_empty();
    let fate = match request.form == Form::Exact || is_to_a_mark {
        true if has_all_files => " That is undone too.",
        true => "",
        false => " That stays.",
    };
    let others = other_sessions(store, target, &changes)?;
    for (id, (paths, last)) in others.iter().rev().take(MAX_SESSIONS_NAMED) {
        let run = Run::of_session(store, *id)?.into_iter().rfind(|run| run.started <= *last);
        let other = describe(store, &Session::get(store, *id)?, run.as_ref(), *last)?;
        let paths = words::count(paths.len(), "file");
        notes.push(match target.time {
            Some(_) => format!("{paths} changed since then by {other}"),
            None => format!("Another session has changed {paths} since: {other}{fate}"),
        });
    }
    if let more @ 1.. = others.len().saturating_sub(MAX_SESSIONS_NAMED) {
        notes.push(format!("So have {}.", words::count(more, "more session")));
    }
    if is_to_a_mark && has_all_files && changes.iter().any(|change| change.owner == Owner::Person) {
        notes.push(
            "Your own edits since stay. Restoring everything (--exact) undoes them too.".into(),
        );
    }
    Ok(notes)
}

/// Restoring everything takes the person's work too. This says so, on each such file and in a note.
pub fn warn_of_own_work(store: &Store, aim: &Aim, plan: &mut Prepared) -> Result<()> {
    let (Form::Exact, Goal::Point(point)) = (aim.request.form, &aim.goal) else { return Ok(()) };
    let mut changes = Change::between(store, plan.lane.id, point.moment, Moment::END)?;
    let flips = Flips::of(store, plan.lane.id, &changes)?;
    changes.retain(|it| it.owner == Owner::Person && flips.in_effect(it, Moment::END));
    let own = BTreeSet::from_iter(changes.iter().map(|change| &change.path));
    let mut named = Vec::new();
    for path in plan.paths.iter_mut().filter(|it| it.is_listed() && it.verdict.writes()) {
        if own.contains(&path.path) && !path.now.is_folder() && !path.wanted.is_folder() {
            path.reason.get_or_insert("your own work goes too".into());
            named.push(path.path.clone());
        }
    }
    if !named.is_empty() {
        let named = words::list(&named);
        plan.notes
            .push(format!("Your own work in {named} goes too. `turnback redo` brings it back."));
    }
    Ok(())
}

/// For a landing: the session that last worked in the lane.
pub fn latest_in(store: &Store, lane: LaneId) -> Result<Option<String>> {
    let Some(session) = Session::latest_in(store, lane)?.filter(|it| !it.agent.is_empty()) else {
        return Ok(None);
    };
    describe(store, &session, Run::of_session(store, session.id)?.last(), session.updated).map(Some)
}

/// The other sessions whose work a plan undoes or brings back. Their models must be told.
pub fn others_affected(store: &Store, plan: &Prepared) -> Result<BTreeSet<SessionId>> {
    let mut sessions = BTreeSet::new();
    for (change, _) in plan.writes().flat_map(|path| &path.flips) {
        let change = Change::find(store, *change)?;
        sessions.extend(change.iter().flat_map(|change| change.owner.sessions()));
    }
    sessions.remove(&plan.timeline.session.id);
    Ok(sessions)
}

/// The paths that each has changed, and when it last did.
fn other_sessions<'a>(
    store: &Store,
    target: &Target,
    changes: &'a [Change],
) -> Result<BTreeMap<SessionId, (BTreeSet<&'a LanePath>, Moment)>> {
    let (own, mut others) = (target.timeline.lineage(store)?, BTreeMap::new());
    for change in changes {
        let is_own =
            |session: &SessionId| own.get(session).is_some_and(|until| change.at <= *until);
        if target.time.is_none() && change.owner.sessions().iter().any(is_own) {
            continue;
        }
        for session in change.owner.sessions() {
            let (paths, last) = others.entry(*session).or_insert((BTreeSet::new(), change.at));
            if !change.before.is_folder() && !change.after.is_folder() {
                paths.insert(&change.path);
            }
            *last = change.at;
        }
    }
    Ok(others)
}

fn describe(store: &Store, session: &Session, run: Option<&Run>, moment: Moment) -> Result<String> {
    let timeline = Timeline::load(store, session.clone())?;
    let prompt = |run: &Run| match run.title == timeline.title() {
        true => format!("Run {}", run.number),
        false => format!("Run {} “{}”", run.number, run.title),
    };
    let parts = [
        Some(format!("Session {}", timeline.name())),
        agent::named(&session.agent).ok().map(|agent| agent.title.into()),
        run.filter(|run| !run.title.is_empty()).map(prompt),
        Some(words::age(moment.timestamp())),
    ];
    Ok(words::join(parts) + ".")
}
