//! Notes what happens to the pull requests of the lanes' branches, and to those that a session links to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use turnback_engine::config::Config;
use turnback_engine::error::Result;
use turnback_engine::project::Project;
use turnback_engine::store::{Moment, ObjectId, Store};
use turnback_engine::time;
use turnback_engine::timeline::{LaneRecord, Note, NoteBody, NoteStep};
use turnback_engine::words::wire_name;
use turnback_engine::workspace::{Commits, Git, LaneId};
use turnback_protocol::EventType;

use super::gh::{self, CheckState, Failure, PullRequest, Time};
use super::links::new_links;
use super::{Draft, Follower, NOW, Next, record, state_of, text_section};
use crate::index::Index;

const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(15 * 60);

/// Of the open pull requests that are on no lane's branch, the newest are followed.
const MAX_LINKED: usize = 20;

#[derive(Default)]
pub struct PullRequests {
    /// The newest entry of the ledger that has been searched for links.
    searched: i64,
    /// By the system's clock, which goes on while a laptop sleeps.
    pause: Range<Timestamp>,
}

/// What the notes so far have told of a pull request. Stored in each.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Known {
    pub number: u64,
    pub is_opened: bool,
    /// Empty until `gh` has told of it.
    pub state: String,
    pub title: String,
    pub head: String,
    pub base: String,
    pub is_draft: bool,
    /// A hash.
    pub description: String,
    pub checks: CheckState,
    pub reviews: BTreeSet<String>,
}

/// By link.
type Followed = HashMap<String, (Note, Known)>;

/// By link, with the lane that each belongs to.
type Answers = BTreeMap<String, (LaneId, PullRequest)>;

impl Follower for PullRequests {
    fn round(&mut self, project: &Arc<Project>, config: &Config) -> Result<Next> {
        let (links, seen) = project.read_stored(|store| {
            let links = new_links(store, &Index::of(project), &mut self.searched)?;
            Ok((links, Note::count_removals(store)?))
        })?;
        if !record(project, links, Some(seen))? {
            self.searched = 0;
        }
        let Some(settings) = config.project(&project.root).filter(|it| it.pull_requests) else {
            return Ok(Next::OnNews);
        };
        if !self.pause.contains(&time::now()) {
            let mut pause = Duration::from_secs(settings.pull_request_seconds);
            self.pause = time::now()..time::now() + pause;
            let (lanes, followed) =
                project.read_stored(|store| Ok((LaneRecord::all(store)?, followed(store)?)))?;
            let mut answers = Answers::new();
            let problem = match ask(project, &lanes, &followed, &mut answers) {
                Ok(()) | Err(Failure::Stopping) => None,
                Err(Failure::RateLimited) => {
                    pause = pause.max(RATE_LIMIT_PAUSE);
                    let next = format!("The next try is in {} minutes.", pause.as_secs() / 60);
                    Some(format!("GitHub's rate limit is reached. {next}"))
                }
                Err(Failure::Unusable(cause)) => Some(cause.into()),
                Err(Failure::Other(cause)) => Some(format!("`gh` failed: {cause}")),
            };
            self.pause = time::now()..time::now() + pause;
            if let Some(problem) = problem {
                project.problems.report(format!("Pull requests are not followed: {problem}"));
            }
            let news = answers.values().flat_map(|(lane, request)| {
                let known = followed.get(&request.url).map(|(_, known)| known.clone());
                news(*lane, request, known.unwrap_or_default())
            });
            record(project, news.collect(), None)?;
        }
        Ok(Next::After(time::now().duration_until(self.pause.end).try_into().unwrap_or_default()))
    }
}

fn followed(store: &Store) -> Result<Followed> {
    let by_link = |note: Note| {
        let known = state_of(store, &note)?;
        Some((note.topic.clone()?, (note, known)))
    };
    Ok(Note::newest_by_topic(store, EventType::Pr)?.into_iter().filter_map(by_link).collect())
}

/// What was answered before a failure stays in `answers`.
fn ask(
    project: &Project,
    lanes: &[LaneRecord],
    followed: &Followed,
    answers: &mut Answers,
) -> Result<(), Failure> {
    for lane in lanes.iter().filter(|lane| lane.is_active()) {
        let Some(git) = Commits::open(&lane.row.root) else { continue };
        let Some(branch) = git.head().branch else { continue };
        let began = lane.row.since.unwrap_or(Moment::END);
        for request in gh::of_branch(project, &lane.row.root, &branch)? {
            // A fork's branch may only share the name.
            let is_ours = !request.is_cross_repository || git.info(&request.head_ref_oid).is_ok();
            let is_current = request.state == "OPEN"
                || request.closed_at.map(Time::moment).is_some_and(|end| end > began);
            if (is_ours && is_current) || followed.contains_key(&request.url) {
                answers.insert(request.url.clone(), (lane.row.id, request));
            }
        }
    }
    let remotes =
        Git::at(&project.root).run("remote --verbose", &[]).unwrap_or_default().to_lowercase();
    let mut rest: Vec<_> = followed.iter().collect();
    rest.retain(|(url, (_, known))| {
        !answers.contains_key(*url) && matches!(&*known.state, "" | "OPEN") && is_at(&remotes, url)
    });
    rest.sort_by_key(|(_, (note, _))| std::cmp::Reverse(note.id));
    for (url, (note, known)) in rest.into_iter().take(MAX_LINKED) {
        match gh::numbered(project, &project.root, known.number) {
            Ok(request) if request.url == *url => {
                drop(answers.insert(url.clone(), (note.lane, request)))
            }
            // A link may lead nowhere.
            Ok(_) | Err(Failure::Other(_)) if known.state.is_empty() => {}
            answer => drop(answer?),
        }
    }
    Ok(())
}

