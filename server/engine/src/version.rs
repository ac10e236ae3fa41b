//! This program's version, and how versions compare.

use std::sync::LazyLock;

use semver::Version;

use crate::testing;

pub fn version() -> &'static str {
    static PRETENDED: LazyLock<Option<String>> = LazyLock::new(testing::version);
    PRETENDED.as_deref().unwrap_or(env!("CARGO_PKG_VERSION"))
}

/// A version that cannot be read is neither older nor newer than any.
pub fn is_older(version: &str, than: &str) -> bool {
    let versions = Version::parse(version).ok().zip(Version::parse(than).ok());
    versions.is_some_and(|(version, than)| version.cmp_precedence(&than).is_lt())
}

#[cfg(test)]
mod tests {
    use super::is_older;

    #[test]
    fn versions_are_compared_by_number() {
        assert!(is_older("0.9.0", "0.10.0"));
        assert!(is_older("1.0.0-rc.1", "1.0.0"));
        assert!(is_older("1.0.0-rc.2", "1.0.0-rc.10"));
        assert!(!is_older("0.10.0", "0.9.0"));
        assert!(!is_older("1.0.0+a-b", "1.0.0"));
        assert!(!is_older("next", "1.0.0"));
    }
}
