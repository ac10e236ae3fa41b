//! A planned file as hunks, and the plan for only some of them.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use turnback_protocol::Verdict;

use super::conflicts::{FileHistory, conflicts};
use crate::error::Result;
use crate::plan::PathPlan;
use crate::plan::merge::{is_binary, line_edits};
use crate::review::{Hunk, Trace, replace, stale, touch};
use crate::store::{Moment, Store};
use crate::timeline::{LineEdit, Portion};
use crate::workspace::{LaneId, State};

pub struct PlannedHunk {
    pub id: String,
    /// From the file as it is now to the planned one.
    pub edit: LineEdit,
    pub conflicts: bool,
}

/// None for a file that can only go back whole, since no part of its changes would stand for a hunk.
pub fn planned_hunks(store: &Store, lane: LaneId, plan: &PathPlan) -> Result<Vec<PlannedHunk>> {
    Ok(Split::of(store, lane, plan)?.map(|split| split.hunks).unwrap_or_default())
}

/// Plans only the hunks with these ids, which are all of this file.
pub fn narrow(
    store: &Store,
    lane: LaneId,
    plan: &mut PathPlan,
    ids: &HashSet<&String>,
) -> Result<()> {
    let Split { trace, texts, hunks } =
        Split::of(store, lane, plan)?.ok_or_else(|| stale(&plan.path))?;
    let chosen = Vec::from_iter(hunks.iter().filter(|hunk| ids.contains(&hunk.id)));
    if chosen.len() < ids.len() {
        return Err(stale(&plan.path));
    }
    if chosen.len() == hunks.len() {
        return Ok(());
    }
    let [now, planned] = texts.each_ref().map(|text| Vec::from_iter(text.lines_with_terminator()));
    let replacements = chosen.iter().map(|it| (&it.edit.old, &planned[it.edit.new.clone()]));
    let content = store.put(&replace(&now, 0, replacements).concat())?;
    let is_chosen = |hunk: &&Hunk| chosen.iter().any(|it| touch(&it.edit.old, &hunk.lines));
    plan.flips = trace.flips_without(trace.hunks().filter(is_chosen));
    (plan.wanted, plan.is_in_part) = (plan.now.with_content(content), true);
    if !chosen.iter().any(|hunk| hunk.conflicts) {
        (plan.verdict, plan.sides) = (Verdict::Merge, None);
    }
    plan.reason = Some(format!("{} of its {} hunks", chosen.len(), hunks.len()));
    Ok(())
}

struct Split<'a> {
    /// It follows what the plan takes out of effect.
    trace: Trace<'a>,
    /// The file now, and as it is planned.
    texts: [Vec<u8>; 2],
    hunks: Vec<PlannedHunk>,
}

impl<'a> Split<'a> {
    fn of(store: &'a Store, lane: LaneId, plan: &PathPlan) -> Result<Option<Self>> {
        let (State::File { content: now, .. }, State::File { content: planned, .. }) =
            (plan.now, plan.wanted)
        else {
            return Ok(None);
        };
        let is_open =
            matches!(plan.verdict, Verdict::Restore | Verdict::Merge) || plan.sides.is_some();
        if !is_open || plan.row.is_some() {
            return Ok(None);
        }
        let texts = [store.get(now)?, store.get(planned)?];
        let history = FileHistory::of(store, lane, plan)?;
        if texts.iter().any(|it| is_binary(it)) || !only_undoes(&history, plan) {
            return Ok(None);
        }
        let left = HashMap::<_, _>::from_iter(plan.flips.iter().cloned());
        let trace = history.trace(store, |change, flips| {
            let undone = |left| flips.portion(change, Moment::END).without(left);
            left.get(&change.id).map_or(Portion::NONE, undone)
        })?;

        // Edits within one hunk of the trace go together.
        let (traced, mut edits) = (Vec::from_iter(trace.hunks()), Vec::<LineEdit>::new());
        for next in line_edits(&texts[0], &texts[1]) {
            let reaching =
                traced.get(traced.partition_point(|hunk| hunk.lines.end < next.old.start));
            match edits.last_mut() {
                Some(last) if reaching.is_some_and(|hunk| hunk.lines.start <= last.old.end) => {
                    (last.old.end, last.new.end) = (next.old.end, next.new.end);
                }
                _ => edits.push(next),
            }
        }
        let (conflicts, name) =
            (conflicts(store, plan)?, format!("{:.8}{:.8}", now.to_string(), planned.to_string()));
        let hunk = |(number, edit): (usize, LineEdit)| PlannedHunk {
            id: format!("{name}-{number}:{}", plan.path),
            conflicts: conflicts.iter().any(|conflict| touch(&conflict.lines, &edit.old)),
            edit,
        };
        let hunks = edits.into_iter().enumerate().map(hunk).collect();
        Ok(Some(Self { trace, texts, hunks }))
    }
}

/// Whether it takes changes out of effect that snapshots saw under this name, and puts none back.
fn only_undoes(FileHistory { changes, flips }: &FileHistory, plan: &PathPlan) -> bool {
    let now = HashMap::<_, _>::from_iter(
        changes.iter().map(|it| (it.id, flips.portion(it, Moment::END))),
    );
    let undoes = |(change, left): &(_, Portion)| {
        now.get(change).is_some_and(|now| !left.without(now).has_any())
    };
    !plan.flips.is_empty() && plan.rebuilt.is_empty() && plan.flips.iter().all(undoes)
}
