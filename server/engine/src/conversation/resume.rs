//! Writes a new native session that holds a conversation. Every way of resuming comes down to this.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use turnback_protocol::{InEditor, Launch};

use super::context;
use crate::agent::{self, Agent, Cursor, Environment, History, Start, Written};
use crate::error::{Context, Error, ErrorCode, Result};
use crate::home::HOME_VARIABLE;
use crate::project::{Project, Worker};
use crate::store::{Moment, Store};
use crate::timeline::{
    CheckpointKind, ContextEdit, Conversation, Limits, Native, Position, Run, Seed, Session,
    Thread, Timeline, Turn, headline,
};
use crate::workspace::{LaneRow, resolve, unspell};

/// What the new session is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Given {
    /// The agent's own records, or plain text if they are another agent's.
    History,
    Brief,
}

/// What the person wants sent as soon as the agent starts.
#[derive(Default)]
pub struct FirstPrompt {
    pub text: Option<String>,
    pub attachments: Vec<PathBuf>,
}

impl FirstPrompt {
    pub fn new(text: Option<String>, attachments: &[String]) -> Result<Self> {
        let attachments: Vec<_> = attachments.iter().map(|file| unspell(file)).collect();
        let is_missing = |file: &&PathBuf| !file.is_absolute() || !file.is_file();
        if let Some(missing) = attachments.iter().find(is_missing) {
            let hint = "Attach a text file or an image that exists.";
            return Err(Error::bad_input(format!("{} is not a file", missing.display()), hint));
        }
        let text = text.filter(|text| !text.trim().is_empty());
        let stand_in = (!attachments.is_empty()).then(|| "Read what is attached.".into());
        Ok(Self { text: text.or(stand_in), attachments })
    }

    pub(super) fn start(&self, compact_at: Option<u64>) -> Start<'_> {
        Start { prompt: self.text.as_deref(), attachments: &self.attachments, compact_at }
    }
}

/// An agent that cannot resume is refused.
pub fn agent_of(session: &Session) -> Result<&'static Agent> {
    let Ok(agent) = agent::named(&session.agent) else {
        let message = format!("Session {} has no agent that Turnback can start", session.name);
        let hint = "Hand it over to one with `turnback continue --agent`.";
        return Err(Error::new(ErrorCode::NotRecorded, message, hint));
    };
    agent.require_resume().map(|_| agent)
}

/// Also moves the session's head to where the new native session starts.
pub fn resume_at(
    store: &Store,
    environment: &Environment,
    session: &Session,
    position: Option<Position>,
    given: Given,
) -> Result<Native> {
    let agent = agent_of(session)?;
    let resume = agent.require_resume()?;
    let lane = LaneRow::get(store, session.lane)?;
    let cwd =
        folder_in(store, &lane, position)?.filter(|cwd| cwd.is_dir()).unwrap_or(lane.root.clone());
    let conversation = Conversation::at(store, position)?;
    let turns = match given {
        Given::History if conversation.is_all_by(store, agent.name)? => Vec::new(),
        Given::History => context::turns(store, &conversation)?,
        Given::Brief => {
            let head = LaneRow::head_at(store, lane.id, Moment::END)?;
            vec![context::brief(store, &conversation, &lane.root, head.as_ref())?]
        }
    };
    let (written, start) = match position.filter(|_| !turns.is_empty()) {
        Some(position) => {
            let written = resume.write(environment, History::Text(&turns, &cwd))?;
            let start = seed(store, agent, &written, &turns, position)?;
            (written, Some(start))
        }
        None => {
            require_saved(store, agent, &conversation)?;
            let transcript = conversation.transcript(store)?;
            let (records, calls) = (transcript.records, transcript.calls);
            let intact = transcript.intact.unwrap_or(records.len());
            let conversation = agent::Conversation { records, intact, calls, cwd: cwd.clone() };
            (resume.write(environment, History::Own(&conversation))?, position)
        }
    };
    let added = Native::add(store, session.id, agent.name, &written.session)?;
    let native = Native { start, cwd: Some(cwd), ..added };
    native.save(store)?;
    let main = Thread::find_or_add(store, native.id, None)?;
    Thread { transcript: Some(written.transcript), cursor: written.cursor, ..main }.save(store)?;
    Session::move_head(store, session.id, start)?;
    Ok(native)
}

/// An editor saves a run whole, and in its own time. Once it has closed, no more is to come.
pub fn require_saved(store: &Store, agent: &Agent, conversation: &Conversation) -> Result<()> {
    let last_prompt = conversation.items().rfind(|item| item.kind == CheckpointKind::Prompt);
    let Some(unsaved) = last_prompt.filter(|it| agent.is_part_of_editor && it.record.is_none())
    else {
        return Ok(());
    };
    let native = Run::get(store, unsaved.run)?.native;
    if !Native::all_open(store)?.iter().any(|open| Some(open.id) == native) {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::NotYetWritten,
        format!(
            "{} has not saved this run yet, which it does within a minute of its end",
            agent.title
        ),
        "Try again then, or from the editor's Timeline with that chat showing.",
    ))
}

/// The folder of `lane` that stands for the one in which the conversation was held.
fn folder_in(store: &Store, lane: &LaneRow, position: Option<Position>) -> Result<Option<PathBuf>> {
    let Some(cwd) = Native::started_in(store, position)?.map(|cwd| resolve(&cwd)) else {
        return Ok(None);
    };
    let lanes = LaneRow::all(store)?;
    let below = lanes.iter().filter_map(|lane| cwd.strip_prefix(&lane.root).ok());
    let below = below.min_by_key(|below| below.as_os_str().len());
    Ok(below.map(|below| lane.root.join(below).components().collect()))
}

