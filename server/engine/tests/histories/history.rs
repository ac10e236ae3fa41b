//! One history. The model is a picture of the folder at every checkpoint.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use fastrand::Rng;
use turnback_engine::rollback::Prepared;
use turnback_engine::store::ObjectId;
use turnback_engine::timeline::{Call, Effect};
use turnback_engine::workspace::{LanePath, State};
use turnback_protocol::{Form, GoBack, Verdict};

use super::edits::{
    ACTORS, PERSON, SHARED, edit_anything, edit_data, edit_in, edit_shared, is_own, lay_out,
    part_of, rename, take_name,
};
use super::model::{Model, PERSONS_DATA, assert_nothing_moved_is_lost, changes, untracked};
use super::picture::{Node, Picture};
use super::recorder::{self, Recorder};
use super::repository::{AGENTS_MOVES, PERSONS_MOVE, Repository};

const STEPS: usize = 16;

pub struct History {
    pub recorder: Recorder,
    pub root: PathBuf,
    /// The first session and the person use it.
    repository: Option<Repository>,
    /// The person has committed, or has had git's results written over by restoring everything.
    is_repository_shared: bool,
    /// The state of the repository, as it was last observed.
    pub git: Rc<str>,
    pub rng: Rng,
    model: Model,
    pub points: Vec<Point>,
    /// The rollbacks and reverts that have not been redone, with the session of each.
    standing: Vec<usize>,
    /// What has happened, for when a check fails.
    pub log: Vec<String>,
}

#[derive(Clone)]
pub struct Point {
    pub session: usize,
    checkpoint: String,
    before: bool,
    pub kind: Kind,
    picture: Rc<Picture>,
    git: Rc<str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Call,
    /// Going back to one undoes every session's work.
    ByHand,
    Operation,
}

impl History {
    /// In a folder of its own below `batch`. With a `template`, that is a copy of this repository.
    pub fn new(batch: &Path, template: Option<&Path>, seed: u64) -> Self {
        let root = batch.join(format!("history-{seed}"));
        lay_out(&root);
        let repository = template.map(|template| Repository::copy(template, &root));
        Self {
            git: repository.as_ref().map(Repository::state).unwrap_or_default().into(),
            repository,
            recorder: Recorder::new(batch, &root),
            is_repository_shared: false,
            rng: Rng::with_seed(seed),
            model: Model::new(Picture::of(&root)),
            root,
            points: Vec::new(),
            standing: Vec::new(),
            log: vec![format!("TURNBACK_TEST_SEED={seed}")],
        }
    }

    pub fn play(&mut self) {
        self.run(0);
        for _ in 0..STEPS {
            match self.rng.u8(..if self.repository.is_some() { 21 } else { 17 }) {
                actor @ 0..4 => self.run(usize::from(actor % 2)),
                4 | 5 => self.edit_as_person(),
                6..9 => self.go(Form::Rollback),
                9 => self.go(Form::Revert),
                10 => self.go(Form::Exact),
                11 => self.redo(),
                12 => self.rename_and_take_the_old_name(),
                13 | 14 => self.review(),
                15 => self.roll_back_hunks(),
                16..20 if self.repository.is_some() => self.use_git(),
                _ => self.harm_data(),
            }
        }
        // Every state that a snapshot has seen can still be had. Most histories try only a few.
        let mut points = self.points.clone();
        self.rng.shuffle(&mut points);
        points.truncate(if self.rng.u8(..16) == 0 { usize::MAX } else { 3 });
        for point in &points {
            let (plan, _) = self.apply(self.request(Form::Exact, point), Some(point));
            assert!(self.repository.is_some() || !plan.is_partial(), "{:#?}", plan.paths);
            untracked(&self.picture()).assert_same_as(&untracked(&point.picture));
        }
        self.repository.iter().for_each(Repository::assert_is_whole);
    }

