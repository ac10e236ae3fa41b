//! What travels inside LSP's `initialize`.

use std::collections::BTreeMap;

wire! {
    /// `initializationOptions` of `initialize`.
    #[derive(Default)]
    #[serde(default)]
    pub struct ClientOptions {
        /// The version that the client was written for. Another than the server's is refused.
        #[cfg_attr(test, ts(optional))]
        pub protocol_version: Option<u32>,
        /// `HOME`, `PATH` and the variables that move agents' home folders. `turnback lsp` fills it in.
        #[cfg_attr(test, ts(as = "Option<BTreeMap<String, String>>", optional))]
        pub environment: BTreeMap<String, String>,
    }

    /// `capabilities.experimental.turnback` in the result of `initialize`.
    pub struct ServerDetails {
        pub protocol_version: u32,
        pub version: String,
        pub pid: u32,
    }

    /// The parameters or result of a method that has none.
    pub struct Empty {}

    pub struct FolderParams {
        /// An absolute path in the project.
        pub folder: String,
    }
}
