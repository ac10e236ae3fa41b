//! Notes that an agent has said something in a shape that this Turnback does not know.
//!
//! A transcript's record is stored like any other. A hook's input belongs to no known project, so the
//! newest are kept in Turnback's home, until anything is forgotten.

use std::fs;
use std::path::PathBuf;

use crate::agent::Agent;
use crate::home::Home;
use crate::time;
use crate::timeline::headline;
use crate::version::version;

const KEPT_INPUTS: usize = 20;

pub(super) fn note_record(home: &Home, agent: &Agent, kind: &str) {
    note(home, agent, &format!("a record of the kind {:?}, which is kept", headline(kind)));
}

pub(super) fn keep_hook_input(home: &Home, agent: &Agent, input: &str) {
    // Anything else is broken, and no newer shape.
    if !serde_json::from_str::<serde_json::Value>(input).is_ok_and(|it| it.is_object()) {
        return;
    }
    let folder = inputs(home).join(agent.name);
    let _ = fs::create_dir_all(&folder);
    let _ = fs::write(folder.join(format!("{}.json", time::now().as_nanosecond())), input);
    let mut kept: Vec<_> =
        fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    kept.sort();
    kept.iter().rev().skip(KEPT_INPUTS).for_each(|old| drop(fs::remove_file(old)));
    note(home, agent, &format!("an event of another shape, which is kept in {}", folder.display()));
}

/// They may quote what is being forgotten.
pub fn forget_hook_inputs(home: &Home) {
    let _ = fs::remove_dir_all(inputs(home));
}

/// What `status` says of the agent, until Turnback is updated.
pub fn warning(home: &Home, agent: &Agent) -> Option<String> {
    let noted = fs::read_to_string(notice(home, agent)).ok()?;
    let what = noted.strip_prefix(version())?.strip_prefix('\n')?;
    Some(format!(
        "{} is newer than this Turnback knows: it has sent {what}. Some steps may be missing. Update Turnback.",
        agent.title
    ))
}

fn note(home: &Home, agent: &Agent, what: &str) {
    let _ = fs::create_dir_all(home.unknown_shapes());
    let _ = fs::write(notice(home, agent), format!("{}\n{what}", version()));
}

fn notice(home: &Home, agent: &Agent) -> PathBuf {
    home.unknown_shapes().join(agent.name)
}

fn inputs(home: &Home) -> PathBuf {
    home.unknown_shapes().join("events")
}
