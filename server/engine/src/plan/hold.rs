//! Why a step is left out unless the person ticks its path.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hold {
    Uncertain,
    ByGit,
    Resolution,
    GitIsWaiting,
    Outside,
    SwitchedAway,
    OnThisBranch,
    MovedIn,
    MadeFromLost,
    MayHaveReplaced,
    DoneAgain,
    PersonsData,
}

impl Hold {
    /// Whether what it keeps is the agent's, or may be. What git did is judged with the repository.
    pub fn keeps_agents_work(self) -> bool {
        !matches!(self, Self::ByGit | Self::GitIsWaiting | Self::SwitchedAway | Self::PersonsData)
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Uncertain => "changed during the run, but not certainly by the agent",
            Self::ByGit => "changed by git",
Self::PersonsData => "data that only you or your programs have changed",
            Self::Resolution => "undoing it would leave half of a merge",
            Self::GitIsWaiting => "git is waiting for a conflict to be resolved",
            Self::Outside => "outside this folder",
            Self::SwitchedAway => "a branch switch has taken the agent's change off the disk",
            Self::OnThisBranch => "you have switched branches, and this one has the same change in its commits",
Self::MovedIn => {
                "moved here from a place that is not captured, so it may be the only copy"
            }
            Self::MadeFromLost => {
                "made by a call that deleted something not captured, so it may be the only copy"
            }
            Self::MayHaveReplaced => {
                "the transcript does not say whether the agent created it or wrote over an older file"
            }
            Self::DoneAgain => "this has been undone before, and a later call has changed it since",
        })
    }
}
