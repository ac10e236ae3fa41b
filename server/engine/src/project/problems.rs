//! Faults that no client was there to hear about. `turnback status` shows them, also after a restart.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::PathBuf;

use parking_lot::Mutex;
use turnback_protocol::Problem;

const MAX_PROBLEMS: usize = 50;
const MAX_CHARACTERS: usize = 1000;

pub struct Problems {
    file: PathBuf,
    recent: Mutex<Vec<Problem>>,
    reported_once: Mutex<HashSet<String>>,
}

impl Problems {
    pub fn load(file: PathBuf) -> Self {
        let recent = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self {
            file,
            recent: Mutex::new(recent.unwrap_or_default()),
            reported_once: Mutex::default(),
        }
    }

    /// For maintenance, which is tried again and again, and may fail in the same way each time.
    pub fn report_once(&self, problem: impl Display) {
        if self.reported_once.lock().insert(problem.to_string()) {
            self.report(problem);
        }
    }

    pub fn report(&self, problem: impl Display) {
        let message: String = problem.to_string().chars().take(MAX_CHARACTERS).collect();
        let mut recent = self.recent.lock();
        let time = jiff::Timestamp::now().to_string();
        if let Some(last) = recent.last_mut().filter(|last| last.message == message) {
            last.time = time;
            return;
        }
        tracing::warn!("{}", message.escape_debug());
        recent.retain(|earlier| earlier.message != message);
        recent.push(Problem { time, message });
        let excess = recent.len().saturating_sub(MAX_PROBLEMS);
        recent.drain(..excess);
        // The problem may well be that the disk is full. It is still in memory.
        let _ = serde_json::to_vec(&*recent).map(|json| std::fs::write(&self.file, json));
    }

    /// The newest last.
    pub fn recent(&self) -> Vec<Problem> {
        self.recent.lock().clone()
    }
}
