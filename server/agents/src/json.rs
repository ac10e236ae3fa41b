//! JSON as programs written in JavaScript produce it.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jsonc_parser::ParseOptions;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// The deepest nesting that `serde_json` parses.
pub const MAX_DEPTH: usize = 127;

/// Comments, and none of the other liberties of JSON5.
pub const WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Some agents also allow a comma after the last member.
pub const LENIENT: ParseOptions = ParseOptions { allow_trailing_commas: true, ..WITH_COMMENTS };

/// Half of a surrogate pair, which is what cutting a string can leave, becomes U+FFFD.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|error| match without_lone_surrogates(bytes) {
        Cow::Owned(mended) => serde_json::from_slice(&mended),
        Cow::Borrowed(_) => Err(error),
    })
}

/// Like [`parse`], for settings that may have comments.
pub fn parse_settings(
    text: &str,
    options: &ParseOptions,
) -> Result<Value, jsonc_parser::errors::ParseError> {
    let bytes = without_lone_surrogates(text.as_bytes());
    jsonc_parser::parse_to_serde_value(&String::from_utf8_lossy(&bytes), options)
}

/// Why [`parse`] failed, without the position.
pub fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    if message.starts_with("recursion limit") {
        return format!("it is nested deeper than the limit of {MAX_DEPTH} levels");
    }
    message.split(" at line ").next().unwrap_or_default().to_owned()
}

/// Positions stay the same.
pub fn without_lone_surrogates(bytes: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = Cow::Borrowed(bytes);
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] != b'\\' {
            at += 1;
            continue;
        }
        at += match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.to_mut()[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// A string member that is not empty.
pub fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object[key].as_str().filter(|text| !text.is_empty())
}

/// Content that is a string, or blocks whose texts get a line each.
pub fn joined<'a>(content: &'a Value, text_of: impl Fn(&'a Value) -> Option<&'a str>) -> String {
    let texts = items(content).iter().filter_map(text_of);
    content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}

pub fn milliseconds(number: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(number.as_f64()? / 1000.0).ok()
}

/// The member `timestamp`.
pub fn time(object: &Value) -> Option<Timestamp> {
    text(object, "timestamp")?.parse().ok()
}

/// The time, as JavaScript writes it.
pub fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

/// `object` with the members of `more`, which replace its own.
pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

/// The items of what may be an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object's members in their order, each with its text as it was written.
pub struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Members<'a> {
    /// Of several members with one key the last counts, as in JavaScript.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.get())
    }

    /// Those of a member that is an object.
    pub fn inner(&self, key: &str) -> serde_json::Result<Self> {
        serde_json::from_str(self.get(key).unwrap_or_default())
    }

    /// The object's text, with the JSON texts in `changes` in place of those members or added.
    pub fn with(&self, changes: &[(&str, String)]) -> String {
        let changed = |key: &str| changes.iter().find(|(name, _)| *name == key);
        let kept = self.0.iter().map(|(key, value)| {
            (key.as_str(), changed(key).map_or(value.get(), |(_, text)| text.as_str()))
        });
        let added = changes.iter().filter(|(key, _)| self.get(key).is_none());
        let members = kept.chain(added.map(|(key, text)| (*key, text.as_str())));
        let members = members.map(|(key, text)| format!("{}:{text}", Value::from(key)));
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;

        impl<'de> Visitor<'de> for InOrder {
            type Value = Members<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let members = std::iter::from_fn(|| map.next_entry().transpose());
                members.collect::<Result<_, _>>().map(Members)
            }
        }

        deserializer.deserialize_map(InOrder)
    }
}
