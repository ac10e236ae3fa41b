//! Hands each project's queue the work that it does without being asked.

use crate::home::Home;
use crate::project::{Duties, Engine, NewCompanion, Worker};
use crate::retention::{borrowed, cleanup, packing};
use crate::{lanes, ledger, protect, record};

const DUTIES: Duties = Duties {
    prepare: ledger::note_writes,
    resume: |worker| ledger::damage::notice_lost_end(worker).and_then(|()| record::resume(worker)),
    unreadable_rows: ledger::damage::unreadable_rows,
    catch_up: Worker::catch_up,
    look_for_saves: record::look_for_saves,
    after_job: |project| {
        protect::copy_behind(project);
        protect::read_behind(project);
    },
    before_end: protect::copy_deleted,
    before_repair: protect::read_the_rest,
    chores: &[ledger::upkeep::step, |worker| worker.store().shrink()],
    errands: &[lanes::upkeep::ERRAND, cleanup::ERRAND, borrowed::ERRAND, packing::ERRAND],
};

impl Engine {
    pub fn new(home: Home, new_companion: NewCompanion) -> Self {
        Self::with_duties(home, new_companion, &DUTIES)
    }
}