/// Whether a link leads into the repository of one of git's `remotes`.
fn is_at(remotes: &str, url: &str) -> bool {
    let repository = url.split('/').skip(3).take(2).collect::<Vec<_>>().join("/").to_lowercase();
    remotes
        .split_whitespace()
        .any(|remote| remote.trim_end_matches('/').trim_end_matches(".git").ends_with(&repository))
}

/// In the order in which it must have happened.
fn news(lane: LaneId, request: &PullRequest, old: Known) -> Vec<Draft> {
    let new = Known::of(request);
    let tell = |step: NoteStep, what: &str, at: Moment, details: (&str, &str)| {
        let summary = format!("Pull request #{} {what}: {}", request.number, request.title);
        let note = Note::new(EventType::Pr, step, lane, &summary, at);
        let note = Note { topic: Some(request.url.clone()), ..note };
        let body = NoteBody::with_facts([
            ("Link", Some(request.url.clone())),
            ("Branches", Some(format!("{} into {}", request.head_ref_name, request.base_ref_name))),
            ("Head", Some(request.head_ref_oid.clone())),
            ("Author", request.author.as_ref().map(|author| author.login.clone())),
        ]);
        let sections = vec![text_section(details.0, details.1)];
        (note, NoteBody { sections, state: json!(new), ..body })
    };
    let (description, mut drafts) = (("Description", request.body.as_str()), Vec::new());
    if !old.is_opened {
        drafts.push(tell(NoteStep::Opened, "opened", request.created_at.moment(), description));
    } else if let Some(changes) = old.changes(&new) {
        drafts.push(tell(NoteStep::Updated, &format!("updated ({changes})"), NOW, description));
    }
    for review in request.reviews.iter().flatten().filter(|it| !old.reviews.contains(&it.id)) {
        let Some(at) = review.submitted_at else { continue };
        let verdict = match &*review.state {
            "APPROVED" => "approved",
            "CHANGES_REQUESTED" => "sent back for changes",
            _ => "reviewed",
        };
        let what = match &review.author {
            Some(author) => format!("{verdict} by {}", author.login),
            None => verdict.into(),
        };
        drafts.push(tell(NoteStep::Reviewed, &what, at.moment(), ("Review", &review.body)));
    }
    let has_ended = new.state != "OPEN" && new.state != old.state;
    let end = request.closed_at.filter(|_| has_ended).map(Time::moment);
    if new.checks != CheckState::Absent && (new.checks != old.checks || new.head != old.head) {
        let line = |check: &gh::Check| format!("{}: {}\n", check.name, wire_name(&check.state()));
        let lines: String = request.checks().map(line).collect();
        let at = end.map_or(NOW, |end| end.previous());
        let what = format!("checks {}", wire_name(&new.checks));
        let (note, body) = tell(NoteStep::Checks, &what, at, ("Checks", &lines));
        drafts.push((Note { failed: new.checks == CheckState::Failed, ..note }, body));
    }
    let step = if new.state == "MERGED" { NoteStep::Merged } else { NoteStep::Closed };
    drafts.extend(end.map(|end| tell(step, &wire_name(&step), end, description)));
    // Later changes can only be told against a state that is stored.
    if drafts.is_empty() && old.state.is_empty() {
        drafts.push(tell(NoteStep::Updated, "is followed", NOW, description));
    }
    drafts
}

impl Known {
    fn of(request: &PullRequest) -> Self {
        let submitted =
            request.reviews.iter().flatten().filter(|review| review.submitted_at.is_some());
        Self {
            number: request.number,
            is_opened: true,
            state: request.state.clone(),
            title: request.title.clone(),
            head: request.head_ref_oid.clone(),
            base: request.base_ref_name.clone(),
            is_draft: request.is_draft,
            description: ObjectId::of(request.body.as_bytes()).to_string(),
            checks: request.checks().map(gh::Check::state).min().unwrap_or_default(),
            reviews: submitted.map(|review| review.id.clone()).collect(),
        }
    }

    fn changes(&self, new: &Self) -> Option<String> {
        let readiness = if new.is_draft { "a draft" } else { "ready for review" };
        let changes = [
            (self.state == "CLOSED" && new.state == "OPEN", "reopened"),
            (self.head != new.head, "new commits"),
            (self.is_draft != new.is_draft, readiness),
            (self.title != new.title, "title"),
            (self.description != new.description, "description"),
            (self.base != new.base, "base branch"),
        ];
        let changes: Vec<_> =
            changes.into_iter().filter_map(|(has, what)| has.then_some(what)).collect();
        (!self.state.is_empty() && !changes.is_empty()).then(|| changes.join(", "))
    }
}