    fn run(&mut self, session: usize) {
        self.prompt(session);
        for _ in 0..self.rng.usize(1..4) {
            match self.rng.u8(..40) {
                0..12 => self.call(session, "", Effect::Writes(vec![SHARED.into()]), |it| {
                    edit_shared(&it.root, session, &mut it.rng);
                    it.observe(session);
                }),
                12..15 => self.command(session, "npm test", Self::edit_own_part),
                15..18 => self.command(session, "./script", |it| {
                    it.edit(session);
                    it.save_in_editor();
                    it.edit(session);
                }),
                18..21 => self.command(session, "./script", |it| {
                    it.edit(session);
                    it.prompt(session);
                    it.edit(session);
                }),
                21 => self.call_with_slow_writer(session),
                _ => self.command(session, "./script", |it| it.edit(session)),
            }
        }
        self.recorder.stop(ACTORS[session]);
    }

    fn prompt(&mut self, session: usize) {
        self.log.push(format!("{} is prompted", ACTORS[session]));
        self.recorder.prompt(ACTORS[session], format!("Step {}", self.log.len()));
    }

    fn command(&mut self, session: usize, line: &str, work: impl FnOnce(&mut Self)) {
        self.call(session, line, Effect::Unknown, work);
    }

    fn call(
        &mut self,
        session: usize,
        subject: &str,
        effect: Effect,
        work: impl FnOnce(&mut Self),
    ) {
        let call = self.begin_call(session, subject, effect);
        work(self);
        self.recorder.end(ACTORS[session], call.clone());
        self.note(session, &call.id, false, Kind::Call);
    }

    fn begin_call(&mut self, session: usize, subject: &str, effect: Effect) -> Call {
        let call = recorder::call(format!("call-{}", self.log.len()), subject, effect);
        self.log.push(format!("{} is {subject:?}, {:?}", call.id, call.effect));
        self.recorder.begin(ACTORS[session], call.clone());
        self.note(session, &call.id, true, Kind::Call);
        call
    }

    /// The call's end is taken in only after the person has gone on working.
    fn call_with_slow_writer(&mut self, session: usize) {
        let call = self.begin_call(session, "./slow", Effect::Unknown);
        self.edit(session);
        self.recorder.become_busy();
        self.recorder.end(ACTORS[session], call.clone());
        self.edit_own_part();
        self.recorder.catch_up();
        self.note(session, &call.id, false, Kind::Call);
    }

    /// The person's edits, which no editor reports.
    fn edit_own_part(&mut self) {
        edit_in(&self.root.join(ACTORS[PERSON]), &mut self.rng);
        if self.rng.bool() {
            edit_shared(&self.root, PERSON, &mut self.rng);
        }
        self.observe(PERSON);
    }

    fn save_in_editor(&mut self) {
        let file = self.root.join(SHARED);
        self.recorder.type_in(&file);
        edit_shared(&self.root, PERSON, &mut self.rng);
        self.recorder.report_save(&file);
        self.observe(PERSON);
    }

    fn use_git(&mut self) {
        let git = |history: &mut Self, command| {
            history.repository.as_ref().unwrap().run(command);
            history.observe_git();
        };
        if self.rng.u8(..8) == 0 {
            self.log.push("the person commits".into());
            self.is_repository_shared = true;
            return git(self, PERSONS_MOVE);
        }
        self.prompt(0);
        for &command in AGENTS_MOVES[self.rng.usize(..AGENTS_MOVES.len())] {
            self.command(0, command, |it| {
                git(it, command);
                it.observe(0);
            });
        }
        self.recorder.stop(ACTORS[0]);
    }

    fn harm_data(&mut self) {
        let session = self.rng.usize(..2);
        self.prompt(session);
        self.command(session, "./tidy", |it| {
            edit_data(&it.root, session, &mut it.rng);
            it.observe(session);
        });
        self.recorder.stop(ACTORS[session]);
    }

    fn rename_and_take_the_old_name(&mut self) {
        let (session, mut old) = (self.rng.usize(..2), None);
        self.prompt(session);
        self.command(session, "./rename", |it| {
            old = rename(&it.root, &mut it.rng);
            it.observe(session);
        });
        self.recorder.stop(ACTORS[session]);
        old.inspect(|old| take_name(old, &mut self.rng));
        self.observe(PERSON);
    }

    fn edit(&mut self, actor: usize) {
        for _ in 0..self.rng.usize(1..5) {
            match self.rng.u8(..5) {
                0 => edit_shared(&self.root, actor, &mut self.rng),
                _ => edit_anything(&self.root, actor, &mut self.rng),
            }
        }
        self.observe(actor);
    }

