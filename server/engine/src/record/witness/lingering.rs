//! Commands that have answered and may still be running: background tasks, and what an interrupt or
//! a `&` has left behind. An agent that stops a task often kills only its shell.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use turnback_platform::process;
use turnback_protocol::Process;

use crate::agent;
use crate::error::Result;
use crate::process::lives;
use crate::project::Worker;
use crate::store::Store;
use crate::time;
use crate::timeline::{Checkpoint, CheckpointId, Footprint, Native, NativeId, Run};
use crate::workspace::{Lane, LaneRow};

/// How long a task is taken to go on after its agent has said that it is over, if no process shows it.
const STOPPING_TIME: Duration = Duration::from_secs(10);

/// Some systems tell a process's start to the second only.
const START_PRECISION: Duration = Duration::from_secs(1);

const MAX_GENERATIONS: usize = 64;

#[derive(Default)]
pub struct Lingering(Vec<Lingerer>);

struct Lingerer {
    call: CheckpointId,
    began: Timestamp,
    root: PathBuf,
    footprint: Footprint,
    stage: Stage,
    native: Option<Native>,
    /// The last one that was found.
    process: Option<Process>,
}

#[derive(Clone, Copy)]
pub enum Stage {
    /// This session counts it among its background tasks.
    Task(NativeId),
    /// Its line ended then, without waiting for it.
    Detached(Timestamp),
    /// Its line ended then, and a script in it may have started something that goes on.
    Ended(Timestamp),
    /// The person stopped it then.
    Interrupted(Timestamp),
    /// The agent gave the task up then.
    Stopped(Timestamp),
}

impl Lingering {
    pub fn add(&mut self, worker: &Worker, call: &Checkpoint, stage: Stage) -> Result<()> {
        let mut lingerer = Lingerer {
            call: call.id,
            began: worker.project.clock.time_of(call.before),
            root: LaneRow::get(worker.store(), call.lane)?.root,
            footprint: call.call.as_ref().and_then(|it| it.footprint.clone()).unwrap_or_default(),
            stage,
            native: Run::get(worker.store(), call.run)?
                .native
                .map(|id| Native::get(worker.store(), id))
                .transpose()?,
            process: None,
        };
        if !self.has(call.id)
            && (matches!(stage, Stage::Task(_)) || lingerer.find_process().is_some())
        {
            self.0.push(lingerer);
        }
        Ok(())
    }

    pub fn has(&self, call: CheckpointId) -> bool {
        self.0.iter().any(|lingerer| lingerer.call == call)
    }

    /// Notes which tasks the agents have given up.
    pub fn review(&mut self, store: &Store) -> Result<()> {
        for lingerer in &mut self.0 {
            let Stage::Task(id) = lingerer.stage else { continue };
            if !Native::all_open(store)?.iter().any(|it| it.id == id && it.background) {
                lingerer.stage = Stage::Stopped(time::now());
                lingerer.find_process();
            }
        }
        Ok(())
    }

    /// For a snapshot of `lane` that has just been taken: its calls, each with when it was over, if that
    /// is known. One that is over by now is given for the last time.
    pub fn calls(
        &mut self,
        store: &Store,
        lane: &Lane,
    ) -> Result<Vec<(Checkpoint, Option<Timestamp>)>> {
        self.review(store)?;
        let (mut calls, mut over) = (Vec::new(), Vec::new());
        for lingerer in self.0.iter_mut().filter(|it| it.root == lane.root()) {
            let end = lingerer.end();
            over.extend(end.filter(|end| *end <= time::now()).map(|_| lingerer.call));
            // Its session may have been forgotten.
            let call = Checkpoint::with_id(store, lingerer.call)?;
            calls.extend(call.map(|call| (call, end)));
        }
        self.0.retain(|lingerer| !over.contains(&lingerer.call));
        Ok(calls)
    }

    /// The process that a call has left running, and whether it was meant to have stopped.
    pub fn process_of(&mut self, call: CheckpointId) -> Option<(u32, bool)> {
        let lingerer = self.0.iter_mut().find(|lingerer| lingerer.call == call)?;
        let was_stopped = matches!(lingerer.stage, Stage::Stopped(_) | Stage::Interrupted(_));
        Some((lingerer.find_process()?.pid, was_stopped))
    }
}

impl Lingerer {
    fn end(&mut self) -> Option<Timestamp> {
        match self.stage {
            Stage::Task(_) => None,
            Stage::Stopped(at) if self.process.is_none() => Some(at + STOPPING_TIME),
            _ => self.find_process().is_none().then(time::now),
        }
    }

    /// One that runs in the lane, was started in time, and shows one of the commands or has broken away.
    fn find_process(&mut self) -> Option<Process> {
        if self.process.is_some_and(lives) {
            return self.process;
        }
        let now = time::now();
        let latest_start = match self.stage {
            Stage::Task(_) => now,
            Stage::Detached(at)
            | Stage::Ended(at)
            | Stage::Interrupted(at)
            | Stage::Stopped(at) => at,
        };
        let starts = self.began - START_PRECISION..=latest_start + START_PRECISION;
        let is_its_own = |(pid, _): &(u32, _)| {
            process::invocation(*pid).is_some_and(|(folder, words)| {
                let is_shown =
                    !matches!(self.stage, Stage::Ended(_)) && self.footprint.is_shown_by(&words);
                folder.starts_with(&self.root) && (is_shown || self.has_broken_away(*pid))
            })
        };
        let recent = process::younger_than(now.duration_since(*starts.start()).unsigned_abs());
        let others = recent.into_iter().filter(|(pid, _)| *pid != std::process::id());
        let mut in_time = others.filter(|(_, info)| starts.contains(&(now - process::age(info))));
        let (pid, info) = in_time.find(is_its_own)?;
        self.process = Some(Process { pid, started: info.started });
        self.process
    }

    /// Whether the process has the session's id from the agent, and is no longer its descendant.
    fn has_broken_away(&self, pid: u32) -> bool {
        let Some(native) = &self.native else { return false };
        let (Ok(agent), Some(own)) = (agent::named(&native.agent), native.process) else {
            return false;
        };
        let has_id = |name: &&str| process::has_variable(pid, &format!("{name}={}", native.name));
        let line = std::iter::successors(Some(pid), |&pid| Some(process::info(pid)?.parent));
        agent.session_variables.iter().any(has_id)
            && !line.take(MAX_GENERATIONS).any(|it| it == own.pid)
    }
}
