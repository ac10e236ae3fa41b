//! Runs the commands of the user's own rules, when what they wait for has happened.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use turnback_engine::config::{Automation, Config, Trigger};
use turnback_engine::error::Result;
use turnback_engine::project::Project;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{
    Change, Checkpoint, CheckpointId, CheckpointKind, LaneRecord, Note, NoteBody, NoteId, NoteStep,
    Run, Session,
};
use turnback_engine::workspace::LaneId;
use turnback_platform::running::{End, Errors, Running};
use turnback_protocol::EventType;

use super::program::{MAX_OUTPUT_BYTES, excerpt, start};
use super::{Draft, Follower, NOW, Next, record, state_of, text_section};

const KEPT_OUTPUT_BYTES: usize = 256 << 10;

const STOPPED: &str = "the daemon stopped";

pub struct Automations {
    seen: Seen,
    has_recovered: bool,
    /// The oldest first. In each lane only the first is running.
    jobs: Vec<Job>,
}

/// How far triggers have been looked for.
#[derive(Clone, Copy)]
struct Seen {
    /// Commits are found late and sessions are imported, and neither is news from before this.
    since: Moment,
    run_end: Moment,
    checkpoint: CheckpointId,
    note: NoteId,
}

/// Something that a rule may wait for.
#[derive(Clone)]
struct Cause {
    trigger: Trigger,
    lane: LaneId,
    /// Follows "after".
    words: String,
    checkpoint: Option<Checkpoint>,
    changed_files: bool,
}

struct Job {
    rule: Automation,
    cause: Cause,
    topic: String,
    folder: PathBuf,
    session: String,
    program: Option<Running>,
}

impl Automations {
    pub fn new(since: Moment) -> Self {
        Self { seen: Seen::at(since), has_recovered: false, jobs: Vec::new() }
    }

    /// A rule that is still waiting for its turn runs once, for the newest of its triggers.
    fn trigger(&mut self, store: &Store, rule: &Automation, cause: &Cause) -> Result<Draft> {
        let waiting = self.jobs.iter().position(|job| {
            job.program.is_none() && job.rule.name == rule.name && job.cause.lane == cause.lane
        });
        let session = cause.checkpoint.as_ref().map(|it| Session::get(store, it.session));
        let job = Job {
            rule: rule.clone(),
            cause: cause.clone(),
            topic: waiting
                .map_or_else(|| uuid::Uuid::new_v4().to_string(), |at| self.jobs.remove(at).topic),
            folder: LaneRecord::get(store, cause.lane)?.row.root,
            session: session.transpose()?.map(|session| session.name).unwrap_or_default(),
            program: None,
        };
        let draft = job.draft(NoteStep::Triggered, &format!("triggered by {}", cause.words));
        self.jobs.insert(waiting.unwrap_or(self.jobs.len()), job);
        Ok(draft)
    }

    fn advance(&mut self, drafts: &mut Vec<Draft>) {
        let mut taken = Vec::new();
        self.jobs.retain_mut(|job| {
            if taken.contains(&job.cause.lane) {
                return true;
            }
            let ending = match &mut job.program {
                Some(program) => program.poll().map(|end| job.failure(end)),
                None => {
                    job.start().map(|draft| drafts.push(draft)).err().map(|it| Some(it.message))
                }
            };
            let goes_on = ending.is_none();
            drafts.extend(ending.map(|failure| job.ended(failure.as_deref())));
            taken.extend(goes_on.then_some(job.cause.lane));
            goes_on
        });
    }
}

impl Follower for Automations {
    fn round(&mut self, project: &Arc<Project>, config: &Config) -> Result<Next> {
        let rules = config.project(&project.root).map_or(&[][..], |it| &it.automations);
        let mut drafts = Vec::new();
        if !std::mem::replace(&mut self.has_recovered, true) {
            drafts = project.read_stored(cut_short)?;
        }
        // Time limits hold even while the store cannot be read.
        let triggered = match rules {
            [] => {
                self.seen = Seen::at(project.clock.tick());
                Ok(())
            }
            _ => project.read_stored(|store| {
                for cause in self.seen.causes(store)? {
                    let waiting = rules.iter().filter(|rule| rule.on == cause.trigger);
                    for rule in waiting.filter(|it| cause.changed_files || !it.only_if_changed) {
                        drafts.push(self.trigger(store, rule, &cause)?);
                    }
                }
                Ok(())
            }),
        };
        self.advance(&mut drafts);
        if let Err(error) = triggered.and(record(project, drafts, None)) {
            project.problems.report_once(error);
        }
        Ok(if self.jobs.is_empty() { Next::OnNews } else { Next::Soon })
    }

    fn stop(&mut self, project: &Arc<Project>) -> Result<()> {
        let ended = self.jobs.drain(..).map(|mut job| {
            let end = job.program.as_mut().and_then(Running::poll);
            job.ended(end.map_or(Some(STOPPED.into()), |end| job.failure(end)).as_deref())
        });
        record(project, ended.collect(), None).map(drop)
    }
}

impl Seen {
    fn at(since: Moment) -> Self {
        Self { since, run_end: since, checkpoint: CheckpointId(0), note: NoteId(0) }
    }