    fn edit_as_person(&mut self) {
        if self.rng.u8(..3) == 0 {
            edit_data(&self.root, PERSON, &mut self.rng);
        }
        self.edit(PERSON);
        if self.rng.bool() {
            let mark = self.recorder.mark(ACTORS[0]);
            self.note(0, &mark, false, Kind::ByHand);
        }
    }

    fn go(&mut self, form: Form) {
        let fits =
            |point: &&Point| form != Form::Revert || (point.kind == Kind::Call && !point.before);
        let points: Vec<_> = self.points.iter().filter(fits).cloned().collect();
        let point = &points[self.rng.usize(..points.len())];
        let mut request = self.request(form, point);
        let overwrites = self.rng.u8(..4) == 0;
        if overwrites {
            request.overwrite.push("common".into());
        }
        let (start, git) = (self.picture(), self.git.clone());
        // A revert aims at the state before its call.
        let is_target = |it: &&Point| it.checkpoint == point.checkpoint && it.before;
        let target = match form {
            Form::Revert => self.points.iter().find(is_target).unwrap().clone(),
            _ => point.clone(),
        };
        let (plan, checkpoint) = self.apply(request, Some(&target));
        let end = self.picture();
        let is_undone = |actor: usize| {
            actor == point.session || (point.kind == Kind::ByHand && actor != PERSON)
        };
        if form == Form::Exact {
            self.is_repository_shared = true;
            untracked(&end).assert_same_as(&untracked(&point.picture));
        } else {
            for other in (0..ACTORS.len()).filter(|&actor| !is_undone(actor)) {
                part_of(&end, other).assert_same_as(&part_of(&start, other));
            }
        }
        if !overwrites {
            assert_nothing_moved_is_lost(&end, &start, &target.picture);
        }
        for session in (0..PERSON).filter(|&it| form == Form::Rollback && is_undone(it)) {
            self.assert_rolled_back(session, point, &plan);
        }
        self.note_step_back(&plan, checkpoint, &start, git);
    }

    /// Sometimes it is redone at once, and then this returns true.
    pub fn note_step_back(
        &mut self,
        plan: &Prepared,
        checkpoint: Option<String>,
        start: &Rc<Picture>,
        git: Rc<str>,
    ) -> bool {
        let Some(checkpoint) = checkpoint else { return false };
        let session = self.recorder.session_of(plan);
        let (picture, kind) = (start.clone(), Kind::Operation);
        self.points.push(Point {
            session,
            checkpoint: checkpoint.clone(),
            before: true,
            kind,
            picture,
            git: git.clone(),
        });
        self.note(session, &checkpoint, false, kind);
        self.standing.push(session);
        let is_redone = self.rng.u8(..3) == 0;
        if is_redone {
            self.redo();
            self.picture().assert_same_as(start);
            assert_eq!(self.git, git);
        }
        is_redone
    }

    /// What is not named as left is gone, and a full success leaves nothing of the session's.
    fn assert_rolled_back(&self, session: usize, point: &Point, plan: &Prepared) {
        let end = self.picture();
        let is_own = |path: &Path| path == SHARED || is_own(path, session);
        let mut own = plan.listed().filter(|file| is_own(&file.path.as_path()));
        if !plan.is_partial() || own.all(|file| file.verdict.writes() && file.reason.is_none()) {
            part_of(&end, session).assert_same_as(&part_of(&point.picture, session));
        }
        if plan.is_partial() {
            return;
        }
        let [end, then] = [&end, &point.picture].map(|it| self.model.only_by(session, it));
        if self.is_repository_shared || session != 0 {
            return untracked(&end).assert_same_as(&untracked(&then));
        }
        end.assert_same_as(&then);
        assert_eq!(self.git, point.git);
    }

    fn redo(&mut self) {
        let Some(&session) = self.standing.last() else { return };
        let request =
            GoBack { checkpoint: None, session: None, ..self.request(Form::Redo, &self.points[0]) };
        let (plan, checkpoint) = self.apply(request, None);
        assert!(self.repository.is_some() || plan.gaps.is_empty(), "{:#?}", plan.gaps);
        // It stays next in line only while the person could still choose to overwrite.
        let is_open = |verdict| matches!(verdict, Verdict::Conflict | Verdict::Keep);
        if !plan.listed().any(|file| is_open(file.verdict)) {
            self.standing.pop();
        }
        if let Some(checkpoint) = checkpoint {
            self.note(session, &checkpoint, false, Kind::Operation);
        }
    }

