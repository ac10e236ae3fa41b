//! Finds a garbled row among those that a rollback acts on. SQLite has no checksums of its own.
//!
//! The checksum follows the postcard bytes of one column, where [`super::Packed`] passes over it.

use rusqlite::types::{FromSqlError, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::column::unstorable;

/// `rest` stands for the other columns that are covered.
pub fn pack(value: &impl Serialize, rest: &[u8]) -> rusqlite::Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(value, Vec::with_capacity(128)).map_err(unstorable)?;
    bytes.extend(checksum(&bytes, rest));
    Ok(bytes)
}

/// A row that format 1 wrote has no checksum.
pub fn unpack<T: DeserializeOwned>(column: ValueRef, rest: &[u8]) -> rusqlite::Result<T> {
    let bytes = column.as_blob()?;
    let (value, stored) = postcard::take_from_bytes(bytes).map_err(FromSqlError::other)?;
    if !stored.is_empty() && stored != checksum(&bytes[..bytes.len() - stored.len()], rest) {
        return Err(FromSqlError::Other("a row does not match its checksum".into()).into());
    }
    Ok(value)
}

/// No postcard number ends in a byte with its top bit set, so a garbled one that runs on into the
/// checksum cannot pass for a row without one.
fn checksum(value: &[u8], rest: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new_with_initial(crc32fast::hash(value));
    sum.update(rest);
    (sum.finalize() | 0x8080_8080).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_is_found() {
        type Value = (Option<[u8; 32]>, u32, bool, i64);
        for number in 0..100 {
            let value: Value = (Some([number; 32]), 0o644, true, i64::from(number) << 40);
            let row = [pack(&value, b"notes.txt").unwrap(), b"notes.txt".into()];
            let read =
                |[column, rest]: &[Vec<u8>; 2]| unpack::<Value>(ValueRef::Blob(column), rest);
            assert_eq!(read(&row).unwrap(), value);
            for (part, bit) in
                (0..2).flat_map(|it| (0..row[it].len() * 8).map(move |bit| (it, bit)))
            {
                let mut garbled = row.clone();
                garbled[part][bit / 8] ^= 1 << (bit % 8);
                assert!(read(&garbled).is_err(), "{number} {part} {bit}");
            }
        }
    }
}
