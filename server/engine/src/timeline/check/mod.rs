//! Whether the tests that a call ran have passed. In doubt there is no verdict, since people roll back to one.

mod report;

use std::path::Path;

use serde::{Deserialize, Serialize};
use turnback_protocol::Check;

use self::report::Report;
use super::{CallResult, CallStatus};
use crate::shell::{Line, TestCommand};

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
    pub(super) fn run_by(line: &Line, root: &Path) -> Option<Self> {
        let command = TestCommand::in_line(line, root)?;
        Some(Self { command, report: None })
    }

    pub(super) fn read(&mut self, result: &CallResult) {
        let opening = result.output.lines().next().unwrap_or_default();
        let goes_on = result.status == CallStatus::Running
            || LEFT_RUNNING.iter().any(|words| opening.contains(words));
        self.report = (!goes_on).then(|| Report::read(&result.output));
    }

    /// Whether a pass says that the lane's files as a whole are good.
    pub(super) fn vouches(&self) -> bool {
        self.command.vouches
    }

    pub(super) fn verdict(&self, status: CallStatus) -> Option<Check> {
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
