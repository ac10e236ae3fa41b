//! A transcript's record of a move has no content. That is found under the file's new name.

use std::borrow::Cow;

use super::merger::Force;
use super::path::plan_path;
use super::rebuild::before_move;
use super::steps::{PathSteps, Step};
use super::{Present, Steps};
use crate::error::Result;
use crate::timeline::Original;
use crate::workspace::{LanePath, State};

/// Makes each move a deletion and a write with their contents, as far as those can be told.
pub fn complete<'a>(present: &dyn Present, steps: &'a Steps) -> Result<Cow<'a, Steps>> {
    let mut sources = Vec::new();
    for (path, steps) in steps {
        let moves = steps.steps.iter().enumerate().filter(|(_, step)| is_half(step, true));
        sources.extend(moves.map(|(index, step)| (step.flip, path, index)));
    }
    // The newest first, since it gives an older move's file its name back.
    sources.sort_by_key(|(flip, ..)| std::cmp::Reverse(flip.map(|(change, _)| change.0)));
    let mut steps = Cow::Borrowed(steps);
    for (_, path, index) in sources {
        complete_one(present, steps.to_mut(), path, index)?;
    }
    Ok(steps)
}

fn complete_one(
    present: &dyn Present,
    steps: &mut Steps,
    from: &LanePath,
    source: usize,
) -> Result<()> {
    let Step { call, partner: Some(to), edit: Some(edit), .. } = steps[from].steps[source].clone()
    else {
        return Ok(());
    };
    let at_new_name = steps.get(&to).map_or(&[][..], |steps| &steps.steps);
    let is_other_half = |step: &Step| step.call == call && is_half(step, false);
    let Some(target) = at_new_name.iter().position(is_other_half) else { return Ok(()) };
    let later = PathSteps { steps: at_new_name[..target].to_vec(), ..PathSteps::default() };
    let plan = plan_path(present, &to, &later, true, Force::Nothing)?;
    let (State::File { content, .. }, true) = (plan.wanted, plan.verdict.writes()) else {
        return Ok(());
    };
    let moved = present.read(content)?;
    let Some((Ok(before), Ok(after))) =
        before_move(&edit, &moved).map(|before| (before.try_into(), moved.try_into()))
    else {
        return Ok(());
    };
    if let Some(edit) = steps.get_mut(from).and_then(|it| it.steps[source].edit.as_mut()) {
        edit.original = Original::Text(before);
    }
    if let Some(edit) = steps.get_mut(&to).and_then(|it| it.steps[target].edit.as_mut()) {
        edit.written = Some(after);
    }
    Ok(())
}

fn is_half(step: &Step, deleted: bool) -> bool {
    step.edit.as_ref().is_some_and(|edit| edit.moved.is_some() && edit.deleted == deleted)
}
