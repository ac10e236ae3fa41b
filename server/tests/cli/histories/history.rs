//! One history. The model is a picture of the folder at every checkpoint.

use std::collections::HashMap;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::json;
use turnback_engine::store::ObjectId;
use turnback_engine::workspace::LanePath;
use turnback_protocol::{
    ApplyParams, FileKind, FileVersion, FolderParams, Form, GoBack, MarkParams, Outcome, Preview,
    Scope, Verdict, methods,
};

use super::edits::{
    ACTORS, PERSON, SHARED, edit_anything, edit_in, edit_shared, lay_out, part_of, rename,
    take_name,
};
use super::model::{Model, assert_nothing_moved_is_lost, untracked};
use super::repository::{AGENTS_MOVES, PERSONS_MOVE, Repository};
use crate::support::{Editor, Node, Picture, Sandbox};

const STEPS: usize = 14;

pub struct History<'a> {
    sandbox: &'a Sandbox,
    editor: &'a mut Editor,
    root: PathBuf,
    /// In a third of the histories. The first session and the person use it.
    repository: Option<Repository>,
    /// The person has committed, or has had git's results written over by restoring everything.
    is_repository_shared: bool,
    rng: Rng,
    model: Model,
    points: Vec<Point>,
    /// The rollbacks and reverts that have not been redone, with the session of each.
    standing: Vec<usize>,
    /// What has happened, for when a check fails.
    log: Vec<String>,
}

#[derive(Clone)]
struct Point {
    session: usize,
    checkpoint: String,
    before: bool,
    kind: Kind,
    picture: Picture,
    head: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Call,
    /// Going back to one undoes every session's work.
    ByHand,
    Operation,
}

impl<'a> History<'a> {
    pub fn new(sandbox: &'a Sandbox, editor: &'a mut Editor, seed: u64) -> Self {
        let root = sandbox.outside(&format!("history-{seed}"));
        lay_out(&root);
        Self {
            sandbox,
            editor,
            repository: seed.is_multiple_of(3).then(|| Repository::lay_out(sandbox, &root)),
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
            match self.rng.u8(..14) {
                actor @ 0..4 => self.run(usize::from(actor % 2)),
                4 | 5 => self.edit_as_person(),
                6..9 => self.go(Form::Rollback),
                9 => self.go(Form::Revert),
                10 => self.go(Form::Exact),
                11 => self.redo(),
                12 if self.repository.is_some() => self.use_git(),
                _ => self.rename_and_take_the_old_name(),
            }
        }
        // Every state that a snapshot has seen can still be had. Most histories try only a few.
        let mut points = self.points.clone();
        self.rng.shuffle(&mut points);
        points.truncate(if self.rng.u8(..16) == 0 { usize::MAX } else { 3 });
        for point in &points {
            let outcome = self.apply(self.request(Form::Exact, point), Some(point));
            assert!(self.repository.is_some() || !outcome.plan.partial, "{outcome:#?}");
            untracked(&self.picture()).assert_same_as(&untracked(&point.picture));
        }
    }

    fn run(&mut self, session: usize) {
        self.prompt(session);
        for _ in 0..self.rng.usize(1..4) {
            let script = json!({"subject": "./script"});
            match self.rng.u8(..40) {
                0..12 => self.call(session, json!({"writes": [SHARED]}), |it| {
                    edit_shared(&it.root, session, &mut it.rng);
                    it.observe(Some(session));
                }),
                12..15 => self.call(session, json!({"subject": "npm test"}), Self::edit_own_part),
                15..18 => self.call(session, script, |it| {
                    it.edit(session);
                    it.save_in_editor();
                    it.edit(session);
                }),
                18..21 => self.call(session, script, |it| {
                    it.edit(session);
                    it.prompt(session);
                    it.edit(session);
                }),
                21 => self.call_with_slow_writer(session),
                _ => self.call(session, script, |it| it.edit(session)),
            }
        }
        self.record("Stop", session, json!({}));
    }

    fn prompt(&mut self, session: usize) {
        self.log.push(format!("{} is prompted", ACTORS[session]));
        self.record("Prompt", session, json!({"text": format!("Step {}", self.log.len())}));
    }

    fn call(&mut self, session: usize, call: serde_json::Value, work: impl FnOnce(&mut Self)) {
        let id = self.begin_call(session, call);
        work(self);
        self.record("Result", session, json!({"id": id}));
        self.note(session, &id, false, Kind::Call);
    }

    fn begin_call(&mut self, session: usize, mut call: serde_json::Value) -> String {
        let id = format!("call-{}", self.log.len());
        self.log.push(format!("{id} is {call}"));
        (call["id"], call["tool"]) = (id.clone().into(), "Tool".into());
        self.record("Call", session, call);
        self.note(session, &id, true, Kind::Call);
        id
    }

