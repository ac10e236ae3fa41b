//! Asks the user's own `gh` about pull requests. Which host and login that means is for `gh` to know.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use turnback_engine::config::ToolVariables;
use turnback_engine::project::Project;
use turnback_engine::store::Moment;
use turnback_engine::time;
use turnback_platform::running::{End, Errors};

use super::program::{excerpt, start};

const FIELDS: &str = "number,url,title,body,state,isDraft,isCrossRepository,author,baseRefName,headRefName,\
                      headRefOid,createdAt,closedAt,reviews,statusCheckRollup";

const QUIET: [(&str, &str); 3] =
    [("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("GH_TELEMETRY", "false")];

const TIME_LIMIT: Duration = Duration::from_secs(60);
const POLLING_PERIOD: Duration = Duration::from_millis(20);

/// Of one branch. Other people's forks may have many of the same name.
const MAX_LISTED: &str = "300";

const NOT_LOGGED_IN: i32 = 4;
const NOT_FOUND: i32 = 127;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    /// `OPEN`, `MERGED` or `CLOSED`.
    pub state: String,
    pub is_draft: bool,
    pub is_cross_repository: bool,
    pub author: Option<Author>,
    pub base_ref_name: String,
    pub head_ref_name: String,
    pub head_ref_oid: String,
    pub created_at: Time,
    pub closed_at: Option<Time>,
    pub reviews: Option<Vec<Review>>,
    status_check_rollup: Option<Vec<Check>>,
}

impl PullRequest {
    /// The latest run of each, as `gh pr checks` has them. GitHub also lists the runs before it.
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        let all = self.status_check_rollup.as_deref().unwrap_or_default();
        all.iter().filter(|check| !all.iter().any(|other| other.supersedes(check)))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Time(Timestamp);

impl TryFrom<String> for Time {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl Time {
    /// Never in the future, although the host's clock may be ahead.
    pub fn moment(self) -> Moment {
        Moment::shown_as(self.0.min(time::now()))
    }
}

#[derive(Deserialize)]
pub struct Author {
    pub login: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub id: String,
    pub author: Option<Author>,
    pub body: String,
    pub state: String,
    /// `None` for a draft.
    pub submitted_at: Option<Time>,
}

/// A check run has a name and a conclusion, and a commit status has a context and a state.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    #[serde(alias = "context")]
    pub name: String,
    #[serde(alias = "state")]
    conclusion: Option<String>,
    /// A commit status has none.
    workflow_name: Option<String>,
    /// The year 1 for a run that is still queued.
    started_at: Option<Time>,
}

/// From the worst to the best. Stored by name.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CheckState {
    Failed,
    Running,
    Cancelled,
    Passed,
    /// Of a pull request that has no checks.
    #[default]
    #[serde(rename = "")]
    Absent,
}

impl Check {
    pub fn state(&self) -> CheckState {
        match self.conclusion.as_deref().unwrap_or_default() {
            "SUCCESS" | "NEUTRAL" | "SKIPPED" => CheckState::Passed,
            "" | "PENDING" | "EXPECTED" | "STALE" => CheckState::Running,
            "CANCELLED" => CheckState::Cancelled,
            _ => CheckState::Failed,
        }
    }

    fn supersedes(&self, other: &Self) -> bool {
        (&self.name, &self.workflow_name) == (&other.name, &other.workflow_name)
            && self.start() > other.start()
    }

    fn start(&self) -> Timestamp {
        match self.started_at {
            Some(Time(start)) if start > Timestamp::UNIX_EPOCH => start,
            _ if self.state() == CheckState::Running => Timestamp::MAX,
            _ => Timestamp::MIN,
        }
    }
}

pub enum Failure {
    RateLimited,
    /// No other question would fare better.
    Unusable(&'static str),
    Other(String),
    Stopping,
}

pub fn of_branch(
    project: &Project,
    folder: &Path,
    branch: &str,
) -> Result<Vec<PullRequest>, Failure> {
    let head = format!("--head={branch}");
    ask(project, folder, &["list", "--state=all", "--limit", MAX_LISTED, &head])
}

/// By number, so that no link in a transcript can choose the host.
pub fn numbered(project: &Project, folder: &Path, number: u64) -> Result<PullRequest, Failure> {
    ask(project, folder, &["view", &number.to_string()])
}

fn ask<T: DeserializeOwned>(
    project: &Project,
    folder: &Path,
    question: &[&str],
) -> Result<T, Failure> {
    let persons = ToolVariables::of(&project.root);
    let persons = persons.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let variables = Vec::from_iter(persons.chain(QUIET));
    let argv = [&["gh", "pr"], question, &["--json", FIELDS]].concat();
    let started = start(&argv, folder, &variables, TIME_LIMIT, Errors::Apart);
    let mut gh = started.map_err(|error| Failure::Other(error.message))?;
    let status = loop {
        match gh.poll() {
            Some(End::Exited(status)) => break status,
            Some(_) => return Err(Failure::Other("it took too long, or said too much".into())),
            None if super::Background::of(project).is_stopping() => return Err(Failure::Stopping),
            None => std::thread::sleep(POLLING_PERIOD),
        }
    };
    let errors = excerpt(&gh.errors(), 2_000);
    match status.code() {
        Some(0) => serde_json::from_slice(&gh.output())
            .map_err(|cause| Failure::Other(format!("its answer makes no sense: {cause}"))),
        Some(NOT_FOUND) => Err(Failure::Unusable("`gh` is not on the daemon's PATH. Install it.")),
        _ if errors.to_lowercase().contains("rate limit") => Err(Failure::RateLimited),
        code if code == Some(NOT_LOGGED_IN) || errors.contains("HTTP 401") => {
            Err(Failure::Unusable("`gh` is not logged in. Run `gh auth login`."))
        }
        _ => Err(Failure::Other(errors.trim().into())),
    }
}