    fn causes(&mut self, store: &Store) -> Result<Vec<Cause>> {
        let mut causes = Vec::new();
        let mut add = |trigger, lane, words, checkpoint, changed_files| {
            causes.push(Cause { trigger, lane, words, checkpoint, changed_files })
        };
        for run in Run::ended_after(store, self.run_end)? {
            self.run_end = run.ended.unwrap_or(self.run_end);
            let mut steps = Checkpoint::by_agent_in(store, run.id)?;
            if run.title == Run::COMPACTION || !steps.iter().any(|step| step.has_snapshot) {
                continue;
            }
            let ids: Vec<_> = steps.iter().map(|step| step.id).collect();
            let changed_files = !Change::lanes_of(store, &ids)?.is_empty();
            let lane = Session::get(store, run.session)?.lane;
            let words = format!("the end of Run {}", run.number);
            add(Trigger::RunEnd, lane, words, steps.pop(), changed_files);
        }
        for checkpoint in Checkpoint::milestones_after(store, self.checkpoint, self.since)? {
            let quoted = format!("“{}”", checkpoint.summary);
            let (trigger, words) = match checkpoint.kind {
                CheckpointKind::Commit => (Trigger::Commit, format!("the commit {quoted}")),
                CheckpointKind::Rollback => (Trigger::Rollback, quoted),
                _ => (Trigger::SessionEnd, "the end of a session".into()),
            };
            let changed_files = trigger != Trigger::Rollback
                || !Change::lanes_of(store, &[checkpoint.id])?.is_empty();
            add(trigger, checkpoint.lane, words, Some(checkpoint), changed_files);
        }
        for note in Note::after(store, EventType::Conflict, self.note)? {
            self.note = note.id;
            let is_own = note.topic.is_some_and(|topic| !topic.starts_with(Note::OUTSIDE));
            if is_own && note.step == NoteStep::Detected && note.at > self.since {
                add(Trigger::Conflict, note.lane, "a conflict".into(), None, true);
            }
        }
        self.checkpoint = Checkpoint::newest_id(store)?;
        Ok(causes)
    }
}

impl Job {
    fn start(&mut self) -> Result<Draft> {
        let checkpoint = self.cause.checkpoint.as_ref().map_or("", |it| &it.name);
        let variables = [("TURNBACK_SESSION", &*self.session), ("TURNBACK_CHECKPOINT", checkpoint)];
        let argv = [&turnback_engine::process::shell(), "-c", &self.rule.run];
        let limit = Duration::from_secs(self.rule.time_limit);
        self.program = Some(start(&argv, &self.folder, &variables, limit, Errors::InOutput)?);
        Ok(self.draft(NoteStep::Started, "started"))
    }

    fn failure(&self, end: End) -> Option<String> {
        match end {
            End::Exited(status) => (!status.success()).then(|| status.to_string().replace(':', "")),
            End::OutOfTime => Some(format!("over its time limit of {} s", self.rule.time_limit)),
            End::TooMuchOutput => Some(format!("over {} MiB of output", MAX_OUTPUT_BYTES >> 20)),
        }
    }

    fn ended(&self, failure: Option<&str>) -> Draft {
        let (mut note, mut body) = match failure {
            Some(cause) => self.draft(NoteStep::Failed, &format!("failed: {cause}")),
            None => self.draft(NoteStep::Completed, "completed"),
        };
        note.failed = failure.is_some();
        if let Some(program) = &self.program {
            body.facts.push(("Took".into(), format!("{:.1} s", program.elapsed().as_secs_f64())));
            body.sections
                .push(text_section("Output", &excerpt(&program.output(), KEPT_OUTPUT_BYTES)));
        }
        (note, body)
    }

    fn draft(&self, step: NoteStep, news: &str) -> Draft {
        let Self { rule, cause, .. } = self;
        let mut note = note(step, cause.lane, &rule.name, news, &self.topic);
        if let Some(checkpoint) = &cause.checkpoint {
            note = Note { lane: cause.lane, ..note.at_checkpoint(checkpoint) };
        }
        let body = NoteBody::with_facts([
            ("Rule", Some(rule.name.clone())),
            ("Trigger", Some(cause.words.clone())),
            ("Command", Some(rule.run.clone())),
        ]);
        (note, NoteBody { state: json!(rule.name), ..body })
    }
}

fn note(step: NoteStep, lane: LaneId, rule: &str, news: &str, topic: &str) -> Note {
    let summary = format!("Automation “{rule}” {news}");
    let note = Note::new(EventType::Automation, step, lane, &summary, NOW);
    Note { topic: Some(topic.into()), ..note }
}

/// Ends the story of each job that a daemon was killed in.
fn cut_short(store: &Store) -> Result<Vec<Draft>> {
    let mut open = Note::newest_by_topic(store, EventType::Automation)?;
    open.retain(|note| matches!(note.step, NoteStep::Triggered | NoteStep::Started));
    let drafts = open.into_iter().filter_map(|last| {
        let (rule, news): (String, _) = (state_of(store, &last)?, format!("failed: {STOPPED}"));
        let Note { session, run, checkpoint, .. } = last;
        let note = note(NoteStep::Failed, last.lane, &rule, &news, last.topic.as_ref()?);
        Some((Note { failed: true, session, run, checkpoint, ..note }, last.body(store).ok()?))
    });
    Ok(drafts.collect())
}
