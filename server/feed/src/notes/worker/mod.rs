//! A worker run is a run with a plan, a list of tasks or subagents, told in phases.
//!
//! It goes on into the next run for as long as its plan has not been approved.

mod phases;
mod subagents;

use turnback_agents::purpose::{Purpose, Tasks};
use turnback_engine::agent::{self, Agent};
use turnback_engine::error::Result;
use turnback_engine::store::Store;
use turnback_engine::timeline::{
    CallStatus, Checkpoint, Note, NoteStep, Position, Run, RunContents, RunId, Session,
};

use self::phases::Phases;

pub use self::subagents::{Subagent, subagents};

/// The title of the section that holds a proposed plan.
pub const PLAN: &str = "Plan";

/// A run with what is needed to tell its phases.
pub struct Work {
    pub run: Run,
    agent: &'static Agent,
    /// In the order in which they began.
    steps: Vec<Checkpoint>,
}

impl Work {
    /// `None` for a run of no agent that Turnback knows.
    pub fn load(store: &Store, run: Run) -> Result<Option<Self>> {
        let Ok(agent) = agent::named(&Session::get(store, run.session)?.agent) else {
            return Ok(None);
        };
        let mut steps = Checkpoint::by_agent_in(store, run.id)?;
        steps.sort_by_key(|step| step.before);
        Ok(Some(Self { steps, run, agent }))
    }

    fn purpose(&self, step: &Checkpoint) -> Option<Purpose> {
        self.agent.purpose(&step.call.as_ref()?.tool)
    }

    pub fn add_tasks(&self, store: &Store, tasks: &mut Tasks) {
        let lists = self.steps.iter().filter(|step| self.lists_tasks(step));
        lists.for_each(|call| tasks.apply(&call.arguments(store), &call.said(store)));
    }

    fn lists_tasks(&self, step: &Checkpoint) -> bool {
        self.purpose(step) == Some(Purpose::ListsTasks)
            && step.status() == Some(CallStatus::Done)
            && !step.by_subagent
    }
}

pub(super) fn derive(store: &Store, id: RunId) -> Result<()> {
    let Some(run) = Run::find(store, id)?.filter(|run| run.native.is_some()) else { return Ok(()) };
    let stored = Note::phases_in(store, id)?;
    let earlier =
        run.parent.map(|parent| notes_up_to(store, parent)).transpose()?.unwrap_or_default();
    let last = earlier.iter().rfind(|note| is_of_the_plan(note.step));
    let left_at = last.and_then(|note| Some((note.worker.clone()?, note.step)));
    // To leave planning and send a prompt is how a plan in a reply is approved.
    let continued = left_at.filter(|(_, phase)| match phase {
        NoteStep::ApprovalRequested => true,
        NoteStep::Planning | NoteStep::Rejected => run.planning,
        _ => false,
    });
    let may_be_one = run.planning || continued.is_some() || has_signs(store, &run)?;
    let work = may_be_one.then(|| Work::load(store, run)).transpose()?.flatten();
    let wanted = work.map(|work| Phases::of(store, &work, continued)).transpose()?;
    Note::reconcile(store, stored, wanted.unwrap_or_default())
}

/// Whether a phase says how far the plan has come.
fn is_of_the_plan(phase: NoteStep) -> bool {
    use NoteStep::*;
    matches!(phase, Planning | ApprovalRequested | Approved | Rejected | Execution | Completed)
}

/// A conversation may go on from the middle of a run, and then knows nothing of the rest.
fn notes_up_to(store: &Store, position: Position) -> Result<Vec<Note>> {
    let mut notes = Note::phases_in(store, position.run)?;
    if position.through.is_some() && !notes.is_empty() {
        let reached = RunContents::load(store, Run::get(store, position.run)?)?.up_to(position);
        notes.retain(|note| note.checkpoint.is_some_and(|id| reached.contains(&id)));
    }
    Ok(notes)
}

/// Most runs have none, and are not loaded.
fn has_signs(store: &Store, run: &Run) -> Result<bool> {
    use Purpose::{Delegates, EntersPlanning, ListsTasks, ProposesPlan};
    let Ok(agent) = agent::named(&Session::get(store, run.session)?.agent) else {
        return Ok(false);
    };
    let tools = run.tools(store)?;
    let mut purposes = tools.iter().filter_map(|tool| agent.purpose(tool));
    Ok(purposes.any(|it| matches!(it, EntersPlanning | ProposesPlan | ListsTasks | Delegates)))
}
