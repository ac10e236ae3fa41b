//! The variables by which a person points `git` and `gh` at their settings, proxy and certificates.
//!
//! The daemon has none of them itself, since it serves every project and outlives every shell.
//! Clients send theirs, and they hold for the client's project. None of them is a key or a token.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dashmap::DashMap;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "XDG_CONFIG_HOME", "GNUPGHOME",
    "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
    "GH_CONFIG_DIR", "GH_HOST",
    // The way to the keyring, where `gh` keeps its login on Linux.
    "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
];

/// By the project's main folder.
static KNOWN: LazyLock<DashMap<PathBuf, ToolVariables>> = LazyLock::new(DashMap::new);

#[derive(Clone, Default)]
pub struct ToolVariables {
    values: BTreeMap<String, String>,
    /// An editor that was opened from the desktop lacks what the person's shell sets.
    is_from_shell: bool,
}

impl ToolVariables {
    pub fn of_this_process() -> impl Iterator<Item = (String, String)> {
        NAMES.iter().filter_map(|&name| Some((name.into(), std::env::var(name).ok()?)))
    }

    /// The latest command or hook in a project decides, and an editor until there has been one.
    pub fn note(project: PathBuf, environment: &BTreeMap<String, String>, is_from_shell: bool) {
        let mut values = environment.clone();
        values.retain(|name, value| NAMES.contains(&name.as_str()) && !value.contains('\0'));
        let mut known = KNOWN.entry(project).or_default();
        if is_from_shell || !known.is_from_shell {
            *known = Self { values, is_from_shell };
        }
    }

    pub fn of(project: &Path) -> BTreeMap<String, String> {
        KNOWN.get(project).map(|it| it.values.clone()).unwrap_or_default()
    }
}
