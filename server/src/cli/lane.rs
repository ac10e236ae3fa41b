//! `turnback lane`

use clap::builder::{PossibleValuesParser, TypedValueParser};
use turnback_engine::error::{Error, Result};
use turnback_protocol::{
    Colour, CompareParams, Comparison, DeleteLaneParams, FolderParams, Form, GoBack, Lane,
    LaneWork, NewLane, NewLaneParams, SetLaneParams, methods,
};

use super::going_back::{self, Options};
use super::launch::run_to_end;
use super::style::{Style, Styled};
use super::text::{line, local_time, table};
use super::{Exit, Invocation, draw, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the project's lanes, also worktrees that git or an agent made
    List {
        /// Also show what has happened to each
        #[arg(long)]
        events: bool,
    },
    /// Make a lane from the present, a checkpoint or a commit
    New(New),
    /// Put a lane aside. Its folder stays
    Archive {
        lane: String,
        /// Take it back into use
        #[arg(long)]
        undo: bool,
    },
    /// Choose a lane's colour, or link it to an issue
    Set {
        lane: String,
        #[arg(long, value_parser = colours())]
        colour: Option<Colour>,
        #[arg(long, value_name = "KEY")]
        issue: Option<String>,
    },
    /// Take a last snapshot of a lane, and remove its folder
    Delete {
        lane: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Compare this lane with another, or two others
    Diff {
        lane: String,
        other: Option<String>,
        /// Only what landing it would change
        #[arg(long)]
        landing: bool,
    },
    /// Merge another lane's changes into this one. `turnback redo` takes that back
    Land {
        lane: String,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
pub struct New {
    /// Also the name of its branch [default: made from the source's name]
    name: Option<String>,
    /// Take the files as they were at this checkpoint
    #[arg(long, value_name = "CHECKPOINT", conflicts_with = "commit")]
    at: Option<String>,
    /// Just before it
    #[arg(long, requires = "at")]
    before: bool,
    /// Check this commit out
    #[arg(long)]
    commit: Option<String>,
    /// Start from another lane, which may have been deleted
    #[arg(long, value_name = "LANE")]
    from: Option<String>,
    /// Stand on this commit, and bring the uncommitted changes along
    #[arg(long, value_name = "COMMIT", conflicts_with = "commit")]
    base: Option<String>,
}

fn colours() -> impl TypedValueParser<Value = Colour> {
    let names = PossibleValuesParser::new(["blue", "green", "orange", "purple", "red", "yellow"]);
    names.try_map(|name| serde_json::from_value::<Colour>(name.into()))
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Exit> {
    let folder = invocation.folder()?;
    let set = |params: SetLaneParams| {
        let lane = invocation.request::<methods::SetLane>(params)?;
        invocation.print(&lane, |lane| format!("{}\n", draw::row(&lane.row)))
    };
    match command {
        Command::List { events } => {
            let list = invocation.request::<methods::Lanes>(FolderParams { folder })?;
            invocation.page(&list, |list| draw_lanes(&list.lanes, events))
        }
        Command::New(arguments) => new(arguments, invocation),
        Command::Archive { lane, undo } => {
            set(SetLaneParams { folder, lane, archived: Some(!undo), ..Default::default() })
        }
        Command::Set { lane, colour, issue } => {
            set(SetLaneParams { folder, lane, archived: None, colour, issue })
        }
        Command::Delete { lane, yes } => {
            delete(DeleteLaneParams { folder, lane, ..Default::default() }, yes, invocation)
        }
        Command::Diff { lane, other, landing } => {
            let (left, right) = other.map_or((None, lane.clone()), |other| (Some(lane), other));
            let params = CompareParams { folder, left, right, landing, patch: true };
            let comparison = invocation.request::<methods::Compare>(params)?;
            invocation.page(&comparison, |it| draw_comparison(it, landing))
        }
        Command::Land { lane, options } => {
            let request = GoBack { form: Form::Land, lane: Some(lane), ..GoBack::default() };
            going_back::run(request, &options, invocation)
        }
    }
}

/// A lane whose set-up fails is still there, so that is a partial result.
fn new(New { name, at, before, commit, from, base }: New, invocation: &Invocation) -> Result<Exit> {
    let folder = invocation.folder()?;
    let session =
        if from.is_some() { invocation.session.clone() } else { invocation.session_of(&at)? };
    let (lane, source, checkpoint) = (NewLane { name, base }, from, at);
    let params = NewLaneParams { folder, lane, source, session, checkpoint, before, commit };
    let mut made = invocation.request::<methods::NewLane>(params)?;
    let failure = made.setup.iter().try_for_each(run_to_end).err();
    made.notes.extend(failure.as_ref().map(Error::to_string));
    invocation.print(&made, |made| {
        let (name, root) = (line(&made.lane.name), line(&made.lane.root));
        format!("{}Made the lane {name} in {root}\n", draw::notes(&made.notes))
    })?;
    Ok(if failure.is_some() { Exit::Partial } else { Exit::Done })
}

fn delete(params: DeleteLaneParams, yes: bool, invocation: &Invocation) -> Result<Exit> {
    let mut client = invocation.connect()?;
    let planned = client.request::<methods::DeleteLane>(params.clone())?;
    if !planned.losses.is_empty() {
        let losses: String =
            planned.losses.iter().map(|loss| format!("  {}\n", line(loss))).collect();
        output::aside(&format!("These will be lost for good:\n{losses}"));
    }
    output::aside(&draw::notes(&planned.notes));
    if !yes {
        output::require_yes(&format!("Delete {}?", line(&planned.lane.root)))?;
    }
    let done = client.request::<methods::DeleteLane>(DeleteLaneParams {
        confirmed: Some(planned.losses),
        stopped: if invocation.agent_stopped { planned.sessions } else { Vec::new() },
        ..params
    })?;
    invocation.print(&done, |done| {
        format!("Deleted the lane {}\n{}", line(&done.lane.name), draw::notes(&done.notes))
    })
}

fn draw_lanes(lanes: &[Lane], with_events: bool) -> String {
    let mut rows = Vec::new();
    for lane in lanes {
        rows.push([
            Styled::from(if lane.current { "> " } else { "  " }) + name(lane),
            lane.root.as_str().into(),
            Style::Faint.on(&lane.row.description),
        ]);
        for event in lane.events.iter().filter(|_| with_events) {
            rows.push([String::new(), local_time(&event.time), event.label()].map(Into::into));
        }
    }
    table("", rows)
}

fn name(lane: &Lane) -> Styled {
    Style::Lane(lane.colour).on(&lane.name)
}

fn draw_comparison(Comparison { left, right, files, patch }: &Comparison, landing: bool) -> String {
    let side = |letter: &str, work: &LaneWork| {
        [letter.into(), name(&work.lane), work.summary.as_str().into()]
    };
    let sides = table("", [side("a", left), side("b", right)]);
    let remark = match (files.is_empty(), landing) {
        (true, true) => return format!("{sides}\nNothing would land.\n"),
        (true, false) => return format!("{sides}\nTheir files are the same.\n"),
        (false, true) => "Landing b would change this in a:",
        (false, false) => "All that differs, from a to b. For what would land, pass --landing.",
    };
    format!("{sides}\n{remark}\n{}", draw::differences(files, patch.as_deref()))
}
