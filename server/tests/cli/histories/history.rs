//! One history. The model is a picture of the folder at every checkpoint.

use std::collections::HashMap;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::json;
use turnback::store::ObjectId;
use turnback::workspace::LanePath;
use turnback_protocol::{
    ApplyParams, FileKind, FileVersion, Form, GoBack, MarkParams, Outcome, Scope, Verdict, methods,
};

use super::edits::{ACTORS, PERSON, SHARED, edit_anything, edit_shared, lay_out, part_of};
use crate::support::{Editor, Node, Picture, Sandbox};

const STEPS: usize = 14;

pub struct History<'a> {
    editor: &'a mut Editor,
    root: PathBuf,
    rng: Rng,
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
    is_call: bool,
    picture: Picture,
}

impl<'a> History<'a> {
    pub fn new(sandbox: &Sandbox, editor: &'a mut Editor, seed: u64) -> Self {
        let root = sandbox.outside(&format!("history-{seed}"));
        lay_out(&root);
        let log = vec![format!("TURNBACK_TEST_SEED={seed}")];
        Self {
            editor,
            root,
            rng: Rng::with_seed(seed),
            points: Vec::new(),
            standing: Vec::new(),
            log,
        }
    }

    pub fn play(&mut self) {
        self.run(0);
        for _ in 0..STEPS {
            match self.rng.u8(..12) {
                actor @ 0..4 => self.run(usize::from(actor % 2)),
                4 | 5 => self.edit_as_person(),
                6..9 => self.go(Form::Rollback),
                9 => self.go(Form::Revert),
                10 => self.go(Form::Exact),
                _ => self.redo(),
            }
        }
        // Every state that a snapshot has seen can still be had. Most histories try only a few.
        let mut points = self.points.clone();
        self.rng.shuffle(&mut points);
        points.truncate(if self.rng.u8(..16) == 0 { usize::MAX } else { 3 });
        for point in &points {
            let outcome = self.apply(self.request(Form::Exact, point));
            assert!(!outcome.plan.partial, "{outcome:#?}");
            self.picture().assert_same_as(&point.picture);
        }
    }

    fn run(&mut self, session: usize) {
        self.record("Prompt", session, json!({"text": format!("Step {}", self.log.len())}));
        for _ in 0..self.rng.usize(1..4) {
            let (id, by_file_tool) = (format!("call-{}", self.log.len()), self.rng.u8(..3) == 0);
            let writes = by_file_tool.then_some([SHARED]);
            self.record("Call", session, json!({"id": id, "tool": "Tool", "writes": writes}));
            self.note(session, &id, true, true);
            if by_file_tool {
                edit_shared(&self.root, session, &mut self.rng);
            } else {
                self.edit(session);
            }
            self.record("Result", session, json!({"id": id}));
            self.note(session, &id, false, true);
        }
        self.record("Stop", session, json!({}));
    }

    fn edit(&mut self, actor: usize) {
        for _ in 0..self.rng.usize(1..5) {
            match self.rng.u8(..5) {
                0 => edit_shared(&self.root, actor, &mut self.rng),
                _ => edit_anything(&self.root, actor, &mut self.rng),
            }
        }
    }

    fn edit_as_person(&mut self) {
        self.edit(PERSON);
        self.log.push("the person edits".into());
        if self.rng.bool() {
            let params = MarkParams {
                folder: self.folder(),
                session: Some(ACTORS[0].into()),
                message: None,
            };
            let mark = self.editor.request::<methods::Mark>(params);
            self.note(0, &mark.id, false, false);
        }
    }

    fn go(&mut self, form: Form) {
        let fits = |point: &&Point| form != Form::Revert || (point.is_call && !point.before);
        let points: Vec<_> = self.points.iter().filter(fits).cloned().collect();
        let point = &points[self.rng.usize(..points.len())];
        let mut request = self.request(form, point);
        if self.rng.u8(..4) == 0 {
            request.overwrite.push("common".into());
        }
        let start = self.picture();
        let outcome = self.apply(request);
        let end = self.picture();
        if form == Form::Exact {
            end.assert_same_as(&point.picture);
        } else {
            for other in (0..ACTORS.len()).filter(|&actor| actor != point.session) {
                part_of(&end, other).assert_same_as(&part_of(&start, other));
            }
        }
        let is_own = |path: &str| path == SHARED || path.starts_with(ACTORS[point.session]);
        let in_doubt = outcome
            .plan
            .files
            .iter()
            .any(|file| is_own(&file.change.path) && !file.verdict.writes());
        if form == Form::Rollback && !in_doubt {
            part_of(&end, point.session).assert_same_as(&part_of(&point.picture, point.session));
        }
        let Some(checkpoint) = outcome.checkpoint else { return };
        self.points.push(Point {
            checkpoint: checkpoint.clone(),
            before: true,
            is_call: false,
            picture: start.clone(),
            ..*point
        });
        self.note(point.session, &checkpoint, false, false);
        self.standing.push(point.session);
        if self.rng.u8(..3) == 0 {
            self.redo();
            self.picture().assert_same_as(&start);
        }
    }

    fn redo(&mut self) {
        let Some(&session) = self.standing.last() else { return };
        let request =
            GoBack { checkpoint: None, session: None, ..self.request(Form::Redo, &self.points[0]) };
        let outcome = self.apply(request);
        assert_eq!(outcome.plan.gaps, []);
        // It stays next in line only while the person could still choose to overwrite.
        if outcome.plan.files.iter().all(|file| file.verdict != Verdict::Conflict) {
            self.standing.pop();
        }
        if let Some(checkpoint) = outcome.checkpoint {
            self.note(session, &checkpoint, false, false);
        }
    }

    /// Checks that the preview is what happens, and that no other path is touched.
    fn apply(&mut self, request: GoBack) -> Outcome {
        let start = self.picture();
        let preview = self.editor.request::<methods::Preview>(request.clone());
        self.picture().assert_same_as(&start);
        let verdicts: Vec<_> =
            preview.files.iter().map(|file| (&file.change.path, file.verdict)).collect();
        self.log.push(format!(
            "{:?} {:?} before={} {:?}: {verdicts:?}",
            request.form, request.checkpoint, request.before, request.overwrite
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

    fn note(&mut self, session: usize, checkpoint: &str, before: bool, is_call: bool) {
        let picture = self.picture();
        let last = self.points.last().map(|last| &last.picture.0);
        let changed: Vec<_> = picture
            .0
            .iter()
            .filter(|(path, node)| last.is_some_and(|last| last.get(*path) != Some(node)))
            .collect();
        let gone: Vec<_> = last
            .into_iter()
            .flat_map(|last| last.keys())
            .filter(|path| !picture.0.contains_key(*path))
            .collect();
        self.log.push(format!(
            "{} {checkpoint} before={before}: {changed:?}, gone: {gone:?}",
            ACTORS[session]
        ));
        self.points.push(Point {
            session,
            checkpoint: checkpoint.into(),
            before,
            is_call,
            picture,
        });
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
