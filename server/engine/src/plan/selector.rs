//! The files and folders that a person names in a request.

use crate::workspace::LanePath;

/// Compares the protocol's spelling of paths, so that any name can be typed.
#[derive(Debug, Clone, Default)]
pub struct Selector(std::collections::HashSet<String>);

impl Selector {
    pub fn new(paths: impl IntoIterator<Item = LanePath>) -> Self {
        Self(paths.into_iter().map(|path| path.to_string()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The lane's root covers nothing outside the lane.
    pub fn covers(&self, path: &LanePath) -> bool {
        let mut names = std::iter::once(path.clone()).chain(path.ancestors());
        !self.is_empty()
            && ((self.has_root() && !path.is_outside())
                || names.any(|name| self.0.contains(&name.to_string())))
    }

    pub fn has_root(&self) -> bool {
        self.0.contains("")
    }
}
