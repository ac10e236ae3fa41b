//! Getting history in: set-up, hooks, imports, and the state of all that.

wire! {
    pub struct SetupParams {
        /// One agent by name; otherwise every agent that is found.
        #[cfg_attr(test, ts(optional))]
        pub agent: Option<String>,
        /// Take out all that set-up has added.
        #[serde(default)]
        pub remove: bool,
        /// Also register `turnback mcp`. With `remove`, take out only that.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub mcp: bool,
    }

    pub struct SetupResult {
        pub agents: Vec<AgentSetup>,
    }

    pub struct AgentSetup {
        pub agent: AgentStatus,
        /// Whether any of its files was written.
        pub changed: bool,
        /// `turnback mcp` is registered with it.
        #[serde(default)]
        pub mcp: bool,
        /// Why the `/turnback` command or the MCP server was not added.
        #[serde(default)]
        pub notes: Vec<String>,
    }

    pub struct AgentStatus {
        /// `claude`, for example.
        pub name: String,
        /// `Claude Code`, for example.
        pub title: String,
        /// The file that set-up edits.
        pub settings: String,
        pub hooks: HookState,
        /// The state in words, with the next step if there is one.
        pub message: String,
    }

    #[derive(Copy, Eq)]
    pub enum HookState {
        Installed,
        Missing,
        /// Present, but not recording: incomplete, switched off, or in a file that cannot be read.
        Broken,
        /// Installed, but the agent skips them until the person trusts them there.
        AwaitingTrust,
        /// The agent itself was not found.
        NoAgent,
    }

    pub struct HookParams {
        pub agent: String,
        /// What the agent wrote to the hook's standard input.
        pub payload: String,
        /// The agent's process, by which the daemon notices its death.
        pub process: Option<Process>,
        /// Instead of a payload: why the hook could not take one.
        pub refusal: Option<String>,
    }

    #[derive(Copy, Eq)]
    pub struct Process {
        pub pid: u32,
        /// The start time in the system's own unit. It tells a reused pid apart.
        pub started: u64,
    }

    pub struct HookResult {
        /// What the hook prints for the agent.
        pub output: Option<String>,
    }

    pub struct ImportParams {
        pub folder: String,
        /// Absolute paths of transcripts. With none, the agents' own folders are searched.
        #[serde(default)]
        pub files: Vec<String>,
    }

    #[derive(Default)]
    pub struct ImportResult {
        /// Ids of the sessions that the transcripts belong to.
        pub sessions: Vec<String>,
        /// How many records were new.
        pub records: u64,
        /// Lines and files that could not be read.
        pub problems: Vec<String>,
    }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct MarkParams {
        pub folder: String,
        pub session: Option<String>,
        pub message: Option<String>,
    }

    pub struct Status {
        pub version: String,
        pub pid: u32,
        /// The project's SQLite file. It does not exist until something is recorded.
        pub store: String,
        pub store_bytes: u64,
        /// The root of the working folder.
        pub lane: String,
        pub watcher: WatcherState,
        /// The watcher's state in words.
        pub watcher_message: String,
        pub agents: Vec<AgentStatus>,
        /// Some agent's hooks are installed.
        pub recording: bool,
        /// The names of the agents to offer set-up for.
        pub to_set_up: Vec<String>,
        /// The names of the agents that have hooks to take out.
        pub to_remove: Vec<String>,
        /// What going back can restore in the folder, in words.
        #[serde(default)]
        pub protection: String,
        /// Each file or folder that it cannot restore, with the reason and the setting.
        #[serde(default)]
        pub unprotected: Vec<crate::Gap>,
        /// Paths that are left out although no rule excludes them, and calls without a snapshot.
        pub gaps: Vec<crate::Gap>,
        /// Messages that could not be read and other faults, newest last.
        pub problems: Vec<Problem>,
        pub log: String,
    }

    #[derive(Copy, Eq)]
    pub enum WatcherState {
        /// No session or editor has the folder open.
        Idle,
        Watching,
        /// Every snapshot scans the whole folder.
        Scanning,
    }

    pub struct Problem {
        /// RFC 3339.
        pub time: String,
        pub message: String,
    }
}