    /// The call's end is taken in only after the person has gone on working.
    fn call_with_slow_writer(&mut self, session: usize) {
        let id = self.begin_call(session, json!({"subject": "./slow"}));
        self.edit(session);
        self.sandbox.while_busy(|| {
            self.record("Result", session, json!({"id": id}));
            self.edit_own_part();
        });
        self.editor.request::<methods::Status>(FolderParams { folder: self.folder() });
        self.note(session, &id, false, Kind::Call);
    }

    /// The person's edits, which no editor reports.
    fn edit_own_part(&mut self) {
        edit_in(&self.root.join(ACTORS[PERSON]), &mut self.rng);
        if self.rng.bool() {
            edit_shared(&self.root, PERSON, &mut self.rng);
        }
        self.observe(Some(PERSON));
    }

    fn save_in_editor(&mut self) {
        let (file, folder) = (self.root.join(SHARED), self.folder());
        let file = file.to_str().unwrap();
        self.editor.type_text(file, "");
        self.editor.request::<methods::Status>(FolderParams { folder: folder.clone() });
        edit_shared(&self.root, PERSON, &mut self.rng);
        self.editor.report_save(file, &self.sandbox.read(file));
        self.editor.request::<methods::Status>(FolderParams { folder });
        self.observe(Some(PERSON));
    }

    fn use_git(&mut self) {
        let git = |history: &mut Self, command| history.repository.as_ref().unwrap().run(command);
        if self.rng.u8(..5) == 0 {
            self.log.push("the person commits".into());
            self.is_repository_shared = true;
            return drop(git(self, PERSONS_MOVE));
        }
        self.prompt(0);
        for &command in AGENTS_MOVES[self.rng.usize(..AGENTS_MOVES.len())] {
            self.call(0, json!({"subject": command}), |it| {
                git(it, command);
                it.observe(Some(0));
            });
        }
        self.record("Stop", 0, json!({}));
    }

    fn rename_and_take_the_old_name(&mut self) {
        let (session, mut old) = (self.rng.usize(..2), None);
        self.prompt(session);
        self.call(session, json!({"subject": "./rename"}), |it| {
            old = rename(&it.root, &mut it.rng);
            it.observe(Some(session));
        });
        self.record("Stop", session, json!({}));
        old.inspect(|old| take_name(old, &mut self.rng));
        self.observe(Some(PERSON));
    }

    fn edit(&mut self, actor: usize) {
        for _ in 0..self.rng.usize(1..5) {
            match self.rng.u8(..5) {
                0 => edit_shared(&self.root, actor, &mut self.rng),
                _ => edit_anything(&self.root, actor, &mut self.rng),
            }
        }
        self.observe(Some(actor));
    }

    fn edit_as_person(&mut self) {
        self.edit(PERSON);
        if self.rng.bool() {
            let params = MarkParams {
                folder: self.folder(),
                session: Some(ACTORS[0].into()),
                message: None,
            };
            let mark = self.editor.request::<methods::Mark>(params);
            self.note(0, &mark.id, false, Kind::ByHand);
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
        let start = self.picture();
        // A revert aims at the state before its call.
        let is_target = |it: &&Point| it.checkpoint == point.checkpoint && it.before;
        let target = match form {
            Form::Revert => self.points.iter().find(is_target).unwrap().clone(),
            _ => point.clone(),
        };
        let outcome = self.apply(request, Some(&target));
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
            self.assert_rolled_back(session, point, &outcome.plan);
        }
        let Some(checkpoint) = outcome.checkpoint else { return };
        self.points.push(Point {
            checkpoint: checkpoint.clone(),
            before: true,
            kind: Kind::Operation,
            head: self.head(),
            picture: start.clone(),
            ..*point
        });
        self.note(point.session, &checkpoint, false, Kind::Operation);
        self.standing.push(point.session);
        if self.rng.u8(..3) == 0 {
            self.redo();
            self.picture().assert_same_as(&start);
        }
    }

    /// What is not named as left is gone, and a full success leaves nothing of the session's.
    fn assert_rolled_back(&self, session: usize, point: &Point, plan: &Preview) {
        let end = self.picture();
        let is_own = |path: &str| path == SHARED || path.starts_with(ACTORS[session]);
        let mut own = plan.files.iter().filter(|file| is_own(&file.change.path));
        if !plan.partial || own.all(|file| file.verdict.writes() && file.reason.is_none()) {
            part_of(&end, session).assert_same_as(&part_of(&point.picture, session));
        }
        if plan.partial {
            return;
        }
        let [end, then] = [&end, &point.picture].map(|it| self.model.only_by(session, it));
        if self.is_repository_shared || session != 0 {
            return untracked(&end).assert_same_as(&untracked(&then));
        }
        end.assert_same_as(&then);
        assert_eq!(self.head(), point.head);
    }

