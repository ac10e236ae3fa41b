//! Wire types of the Turnback protocol: LSP framing and lifecycle, plus `turnback/*` methods.
//!
//! Nothing here knows the engine, so a rename there cannot break a client. The JSON Schema and the
//! TypeScript types are generated from these definitions, and a test fails when they are stale.

/// Gives every wire type the same derives and the same spelling of names.
macro_rules! wire {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

mod blame;
mod content;
mod context;
mod dialogs;
mod error;
mod features;
#[cfg(test)]
mod generate;
mod going_back;
mod handshake;
mod history;
mod lanes;
pub mod methods;
mod other_agents;
mod panels;
mod recording;
mod review;
mod tabs;
mod timeline;
mod upkeep;

pub use blame::*;
pub use content::*;
pub use context::*;
pub use dialogs::*;
pub use error::*;
pub use features::*;
pub use going_back::*;
pub use handshake::*;
pub use history::*;
pub use lanes::*;
pub use other_agents::*;
pub use panels::*;
pub use recording::*;
pub use review::*;
pub use tabs::*;
pub use timeline::*;
pub use upkeep::*;

/// Rises when a client that follows the docs would break. Added methods and fields keep it.
pub const PROTOCOL_VERSION: u32 = 1;

/// The largest message that either side accepts.
pub const MAX_FRAME_BYTES: usize = 256 << 20;

/// The largest hook payload. Real ones reach a few megabytes when they carry images.
pub const MAX_HOOK_PAYLOAD_BYTES: usize = 64 << 20;