    /// Checks that the preview is what happens, and that no other path is touched.
    pub fn apply(&mut self, request: GoBack, target: Option<&Point>) -> (Prepared, Option<String>) {
        let start = self.picture();
        let preview = self.recorder.preview(&request);
        Picture::of(&self.root).assert_same_as(&start);
        let verdicts: Vec<_> = preview.listed().map(|file| (&file.path, file.verdict)).collect();
        self.log.push(format!(
            "{:?} {:?} before={} {:?} partial={}: {verdicts:?}",
            request.form,
            request.checkpoint,
            request.before,
            [&request.overwrite, &request.hunks],
            preview.is_partial()
        ));
        self.log.push(format!("  in git: {:?} {:?}", preview.git.rows, preview.gaps));
        let wanted = preview.writes().map(|file| {
            (file.path.clone(), [file.now, file.wanted].map(|it| self.recorder.as_read(it)))
        });
        let wanted = Vec::from_iter(wanted);
        let outcome = self.recorder.apply(request, &preview);
        let git = self.git.clone();
        self.observe_git();
        assert!(self.git == git || preview.git.rows.iter().any(|row| row.verdict.writes()));

        let mut expected = states(&start);
        for (path, [now, wanted]) in wanted {
            assert_eq!(expected.remove(&path).unwrap_or(State::Absent), now);
            if wanted != State::Absent {
                expected.insert(path, wanted);
            }
        }
        let end = Picture::of(&self.root);
        assert_eq!(states(&end), expected);
        self.model.assert_no_new_text(&end, &start, target.map(|it| &*it.picture));
        self.take_in(None, end);
        outcome
    }

    pub fn request(&self, form: Form, point: &Point) -> GoBack {
        GoBack {
            folder: self.root.to_str().unwrap().into(),
            form,
            session: Some(ACTORS[point.session].into()),
            checkpoint: Some(point.checkpoint.clone()),
            before: point.before,

            exclude: Vec::from_iter((form == Form::Exact).then(|| PERSONS_DATA.into())),
            ..GoBack::default()
        }
    }

    /// Must follow every edit.
    fn observe(&mut self, actor: usize) {
        self.take_in(Some(actor), Picture::of(&self.root));
    }

    fn take_in(&mut self, actor: Option<usize>, picture: Picture) {
        let name = actor.map_or("written", |actor| ACTORS[actor]);
        self.log.push(format!("  {name}: {:?}", changes(&self.model.last, &picture)));
        self.model.note(actor, picture);
    }

    fn note(&mut self, session: usize, checkpoint: &str, before: bool, kind: Kind) {
        self.log.push(format!("{} {checkpoint} before={before}", ACTORS[session]));
        let (checkpoint, picture, git) = (checkpoint.into(), self.picture(), self.git.clone());
        self.points.push(Point { session, checkpoint, before, kind, picture, git });
    }

    /// Must follow all that may change the repository.
    fn observe_git(&mut self) {
        self.git = self.repository.as_ref().map(Repository::state).unwrap_or_default().into();
    }

    /// As it was last observed. Each preview checks that against the disk.
    pub fn picture(&self) -> Rc<Picture> {
        Rc::clone(&self.model.last)
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The history:\n{}", self.log.join("\n"));
        }
        let _ = fs::remove_dir_all(&self.root);
    }
}

/// A picture in the engine's terms.
fn states(picture: &Picture) -> HashMap<LanePath, State> {
    let state = |node: &Node| match node {
        Node::File { mode, content: Some(content) } => {
            State::File { content: ObjectId::of(content), mode: *mode }
        }
        Node::Folder { mode } => State::Folder { mode: *mode },
        Node::Symlink(target) => {
            State::Symlink { target: ObjectId::of(target.as_os_str().as_encoded_bytes()) }
        }
        _ => panic!("no edit makes {node:?}"),
    };
    picture.0.iter().map(|(path, node)| (LanePath::new(path), state(node))).collect()
}
