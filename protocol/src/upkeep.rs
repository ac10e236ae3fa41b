//! Checking the store, freeing space in it, and removing things for good.

wire! {
    pub struct Verification {
        /// How many entries of the ledger were checked.
        pub entries: u64,
        /// How many pieces of stored content.
        pub contents: u64,
        /// The first one found.
        pub fault: Option<String>,
        /// Ed25519, in hex.
        pub public_key: String,
        /// A fingerprint of the whole ledger up to now, for the person to keep somewhere else.
        pub seal: Option<String>,
        pub message: String,
    }

    pub struct VerifyParams {
        pub folder: String,
        /// An earlier `seal`, which the ledger must still lead through.
        #[cfg_attr(test, ts(optional))]
        pub seal: Option<String>,
    }

    pub struct GcParams {
        pub folder: String,
        /// Only tell what would go.
        #[serde(default)]
        pub dry_run: bool,
    }

    pub struct Space {
        /// The size of the store before.
        pub bytes: u64,
        /// Its size now.
        pub bytes_after: u64,
        pub limit: u64,
        /// What takes the room.
        pub uses: Vec<SpaceUse>,
        /// What was removed, or would be.
        pub freed: Vec<SpaceUse>,
        pub message: String,
    }

    pub struct SpaceUse {
        pub label: String,
        pub bytes: u64,
    }

    /// Give one of `session`, `path` and `text`.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct ForgetParams {
        pub folder: String,
        pub session: Option<String>,
        pub path: Option<String>,
        pub text: Option<String>,
        /// Without it, nothing is removed.
        #[serde(default)]
        pub confirmed: bool,
    }

    pub struct Forgetting {
        /// What goes, or has gone.
        pub message: String,
        /// What stays.
        pub notes: Vec<String>,
    }
}
