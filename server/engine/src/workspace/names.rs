//! What a file's name says about who writes it.

use bstr::ByteSlice;

use super::LanePath;

/// What tools leave in these folders, they make again.
#[rustfmt::skip]
const CACHE_FOLDERS: &[&str] = &[
    "__pycache__", ".cache", ".gradle", ".mypy_cache", ".next", ".nuxt", ".nyc_output", ".parcel-cache",
    ".pytest_cache", ".ruff_cache", ".svelte-kit", ".tox", ".turbo", ".vite", "CMakeFiles", "node_modules",
];

/// Package managers, build tools and test runners fill these, if they are ignored.
#[rustfmt::skip]
const FETCHED_FOLDERS: &[&str] = &[
    ".angular", ".build", ".dart_tool", ".docusaurus", ".expo", ".hypothesis", ".pnpm-store", ".stack-work",
    ".zig-cache", "DerivedData", "Pods", "_build", "bower_components", "dist-newstyle", "elm-stuff",
    "playwright-report", "test-results", "zig-out",
];

/// Package managers install a project's libraries in these.
#[rustfmt::skip]
const DEPENDENCY_FOLDERS: &[&str] = &[
    ".bundle", ".dart_tool", ".yarn", "Pods", "__pypackages__", "bower_components", "deps", "elm-stuff",
    "node_modules", "vendor",
];

/// Editors and servers rewrite their own files in these all the time.
#[rustfmt::skip]
const BUSY_FOLDERS: &[&str] = &[
    ".direnv", ".history", ".idea", ".vs", ".vscode", "cache", "log", "logs", "temp", "tmp",
];

/// Builds write into these, but some projects keep sources there too.
const OUTPUT_FOLDERS: &[&str] = &["build", "coverage", "dist", "htmlcov", "obj", "out", "target"];

#[rustfmt::skip]
const BY_PRODUCT_ENDINGS: &[&str] = &[
    ".a", ".class", ".coverage", ".DS_Store", ".dylib", ".eslintcache", ".gcda", ".gcno", ".o", ".obj",
    ".pdb", ".pid", ".pyc", ".so", ".tsbuildinfo",
];

/// Builds and test runs bring these up to date unasked.
const KEPT_BY_BUILDS: &[&str] = &["Cargo.lock", "go.sum", "uv.lock", "next-env.d.ts", ".snap"];

const DATABASE_ENDINGS: &[&str] = &[".db", ".db3", ".sqlite", ".sqlite3"];

/// What SQLite adds to a database's name for the files that belong to it.
pub const DATABASE_PARTS: [&str; 3] = ["-wal", "-journal", "-shm"];

impl LanePath {
    pub fn is_log(&self) -> bool {
        let name = self.name();
        name.ends_with(b".log") || name.contains_str(".log.") || name == b"nohup.out"
    }

    /// A log, a cache, a compiler's output or the tests' database: nobody types it, and nobody misses it.
    pub fn is_by_product(&self) -> bool {
        self.is_log()
            || self.is_test_database()
            || self.ends_with_any(BY_PRODUCT_ENDINGS)
            || self.has_part(CACHE_FOLDERS)
    }

    /// A by-product that comes back without anybody asking for it.
    pub fn is_disposable(&self) -> bool {
        self.is_by_product() && !self.has_part(&["node_modules"])
    }

    pub fn is_in_output_folder(&self) -> bool {
        self.has_part(OUTPUT_FOLDERS)
    }

    /// Whether an install fills a folder of this name again.
    pub fn is_fetched(&self) -> bool {
        self.has_part(FETCHED_FOLDERS)
    }

    pub fn is_named_like_dependencies(&self) -> bool {
        DEPENDENCY_FOLDERS.iter().any(|name| name.as_bytes() == self.name())
    }

    pub fn is_in_busy_folder(&self) -> bool {
        self.parent().is_some_and(|folder| folder.has_part(BUSY_FOLDERS))
    }

    /// Whether a build writes it anew, if it is ignored.
    pub fn is_made_again(&self) -> bool {
        self.is_by_product() || self.is_in_output_folder() || self.is_kept_by_builds()
    }

    pub fn is_kept_by_builds(&self) -> bool {
        self.ends_with_any(KEPT_BY_BUILDS) || self.name() == b"__snapshots__"
    }

    pub fn is_named_like_a_database(&self) -> bool {
        self.ends_with_any(DATABASE_ENDINGS)
    }

    /// The database that this would be a part of, if there is one.
    pub fn without_database_part(&self) -> Option<Self> {
        let name = DATABASE_PARTS.iter().find_map(|part| self.name().strip_suffix(part.as_bytes()));
        name.filter(|name| !name.is_empty()).map(|name| self.beside(name))
    }

    pub fn with_ending(&self, ending: &str) -> Self {
        self.beside(&[self.name(), ending.as_bytes()].concat())
    }

    /// An editor's swap, lock or backup file.
    pub fn is_editors_own(&self) -> bool {
        // The swap file of a buffer that has no name yet.
        matches!(self.name(), [b'.', b's', b'w', b'g'..=b'p' | b'x'])
            || edited_name(self.name()).is_some()
    }

    /// The files that an editor may have made this one for.
    pub fn edited_files(&self) -> impl Iterator<Item = Self> {
        // The swap file of `.env` has no second dot.
        let names = edited_name(self.name()).map(|name| [name.to_vec(), [b".", name].concat()]);
        names.into_iter().flatten().map(|name| self.beside(&name))
    }

    fn is_test_database(&self) -> bool {
        let mut words = self.name().split(|byte| !byte.is_ascii_alphanumeric());
        words.any(|word| word == b"test")
            && self.without_database_part().as_ref().unwrap_or(self).is_named_like_a_database()
    }

    fn ends_with_any(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.name().ends_with(ending.as_bytes()))
    }

    fn has_part(&self, names: &[&str]) -> bool {
        self.as_bytes().split_str("/").any(|part| names.iter().any(|name| name.as_bytes() == part))
    }
}

fn edited_name(name: &[u8]) -> Option<&[u8]> {
    let between =
        |start: &str, end: &str| name.strip_prefix(start.as_bytes())?.strip_suffix(end.as_bytes());
    let swap = || match name {
        [b'.', file @ .., b'.', b's', b'w', b'g'..=b'p' | b'x'] => Some(file),
        _ => None,
    };
    // Helix puts six random characters between a name and this ending.
    let helix = || between("", ".bck").and_then(|stem| stem.get(..stem.len().checked_sub(6)?));
    #[rustfmt::skip]
    let forms = [
        (".", ".un~"), ("", "~"), (".#", ""), ("#", "#"), (".", ".kate-swp"), (".~lock.", "#"),
        ("", "___jb_tmp___"), ("", "___jb_old___"),
    ];
    let found = forms.iter().find_map(|(start, end)| between(start, end));
    found.or_else(swap).or_else(helix).filter(|file| !file.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(path: &str) -> Option<String> {
        LanePath::from_bytes(path.into()).edited_files().next().map(|file| file.to_string())
    }

    #[test]
    fn an_editors_file_names_the_file_that_is_edited() {
        for name in [".a.js.swp", ".a.js.swo", "a.js~", ".#a.js", "#a.js#", "a.jsXy12Zw.bck"] {
            assert_eq!(edited(&format!("src/{name}")).as_deref(), Some("src/a.js"), "{name}");
        }
        for name in ["a.js", "intro.swf", ".intro.swf", ".swcrc", "~", "#", "a.swp"] {
            assert_eq!(edited(name), None, "{name}");
        }
    }
}
