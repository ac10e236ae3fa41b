//! This program's version, and how versions compare.

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A pre-release is older than its release. A version that cannot be read is never older.
pub fn is_older(version: &str, than: &str) -> bool {
    let order = |version: &str| {
        let version = version.split('+').next()?;
        let numbers = version.split('-').next()?.split('.').map(|number| number.parse().ok());
        Some((numbers.collect::<Option<Vec<u64>>>()?, !version.contains('-')))
    };
    order(version).zip(order(than)).is_some_and(|(version, than)| version < than)
}

#[cfg(test)]
mod tests {
    use super::is_older;

    #[test]
    fn versions_are_compared_by_number() {
        assert!(is_older("0.9.0", "0.10.0"));
        assert!(is_older("1.0.0-rc.1", "1.0.0"));
        assert!(!is_older("0.10.0", "0.9.0"));
        assert!(!is_older("1.0.0+a-b", "1.0.0"));
        assert!(!is_older("next", "1.0.0"));
    }
}
