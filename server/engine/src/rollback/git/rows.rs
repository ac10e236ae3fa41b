//! The preview's rows for one repository.

use std::collections::BTreeSet;

use turnback_protocol::Verdict;

use super::rewind::{Fate, Rewind};
use super::wording::{in_repository, path_of, will_do};
use super::{GitRow, Refusal};
use crate::plan::Choices;
use crate::workspace::LanePath;

/// `whole` is what would happen if every unit were wanted.
pub(super) fn of(rewind: &Rewind, whole: &Rewind, choices: &Choices) -> Vec<GitRow> {
    let row = |(path, label)| GitRow {
        path,
        label,
        verdict: Verdict::Restore,
        reason: None,
        is_leftover: false,
    };
    let mut rows: Vec<_> = labels(rewind).into_iter().map(row).collect();
    let refusals = Vec::from_iter(rewind.with_fates().filter_map(|(unit, fate)| match fate {
        Fate::Refused(refusal) => Some((BTreeSet::from_iter(unit.rows()), refusal)),
        _ => None,
    }));
    for (path, label) in labels(whole)
        .into_iter()
        .filter(|(path, _)| choices.only.is_empty() || choices.only.covers(path))
    {
        let refusal = refusals.iter().find(|(own, _)| own.contains(&path)).or(refusals.first());
        let Some((_, refusal)) = refusal.filter(|_| !rows.iter().any(|it| it.label == label))
        else {
            continue;
        };
        let reason = match refusal {
            Refusal::AsAsked => "left out, as asked",
            Refusal::Uncertain => "changed during the run, but not certainly by the agent",
            Refusal::Files(reason) => reason,
        };
        let is_leftover = **refusal != Refusal::AsAsked;
        match rows.iter_mut().find(|it| it.path == path && it.verdict.writes()) {
            Some(row) => {
                (row.reason, row.is_leftover) =
                    (Some(format!("part of it is kept: {reason}")), is_leftover)
            }
            None => rows.push(GitRow {
                path,
                label,
                verdict: Verdict::Keep,
                reason: Some(reason.into()),
                is_leftover,
            }),
        }
    }
    rows
}

/// One for each path, since a tick goes by that.
fn labels(rewind: &Rewind) -> Vec<(LanePath, String)> {
    let mut labels: Vec<(LanePath, String)> = Vec::new();
    for change in rewind.changes() {
        let (path, Some(label)) = (path_of(rewind.top(), &change), will_do(&change)) else {
            continue;
        };
        match labels.iter_mut().find(|(known, _)| *known == path) {
            Some((_, known)) => *known += &format!("; {label}"),
            None => labels.push((path, in_repository(rewind.top(), label))),
        }
    }
    labels
}
