//! An engine for one history's folder, told and asked what the daemon would tell and ask it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use turnback_engine::agent::{Environment, OTHER};
use turnback_engine::home::Home;
use turnback_engine::project::{ClientId, Engine, Place};
use turnback_engine::record;
use turnback_engine::rollback::{self, Applied, Prepared};
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Effect, HookEvent, HookKind, Limits, Outcome,
};
use turnback_engine::workspace::State;
use turnback_protocol::{GoBack, RunOutcome};

/// While this file is in the batch's folder, the writer takes nothing in.
pub const BUSY: &str = "busy";

const EDITOR: ClientId = ClientId(1);

pub struct Recorder {
    engine: Engine,
    place: Place,
    busy: PathBuf,
}

impl Recorder {
    /// `batch` is the folder in which the histories of this process keep their stores.
    pub fn new(batch: &Path, root: &Path) -> Self {
        let engine = Engine::new(Home::create(&batch.join("turnback")).unwrap(), |_| Box::new(()));
        let place = engine.place(root.to_str().unwrap()).unwrap();
        Self { engine, place, busy: batch.join(BUSY) }
    }

    pub fn prompt(&self, session: &str, text: String) {
        self.record(session, HookKind::Prompted { id: None, text });
    }

    pub fn begin(&self, session: &str, call: Call) {
        self.record(session, HookKind::CallStarted(call));
    }

    pub fn end(&self, session: &str, call: Call) {
        let result = CallResult { status: CallStatus::Done, output: String::new(), subagent: None };
        self.record(session, HookKind::BatchEnded(vec![(call, result)]));
    }

    pub fn stop(&self, session: &str) {
        let outcome = Outcome::new(RunOutcome::Completed, None);
        self.record(session, HookKind::Stopped { background: None, outcome });
    }

    fn record(&self, session: &str, kind: HookKind) {
        let event = HookEvent {
            session: session.into(),
            cwd: self.place.root.clone(),
            transcript: None,
            subagent: None,
            model: None,
            limits: Limits::default(),
            kind,
        };
        record::record_event(&self.place, OTHER, event, None, Arc::default()).unwrap();
    }

    /// Returns the name of the checkpoint.
    pub fn mark(&self, session: &'static str) -> String {
        let root = self.place.root.clone();
        let job = move |worker: &mut _| record::mark(worker, &root, Some(session), "Checkpoint");
        self.place.project.run(job).unwrap().name
    }

    pub fn type_in(&self, file: &Path) {
        self.engine.note_edit(EDITOR, file);
        self.catch_up();
    }

    pub fn report_save(&self, file: &Path) {
        self.engine.note_save(EDITOR, file, Some(fs::read_to_string(file).unwrap()));
        self.catch_up();
    }

    /// As under a long job, an event waits for a while and then lets its agent go on.
    pub fn become_busy(&self) {
        fs::write(&self.busy, "").unwrap();
    }

    /// Returns once all that has been reported is taken in.
    pub fn catch_up(&self) {
        let _ = fs::remove_file(&self.busy);
        self.place.project.run(|worker| worker.catch_up()).unwrap();
    }

    /// A protected file's state as if it were a source's.
    pub fn as_read(&self, state: State) -> State {
        self.place.project.read_stored(|store| state.as_read(store)).unwrap()
    }

    pub fn preview(&self, request: &GoBack) -> Prepared {
        rollback::preview(&self.place, request).unwrap()
    }

    /// Returns what was carried out, and the name of its checkpoint if there was anything to do.
    pub fn apply(&self, request: GoBack, preview: &Prepared) -> (Prepared, Option<String>) {
        let environment = Environment::default();
        match rollback::apply(&self.place, &environment, &request, &preview.id).unwrap() {
            Applied::Done(plan, done) => (plan, done.checkpoint),
            Applied::Stale(plan) => panic!("the plan has changed to {:#?}", plan.paths),
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.busy);
        self.engine.finish();
        let _ = fs::remove_dir_all(self.place.project.store.parent().unwrap());
    }
}

/// A command, or with an `effect` that names what it writes, a file tool.
pub fn call(id: String, subject: &str, effect: Effect) -> Call {
    Call {
        id,
        tool: "Tool".into(),
        input: Default::default(),
        subject: subject.into(),
        is_command: effect == Effect::Unknown,
        effect,
        inside: None,
    }
}
