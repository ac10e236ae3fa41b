//! The steps of a history that keep or undo single hunks.

use turnback_protocol::{Form, GoBack};

use super::edits::{PERSON, part_of};
use super::history::{History, Kind};

impl History {
    /// Keeps or undoes some of the hunks that are left to review, and that nobody has edited.
    pub fn review(&mut self) {
        let (start, all) = (self.picture(), self.recorder.hunks());
        let (chosen, others): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|hunk| hunk.is_plain && self.rng.u8(..3) == 0);
        let ids = Vec::from_iter(chosen.into_iter().map(|hunk| hunk.id));
        if ids.is_empty() {
            return;
        }
        if self.rng.u8(..3) == 0 {
            self.log.push(format!("keep {ids:?}"));
            self.recorder.keep(ids);
            return assert_eq!(self.recorder.hunks(), others);
        }
        let folder = self.root.to_str().unwrap().into();
        let request = GoBack { folder, form: Form::Hunks, hunks: ids.clone(), ..GoBack::default() };
        let (plan, checkpoint) = self.apply(request, None);
        part_of(&self.picture(), PERSON).assert_same_as(&part_of(&start, PERSON));
        if !plan.is_partial() {
            let left = self.recorder.hunks();
            assert!(left.iter().all(|hunk| !ids.contains(&hunk.id)), "{left:?}");
        }
        if self.note_step_back(&plan, checkpoint, &start, self.git.clone()) {
            assert_eq!(self.recorder.hunks(), all);
        }
    }

    /// Rolls back some of the hunks that a rollback to a call would.
    pub fn roll_back_hunks(&mut self) {
        let calls = Vec::from_iter(self.points.iter().filter(|it| it.kind == Kind::Call).cloned());
        let point = self.rng.choice(&calls).unwrap();
        let (start, whole) =
            (self.picture(), GoBack { keep_git: true, ..self.request(Form::Rollback, point) });
        let mut hunks = self.recorder.planned_hunks(&whole);
        hunks.retain(|_| self.rng.bool());
        if hunks.is_empty() {
            return;
        }
        let paths = hunks.iter().map(|id| id.split_once(':').unwrap().1.into()).collect();
        let (plan, checkpoint) = self.apply(GoBack { hunks, paths, ..whole }, None);
        for other in (0..=PERSON).filter(|&actor| actor != point.session) {
            part_of(&self.picture(), other).assert_same_as(&part_of(&start, other));
        }
        self.note_step_back(&plan, checkpoint, &start, self.git.clone());
    }
}
