//! Whether the tests passed at a checkpoint. In doubt there is no verdict, since people roll back to one.

mod report;

use std::path::Path;

use serde::{Deserialize, Serialize};
use turnback_protocol::{Check, EventType};

use self::report::Report;
use super::{Call, CallResult, CallStatus, Checkpoint, Note, Timeline};
use crate::error::Result;
use crate::shell::{Line, TestCommand};
use crate::store::{Store, Word};

/// What agents answer in place of the output of a command that has not finished.
const LEFT_RUNNING: &[&str] = &["running in background", "moved to background"];

/// Of a call that runs tests. Stored as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tests {
    command: TestCommand,
    /// Once the command has ended.
    report: Option<Report>,
}

impl Tests {
    pub(super) fn run_by(call: &Call, root: &Path) -> Option<Self> {
        let line = call.is_command.then(|| Line::parse(&call.subject))?;
        let command = TestCommand::in_line(&line, root)?;
        Some(Self { command, report: None })
    }

    pub(super) fn read(&mut self, result: &CallResult) {
        let opening = result.output.lines().next().unwrap_or_default();
        let goes_on = result.status == CallStatus::Running
            || LEFT_RUNNING.iter().any(|words| opening.contains(words));
        self.report = (!goes_on).then(|| Report::read(&result.output));
    }

    fn verdict(&self, status: CallStatus) -> Option<Check> {
        let TestCommand { is_sure, exit_tells, .. } = self.command;
        let report =
            self.report.filter(|_| matches!(status, CallStatus::Done | CallStatus::Failed))?;
        let has_error = report.is_broken || (exit_tells && status == CallStatus::Failed);
        let passed = match report.counts {
            Some(counts) if counts.passed > 0 || counts.failed > 0 => {
                counts.failed == 0 && !has_error
            }
            _ if is_sure && has_error => false,
            None if is_sure && exit_tells => true,
            _ => return None,
        };
        Some(Check { passed, counts: report.counts })
    }
}

impl Checkpoint {
    /// Of the tests that it ran itself.
    pub fn own_check(&self) -> Option<Check> {
        let call = self.call.as_ref()?;
        call.tests.as_ref()?.verdict(call.state.into())
    }

    /// Its own, or else the newest that was recorded for it.
    pub fn check(&self, store: &Store) -> Result<Option<Check>> {
        if let Some(own) = self.own_check() {
            return Ok(Some(own));
        }
        let newest = "checkpoint = ? AND +kind = ? AND step != '' ORDER BY at DESC LIMIT 1";
        let note = Note::select(store, newest, (self.id, Word(EventType::Check)))?.pop();
        let check = |note: Note| {
            let counts = serde_json::from_value(note.body(store)?.state).ok();
            Ok(Check { passed: !note.failed, counts })
        };
        note.map(check).transpose()
    }
}

impl Timeline {
    /// The newest checkpoint at which the tests passed on this session's own files, unless it has
    /// been rolled back.
    pub fn last_green(&self, store: &Store) -> Result<Option<Checkpoint>> {
        let has_checks = "SELECT EXISTS (SELECT 1 FROM checkpoints WHERE run = ? AND (call ->> 'tests' IS NOT NULL
                          OR EXISTS (SELECT 1 FROM notes WHERE checkpoint = checkpoints.id AND +kind = 'check')))";
        for run in self.runs.iter().rev() {
            if !store.value::<bool>(has_checks, [run.id])? {
                continue;
            }
            let mut contents = self.contents(store, run)?;
            let at_head = self.at_head(&contents);
            contents.checkpoints.sort_by_key(|checkpoint| checkpoint.after);
            for checkpoint in contents.checkpoints.into_iter().rev() {
                let is_aside = checkpoint.thread.is_none()
                    && (run.native.is_none() || self.is_at_head(run.id));
                if (is_aside || at_head.contains(&checkpoint.id))
                    && checkpoint.check(store)?.is_some_and(|check| check.passed)
                    && checkpoint
                        .call
                        .iter()
                        .flat_map(|call| &call.tests)
                        .all(|it| it.command.vouches)
                    && self.lane_for(store, checkpoint.lane)? == self.session.lane
                {
                    return Ok(Some(checkpoint));
                }
            }
        }
        Ok(None)
    }
}
