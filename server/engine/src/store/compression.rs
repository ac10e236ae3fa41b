//! zstd frames: whole content, or content as a delta against a base.

use std::cell::RefCell;

use zstd::zstd_safe::{self, CCtx, CParameter, DCtx, SafeResult};

use super::gutter::{Gutter, Listing};
use crate::error::{Context, Result};

/// The most deltas that reading one object applies.
pub const MAX_CHAIN: usize = 64;

/// Stands before a [`Gutter`] and the frame of the text without it. No frame begins like this.
const LISTING: u8 = b'L';

/// The fastest level, because an agent is waiting.
const LEVEL: i32 = 1;

/// Nobody waits for a delta.
const DELTA_LEVEL: i32 = 3;

thread_local! {
    // Setting a context up costs more than a small file does.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

pub fn compress(content: &[u8]) -> Result<Vec<u8>> {
    compress_like(&[], content)
}

/// For a short text, which has too little in it to compress by itself.
pub fn compress_like(pattern: &[u8], content: &[u8]) -> Result<Vec<u8>> {
    let mut data = Vec::with_capacity(zstd_safe::compress_bound(content.len()));
    let done = COMPRESSOR
        .with_borrow_mut(|context| context.compress_using_dict(&mut data, content, pattern, LEVEL));
    check(done, "compress content")?;
    data.shrink_to_fit();
    Ok(data)
}

pub fn compress_listing(listing: &Listing) -> Result<Vec<u8>> {
    let head = postcard::to_extend(&listing.gutter, vec![LISTING]);
    Ok([head.could_not(|| "compress content")?, compress(&listing.bare)?].concat())
}

pub fn decompress(data: &[u8]) -> Result<Vec<u8>> {
    let Some(listing) = data.strip_prefix(&[LISTING]) else { return decompress_like(&[], data) };
    let attempt = || "unpack stored content";
    let (gutter, frame) = postcard::take_from_bytes::<Gutter>(listing).could_not(attempt)?;
    gutter.restore(&decompress_like(&[], frame)?).ok_or("it lacks lines").could_not(attempt)
}

pub fn decompress_like(pattern: &[u8], data: &[u8]) -> Result<Vec<u8>> {
    let mut content = room_for(data)?;
    let done = DECOMPRESSOR
        .with_borrow_mut(|context| context.decompress_using_dict(&mut content, data, pattern));
    check(done, "unpack stored content").map(|()| content)
}

pub fn make_delta(base: &[u8], content: &[u8]) -> Result<Vec<u8>> {
    // The last byte of the content must be able to refer to the first of the base.
    let window = (base.len() + content.len()).next_power_of_two().ilog2().clamp(10, 30);
    let mut data = Vec::with_capacity(zstd_safe::compress_bound(content.len()));
    let mut make = || {
        let mut context = CCtx::create();
        context.set_parameter(CParameter::CompressionLevel(DELTA_LEVEL))?;
        context.set_parameter(CParameter::WindowLog(window))?;
        context.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
        context.ref_prefix(base)?;
        context.compress2(&mut data, content)
    };
    check(make(), "compress content").map(|()| data)
}

/// Applies deltas in turn, each to the result of the one before.
pub fn apply_deltas(mut base: Vec<u8>, deltas: &[Vec<u8>]) -> Result<Vec<u8>> {
    for delta in deltas {
        let mut content = room_for(delta)?;
        check(apply_delta(&base, delta, &mut content), "unpack stored content")?;
        base = content;
    }
    Ok(base)
}

fn apply_delta(base: &[u8], delta: &[u8], content: &mut Vec<u8>) -> SafeResult {
    // The thread's context takes a base as plain bytes, unless it looks like one of zstd's dictionaries.
    if !base.starts_with(&zstd_safe::MAGIC_DICTIONARY.to_le_bytes()) {
        return DECOMPRESSOR.with_borrow_mut(|it| it.decompress_using_dict(content, delta, base));
    }
    let mut context = DCtx::create();
    context.ref_prefix(base).and_then(|_| context.decompress(content, delta))
}

/// The size of the content, from the start of its frame.
pub fn content_size(data: &[u8]) -> Option<usize> {
    zstd_safe::get_frame_content_size(data).ok()??.try_into().ok()
}

/// A damaged frame may claim any size, which must be an error and not the end of the process.
fn room_for(data: &[u8]) -> Result<Vec<u8>> {
    let attempt = || "unpack stored content";
    let size = content_size(data).ok_or("it has no valid header").could_not(attempt)?;
    let mut room = Vec::new();
    room.try_reserve_exact(size).could_not(attempt)?;
    Ok(room)
}

fn check(result: SafeResult, attempt: &str) -> Result<()> {
    result.map(drop).map_err(zstd_safe::get_error_name).could_not(|| attempt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delta_applies_also_to_a_base_that_looks_like_a_dictionary() {
        for start in [*b"text", zstd_safe::MAGIC_DICTIONARY.to_le_bytes()] {
            let base = [&start[..], &Vec::from_iter(0..=255)].concat();
            let content = [&base[..], b"more"].concat();
            let delta = make_delta(&base, &content).unwrap();
            assert_eq!(apply_deltas(base, &[delta]).unwrap(), content);
        }
    }
}