    fn redo(&mut self) {
        let Some(&session) = self.standing.last() else { return };
        let request =
            GoBack { checkpoint: None, session: None, ..self.request(Form::Redo, &self.points[0]) };
        let outcome = self.apply(request, None);
        assert!(self.repository.is_some() || outcome.plan.gaps.is_empty(), "{outcome:#?}");
        // It stays next in line only while the person could still choose to overwrite.
        let is_open = |verdict| matches!(verdict, Verdict::Conflict | Verdict::Keep);
        if !outcome.plan.files.iter().any(|file| is_open(file.verdict)) {
            self.standing.pop();
        }
        if let Some(checkpoint) = outcome.checkpoint {
            self.note(session, &checkpoint, false, Kind::Operation);
        }
    }

    /// Checks that the preview is what happens, and that no other path is touched.
    fn apply(&mut self, request: GoBack, target: Option<&Point>) -> Outcome {
        let start = self.picture();
        let preview = self.editor.request::<methods::Preview>(request.clone());
        self.picture().assert_same_as(&start);
        let verdicts: Vec<_> =
            preview.files.iter().map(|file| (&file.change.path, file.verdict)).collect();
        self.log.push(format!(
            "{:?} {:?} before={} {:?} partial={}: {verdicts:?}",
            request.form, request.checkpoint, request.before, request.overwrite, preview.partial
        ));
        let outcome =
            self.editor.request::<methods::Apply>(ApplyParams { request, preview: preview.id });

        let mut expected = versions(&start);
        for file in preview.files.iter().filter(|file| file.verdict.writes()) {
            assert_eq!(expected.remove(&file.change.path), file.change.before);
            expected
                .extend(file.change.after.clone().map(|after| (file.change.path.clone(), after)));
        }
        assert_eq!(versions(&self.picture()), expected);
        self.model.assert_no_new_text(&self.picture(), &start, target.map(|it| &it.picture));
        self.observe(None);
        outcome
    }

    fn request(&self, form: Form, point: &Point) -> GoBack {
        GoBack {
            folder: self.folder(),
            form,
            session: Some(ACTORS[point.session].into()),
            checkpoint: Some(point.checkpoint.clone()),
            before: point.before,
            lane: None,
            scope: Scope::Both,
            paths: Vec::new(),
            exclude: Vec::new(),
            include: Vec::new(),
            overwrite: Vec::new(),
        }
    }

    fn record(&mut self, what: &str, session: usize, mut params: serde_json::Value) {
        (params["folder"], params["session"]) = (self.folder().into(), ACTORS[session].into());
        let answer = self.editor.call(&format!("turnback/record{what}"), params);
        assert!(answer["error"].is_null(), "{answer}");
    }

    fn observe(&mut self, actor: Option<usize>) {
        let changes = self.model.note(actor, self.picture());
        self.log.push(format!("  {}: {changes}", actor.map_or("written", |actor| ACTORS[actor])));
    }

    fn note(&mut self, session: usize, checkpoint: &str, before: bool, kind: Kind) {
        self.log.push(format!("{} {checkpoint} before={before}", ACTORS[session]));
        let (checkpoint, picture, head) = (checkpoint.into(), self.picture(), self.head());
        self.points.push(Point { session, checkpoint, before, kind, picture, head });
    }

    fn head(&self) -> Option<String> {
        self.repository.as_ref().map(Repository::head)
    }

    fn folder(&self) -> String {
        self.root.to_str().unwrap().into()
    }

    fn picture(&self) -> Picture {
        Picture::of(&self.root)
    }
}

impl Drop for History<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The history:\n{}", self.log.join("\n"));
        }
    }
}

/// A picture in the protocol's terms.
fn versions(picture: &Picture) -> HashMap<String, FileVersion> {
    let version = |node: &Node| {
        let (kind, mode, content) = match node {
            Node::File { mode, content } => {
                (FileKind::File, Some(*mode), content.as_ref().map(|it| it.to_vec()))
            }
            Node::Folder { mode } => (FileKind::Folder, Some(*mode), None),
            Node::Symlink(target) => {
                (FileKind::Symlink, None, Some(target.as_os_str().as_encoded_bytes().into()))
            }
            Node::Special => (FileKind::NotCaptured, None, None),
        };
        FileVersion {
            kind,
            mode,
            content: content.map(|content| ObjectId::of(&content).to_string()),
        }
    };
    picture.0.iter().map(|(path, node)| (LanePath::new(path).to_string(), version(node))).collect()
}
