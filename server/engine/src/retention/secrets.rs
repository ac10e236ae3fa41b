//! Finds what is likely a secret: well-known tokens, and values that are given to a telling name.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// The first group that takes part in a match is the secret.
const SURE: &[&str] = &[
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?s:.+?))(?:-----END|\z)",
    // The lines of a key without its first, as a patch or `tail` shows them.
    r"(?m)^[ +-]?((?:[A-Za-z0-9+/]{40,}\r?\n[ +-]?)+[A-Za-z0-9+/=]*)(?:\r?\n[ +-]?)?-----END [A-Z ]*PRIVATE KEY",
    r"(?m)^[ +-]?((?:[A-Za-z0-9+/]{64,76}\r?\n[ +-]?)+[A-Za-z0-9+/]{64,76})\r?$",
    r"\b((?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|dop_v1_|whsec_|[sr]k_(?:live|test)_)[\w-]{20,})",
    r"\b(sk-[\w-]{20,})",
    r"\b((?:xox[a-z]|xapp)-[\w-]{10,})",
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"\b(AIza[\w-]{30,}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,})",
    r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
    r"hooks\.slack\.com/services/([\w/]+)",
    r#"://[^\s/:@"']*:([^\s/@"'$]+)@"#,
    r#"(?i)authorization["']?[ \t]*[:=][ \t]*["']?(?:bearer|basic|token) +([\w.~+/=-]{8,})"#,
    r"(?i)\bbearer +([\w.~+/=-]{20,})",
    r"(?i)<(?:password|secret|token|api_?key)>([^<$\s][^<\n]{3,})</",
    r#"\bcurl [^\n|;&]*(?:-u|--user) +["']?[^\s:]+:([^\s"'$]+)"#,
];

const NAME: &str = r"(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|signing|encryption|account)[_-]?key|_pass|_pwd|_key_base|(?-i:_KEY))";

/// Follows a name. It also matches code, such as `token = next_token()`.
const VALUE: &str =
    r#"["']?[ \t]*(?::=|=>|[:=])[ \t]*(?:"([^"\n]{4,})"|'([^'\n]{4,})'|([^\s"'`,;&]{4,}))"#;

static SURE_RULES: LazyLock<Regex> = LazyLock::new(|| compile(SURE));

static NAMED_RULES: LazyLock<Regex> = LazyLock::new(|| {
    let flag = format!(r#"(?i)--[a-z-]*{NAME} +["']?([^\s"'-][^\s"']{{5,}})"#);
    // A shell variable's value, and one that ends its line, may have punctuation in it.
    let whole = format!(r#"(?im){NAME}(?:=|: +)([^\s"'`]{{3,}}[^\s"'`,;])(?:[ \t]+#|[ \t\r]*$)"#);
    compile(&[whole, format!("(?i){NAME}{VALUE}"), flag])
});

static TELLING_NAME: LazyLock<Regex> = LazyLock::new(|| compile(&[format!("(?i){NAME}")]));

fn compile(patterns: &[impl AsRef<str>]) -> Regex {
    let ascii = syntax::Config::new().unicode(false).utf8(false);
    Regex::builder().syntax(ascii).build_many(patterns).expect("the rules are valid")
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let found = |rules: &'static Regex| {
        rules.captures_iter(text).filter_map(|all| {
            Some((all.get_match()?.start(), all.iter().skip(1).flatten().next()?.range()))
        })
    };
    let named = found(&NAMED_RULES).filter(|(start, value)| {
        let ends_line = text
            .get(value.end..)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['\r', '\n']));
        let parts = text.get(*start..value.start).zip(text.get(value.clone()));
        parts.is_some_and(|(lead, value)| is_literal(lead, value, ends_line))
    });
    // Hashes, one to a line, look like the lines of a key.
    let is_hashes = |found: &Range<usize>| {
        let lines = text.as_bytes()[found.clone()].trim_ascii();
        lines.contains(&b'\n')
            && lines.iter().all(|it| it.is_ascii_hexdigit() || b" +-\r\n".contains(it))
    };
    found(&SURE_RULES)
        .filter(|(_, secret)| !is_hashes(secret))
        .chain(named)
        .map(|(_, secret)| secret)
        .collect()
}