/// Keeps the records that were written, so that later cuts of this session can begin with them.
fn seed(
    store: &Store,
    agent: &Agent,
    written: &Written,
    turns: &[Turn],
    position: Position,
) -> Result<Position> {
    let (mut records, mut cursor, mut more) = (Vec::new(), Cursor::default(), true);
    while more {
        let batch = agent.require_transcripts()?.read_transcript(&written.transcript, &cursor)?;
        for record in &batch.records {
            records.push(store.put(&record.raw)?);
        }
        (cursor, more) = (batch.cursor, batch.more);
    }
    let text = store.put(&serde_json::to_vec(turns).could_not(|| "store the history")?)?;
    let seed = Seed { through: position.run, turns: text, agent: agent.name.into(), records };
    ContextEdit { seed: Some(seed), tokens: context::tokens_in(turns), ..ContextEdit::default() }
        .make_at(store, position)
}

/// The native session as its agent knows it.
pub fn written(store: &Store, native: &Native) -> Result<Written> {
    let thread = Thread::find_or_add(store, native.id, None)?;
    let (cwd, transcript) = (native.cwd.clone(), thread.transcript.unwrap_or_default());
    let empty = Written::new(native.name.clone(), &cwd.unwrap_or_default(), transcript);
    Ok(Written { cursor: thread.cursor, ..empty })
}

/// Has the agent list the native session that was last written for a session.
pub fn add_to_list(project: &Arc<Project>, environment: &Environment, session: &str) -> Result<()> {
    let newest = project.run(|worker| {
        let store = worker.store();
        let native =
            Native::of_session(store, Session::find(store, Some(session), None)?.id)?.pop();
        native.map(|native| Ok((written(store, &native)?, native.agent))).transpose()
    })?;
    let Some((written, agent)) = newest else { return Ok(()) };
    let resume = agent::named(&agent).ok().and_then(|agent| agent.resume);
    resume.map_or(Ok(()), |resume| resume.add_to_list(environment, &written))
}

pub fn launch(
    worker: &Worker,
    environment: &Environment,
    native: &Native,
    prompt: &FirstPrompt,
) -> Result<Launch> {
    let (store, agent) = (worker.store(), agent::named(&native.agent)?);
    let written = written(store, native)?;
    let compact_at =
        worker.config().agents.get(agent.name).and_then(|settings| settings.compact_at);

    let resume = agent.require_resume()?;
    resume.attach(&written, &prompt.attachments)?;
    let mut launch = resume.launch(environment, &written, &prompt.start(compact_at));
    // An agent without such an option launches the same either way.
    if compact_at.is_some() && launch != resume.launch(environment, &written, &prompt.start(None)) {
        let limits = Limits { window: None, compacts_at: compact_at };
        Session::learn_limits(store, native.session, limits)?;
    }
    if let Some(origin) = origin(store, agent, native)?
        && let Some(panel) = resume.panel(&origin, &written, &prompt.start(None))
    {
        launch.in_editor = Some(InEditor { panels: vec![panel], instructions: None });
    }
    if native.start.is_some() {
        let timeline = Timeline::load(store, Session::get(store, native.session)?)?;
        launch.title = headline(&format!("{}: {}", launch.title, timeline.title()));
    }
    Ok(with_typing(worker, agent, prompt, None, agent::direct(launch)?))
}

/// Has Turnback type the prompt, if the agent needs that. With a transcript, it also ends the
/// agent once that shows the answer.
pub fn with_typing(
    worker: &Worker,
    agent: &Agent,
    prompt: &FirstPrompt,
    until_answered: Option<&Path>,
    plain: Launch,
) -> Launch {
    let typing = agent.resume.zip(prompt.text.as_ref()).and_then(|(it, text)| it.typing(text));
    if typing.is_none() {
        return plain;
    }
    let mut arguments = vec!["type".into(), agent.name.into()];
    arguments.extend(until_answered.map(|path| format!("--until-answered={}", path.display())));
    let text = FirstPrompt { text: prompt.text.clone(), attachments: Vec::new() };
    let mut launch = own_launch(worker, arguments, &text, plain.clone());
    launch.argv.push("--".into());
    launch.argv.extend(plain.argv);
    launch
}

/// A launch of Turnback itself, which ends by doing what `plain` does.
pub fn own_launch(
    worker: &Worker,
    arguments: Vec<String>,
    prompt: &FirstPrompt,
    plain: Launch,
) -> Launch {
    let home = &worker.project.home;
    let copy = Some(home.hook_program()).filter(|copy| copy.exists());
    let program = copy.or_else(|| std::env::current_exe().ok()).unwrap_or("turnback".into());
    let mut argv = vec![program.to_string_lossy().into_owned()];
    argv.extend(arguments);
    argv.extend(prompt.text.iter().map(|text| format!("--prompt={text}")));
    argv.extend(prompt.attachments.iter().map(|file| format!("--attach={}", file.display())));
    let mut env = BTreeMap::from([(HOME_VARIABLE.into(), home.root().to_string_lossy().into())]);
    env.extend(plain.env);
    Launch { argv, env, in_editor: None, ..plain }
}

/// The oldest transcript that is left of the agent's sessions which led to this one.
fn origin(store: &Store, agent: &Agent, native: &Native) -> Result<Option<PathBuf>> {
    let (mut next, mut oldest) = (Some(native.session), None);
    while let Some(id) = next {
        let session = Session::get(store, id)?;
        if session.agent != agent.name {
            break;
        }
        for native in Native::of_session(store, id)?.iter().rev() {
            let transcript = Thread::find_or_add(store, native.id, None)?.transcript;
            oldest = transcript.filter(|it| agent.has_transcript(it)).or(oldest);
        }
        next = session.base.map(|base| base.session);
    }
    Ok(oldest)
}
