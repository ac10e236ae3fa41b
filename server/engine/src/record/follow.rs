//! Reads what an agent has added to its transcripts.

use std::path::{Path, PathBuf};

use super::run_ends::{self, Ending};
use super::unreported_prompt::FreshPrompt;
use super::{calls, queued, typed, unknown};
use crate::agent::{self, Agent, Batch, Cursor};
use crate::error::Result;
use crate::project::Worker;

use crate::timeline::{
    Checkpoint, CheckpointKind, Ingest, IngestMemory, Native, NativeId, PreparedRecord, Run,
    Session, Signal, Thread,
};

/// The most that are kept from one reading. A file that is no transcript at all has one per line.
const MAX_PROBLEMS: usize = 10;

#[derive(Debug, Default)]
pub struct Followed {
    /// How many were new.
    pub records: u64,
    pub problems: Vec<String>,
    /// Reading stopped before the end, to let other work through.
    pub more: bool,
}

/// A bounded part of a transcript, ready to be stored. Reading one needs no worker.
pub struct Part {
    transcript: PathBuf,
    from: Cursor,
    /// Its records have become `records`.
    batch: Batch,
    records: Vec<PreparedRecord>,
}

impl Part {
    pub fn read(agent: &Agent, transcript: &Path, from: Cursor) -> Result<Self> {
        let mut batch = agent.require_transcripts()?.read_transcript(transcript, &from)?;
        let records = PreparedRecord::all(std::mem::take(&mut batch.records))?;
        Ok(Self { transcript: transcript.to_owned(), from, batch, records })
    }

    /// Where the next part begins, if there is one.
    pub fn next(&self) -> Option<Cursor> {
        self.batch.more.then(|| self.batch.cursor.clone())
    }
}

pub fn keep_up(worker: &mut Worker, native: NativeId) -> Result<()> {
    while step(worker, native, None)?.more {}
    Ok(())
}

/// Reads a bounded part. Problems are also reported, since nobody may be listening.
/// `ahead` saves the reading if it is the part that comes next.
pub fn step(worker: &mut Worker, id: NativeId, ahead: Option<Part>) -> Result<Followed> {
    let mut native = Native::get(worker.store(), id)?;
    if Native::is_forgotten(worker.store(), &native.agent, &native.name)? {
        return Ok(Followed::default());
    }
    let mut main = Thread::find_or_add(worker.store(), id, None)?;
    let Ok(agent) = agent::named(&native.agent) else { return Ok(Followed::default()) };
    let mut reader = Reader { agent, ahead, followed: Followed::default(), signals: Vec::new() };
    let Some(transcript) = main.transcript.clone().filter(|path| agent.has_transcript(path)) else {
        return Ok(reader.followed);
    };
    reader.read(worker, &mut native, &mut main, &transcript)?;
    // The main transcript comes first, since it has the calls that subagents are nested in.
    let transcripts = agent.require_transcripts()?;
    let subagents = if reader.followed.more { vec![] } else { transcripts.subagents(&transcript) };
    for subagent in subagents.into_iter().filter(|subagent| !subagent.id.is_empty()) {
        let store = worker.store();
        let mut thread = Thread::find_or_add(store, id, Some(&subagent.id))?;
        if let Some(call) = subagent.call.filter(|_| thread.container.is_none())
            && let Some(container) = Checkpoint::find(store, id, CheckpointKind::Tool, &call)?
        {
            thread.moment = thread.moment.max(container.before);
            thread.nest_in(store, container.id, container.run)?;
        }
        reader.read(worker, &mut native, &mut thread, &subagent.transcript)?;
    }
    reader.signals.into_iter().try_for_each(|signal| act(worker, &native, signal))?;
    reader.followed.problems.truncate(MAX_PROBLEMS);
    reader.followed.problems.iter().for_each(|problem| worker.project.problems.report(problem));
    Ok(reader.followed)
}

struct Reader {
    agent: &'static Agent,
    ahead: Option<Part>,
    followed: Followed,
    signals: Vec<Signal>,
}

impl Reader {
    fn read(
        &mut self,
        worker: &mut Worker,
        native: &mut Native,
        thread: &mut Thread,
        transcript: &Path,
    ) -> Result<()> {
        let cursor = thread.cursor.clone();
        let ahead = self.ahead.take().filter(|it| it.transcript == transcript && it.from == cursor);
        let part = ahead.map_or_else(|| Part::read(self.agent, transcript, cursor), Ok);
        let Part { batch, records, .. } = match part {
            Ok(part) if part.batch.cursor == part.from => return Ok(()),
            Ok(part) => part,
            Err(error) => {
                self.followed.problems.push(error.message);
                return Ok(());
            }
        };
        let own_records = if thread.is_main() && !batch.more { &records[..] } else { &[] };
        let fresh = FreshPrompt::find(worker, self.agent, native, own_records)?;
        let (project, now) = (worker.project.clone(), worker.tick());
        let session = Session::get(worker.store(), native.session)?;
        let (lane, store) = worker.lane_and_store(session.lane)?;
        let (clock, signals) = (&project.clock, &mut self.signals);
        let memory = IngestMemory::default();
        let mut ingest =
            Ingest { store, lane, session: &session, native, thread, clock, now, signals, memory };
        for (index, record) in records.iter().enumerate() {
            let fresh = fresh.as_ref().filter(|prompt| prompt.index == index);
            if let Some(prompt) = fresh {
                ingest.thread.moment = ingest.thread.moment.max(prompt.snapshot);
            }
            let is_new = ingest.add(record)?;
            if is_new && fresh.is_some() {
                FreshPrompt::mark(store, ingest.thread)?;
            }
            self.followed.records += u64::from(is_new);
        }
        if let Some(kind) = &batch.unknown {
            unknown::note_record(&project.home, self.agent, kind);
        }
        self.followed.problems.extend(batch.problems);
        self.followed.more |= batch.more;
        thread.cursor = batch.cursor;
        thread.save(store)?;
        native.save(store)
    }
}

fn act(worker: &mut Worker, native: &Native, signal: Signal) -> Result<()> {
    match signal {
        Signal::CallEnded(id, result, ended) => {
            calls::finish(worker, Checkpoint::get(worker.store(), id)?, &result, None, ended)
        }
        Signal::Interrupted(run)
            if native.run == Some(run) && Run::get(worker.store(), run)?.replying =>
        {
            run_ends::end(worker, native, Ending::Interrupted)
        }
        Signal::Typed(id, ended) => typed::doubt_calls_beside(worker, native, id, ended),
        Signal::Interrupted(_) => Ok(()),
        Signal::PromptDelivered { prompt, may_be_thinking } => {
            queued::delivered(worker, native, prompt, may_be_thinking)
        }
        Signal::SubagentInterrupted(thread, moment) => {
            run_ends::interrupt_subagent(worker, native, thread, moment)
        }
    }
}