pub fn is_telling(name: &str) -> bool {
    TELLING_NAME.is_match(name)
}

/// `lead` is the name with all that stands before the value.
fn is_literal(lead: &str, value: &str, ends_line: bool) -> bool {
    let is_variable = !lead.contains(|it: char| it.is_lowercase() || it.is_whitespace());
    let is_code =
        value.contains(['(', '[', '<']) || !value.contains(|it: char| it.is_ascii_digit());
    let is_reference = value.starts_with(['$', '{', '<', '%', '=', ':']);
    let is_password = lead.to_lowercase().contains("pass");
    let is_amount = !is_password && value.len() < 10 && value.bytes().all(|it| it.is_ascii_digit());
    // A type is short, or begins with a capital. An expression ends in a bracket, or has a dot.
    let is_setting = ends_line
        && lead.trim_end().ends_with(':')
        && value.len() >= 8
        && !value.starts_with(char::is_uppercase)
        && !value.ends_with([')', ']', '>', '{'])
        && !value.contains(['.', '_']);
    let is_quoted = lead.ends_with(['"', '\'']);
    !is_reference && !is_amount && (is_quoted || is_variable || is_setting || !is_code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_and_values_with_a_telling_name_are_found_whole() {
        let random = "Zq7x".repeat(9);
        let key = format!("{0}BEGIN RSA {1} KEY{0}", "-----", "PRIVATE");
        let cases = [
            ("use ", format!("{}_{random}", "ghp"), " here"),
            ("", format!("{}-ant-{random}", "sk"), "\n"),
            ("id ", format!("{}{}", "AKIA", "Q7".repeat(8)), ","),
            ("", format!("{0}{random}.{0}{random}.{random}", "eyJ"), ""),
            (&key, format!("\n{random}\n{random}\n"), "-----END"),
            (&key, format!(" {random}"), ""),
            (
                "@@ -2,3 +2,4 @@\n ",
                format!("{random}{random}\n Zq=="),
                "\n -----END PRIVATE KEY-----",
            ),
            ("@@ -9,2 +9,2 @@\n-", format!("{random}{random}\n+{random}{random}"), "\n"),
            ("postgres://shop:", "pässword".into(), "@db/shop"),
            ("-H 'Authorization: Basic ", "c2hvcDp4".into(), "'"),
            ("curl -s -u shop:", "letmein".into(), " host"),
            ("DB_PASSWORD=", "letmein".into(), "\n"),
            ("{\"apiKey\": \"", "two words".into(), "\"}"),
            ("client_secret: ", random.clone(), "\n"),
            ("?access_token=", random.clone(), "&page=2 HTTP/1.1"),
            ("password: ", "swordfishy".into(), "\r\n"),
            ("secret: ", "my(pass)9".into(), ""),
            ("API_TOKEN=", "1234567890".repeat(2), "\n"),
            ("DB_PASSWORD=", "ab&cd;9efgh".into(), " # live\n"),
            ("SHOP_KEY=", random.clone(), " run"),
            ("<password>", "letmein".into(), "</password>"),
            ("login --api-key ", random.clone(), " --yes"),
        ];
        for (before, secret, after) in cases {
            let text = format!("{before}{secret}{after}");
            let found: Vec<_> = find(&text).into_iter().map(|range| &text[range]).collect();
            assert!(!found.is_empty() && found.iter().all(|it| *it == secret), "{text}: {found:?}");
        }
    }

    #[test]
    fn code_and_prose_are_left_alone() {
        for text in [
            "let token = lexer.next_token(2);",
            "password: string;",
            "password: str\ntoken: Optional\nsecret: config.secret\ntoken: next_token()\nsort_key=name1",
            "?access_token=$TOKEN&page=2",
            "if token == other1 { Token::Utf8 }",
            "TOKEN=$OTHER_TOKEN run; api_key = os.environ['KEY2']",
            "max_tokens: 4096, MAX_TOKEN=4096",
            &format!("{0}\n{0}\n", "5d1c0e6b".repeat(8)),
            "the task-list-for-the-next-release-of-it",
            "https://example.invalid:8080/a@b, commit 5d1c0e6b9a7f3e215d1c0e6b9a7f3e215d1c0e6b",
        ] {
            assert!(find(text).is_empty(), "{text}");
        }
    }
}
