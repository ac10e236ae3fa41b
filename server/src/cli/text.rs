//! Laying text out for a terminal. All that is given here comes back escaped.

use super::style::Styled;

pub use turnback_engine::printable::{block, line};
pub use turnback_engine::words::count;

/// Aligned columns, escaped. A column that is empty throughout takes no room.
pub fn table<const N: usize>(
    indent: &str,
    rows: impl IntoIterator<Item = [impl Into<Styled>; N]>,
) -> String {
    let rows: Vec<[Styled; N]> = rows.into_iter().map(|row| row.map(Into::into)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        let mut drawn = indent.to_owned();
        for (cell, &width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            drawn += &cell.to_string();
            drawn += &" ".repeat(width - cell.width() + 2);
        }
        text += drawn.trim_end_matches(' ');
        text.push('\n');
    }
    text
}

/// An RFC 3339 time in the person's zone, to the second.
pub fn local_time(time: &str) -> String {
    in_format(time, "%F %T")
}

pub fn short_time(time: &str) -> String {
    in_format(time, "%F %R")
}

pub fn time_of_day(time: &str) -> String {
    in_format(time, "%T")
}

fn in_format(time: &str, format: &str) -> String {
    let Ok(time) = time.parse::<jiff::Timestamp>() else { return line(time) };
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up() {
        let rows = [["a", "", "one"], ["long", "", ""]].map(|row| row.map(String::from));
        assert_eq!(table("  ", rows), "  a     one\n  long\n");
    }

    #[test]
    fn a_wide_character_takes_two_places() {
        assert_eq!(table("", [["日本", "a"], ["abcd", "b"]]), "日本  a\nabcd  b\n");
    }
}
