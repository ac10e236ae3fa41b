//! The terminal tabs in which editors run agents.

wire! {
    /// Those of every editor and window.
    pub struct AgentTabs {
        pub tabs: Vec<AgentTab>,
        /// Show this and ask, before an action that restarts one and has no preview.
        pub restart_warning: String,
    }

    /// A running `turnback tab --of SESSION`.
    pub struct AgentTab {
        pub session: String,
        /// Its process, by which an editor knows its own tab again.
        pub pid: u32,
    }
}
