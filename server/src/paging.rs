//! Long lists travel in pages.

use turnback_engine::error::Result;
use turnback_protocol::Page;

const USUAL: u32 = 200;
pub const LARGEST: u32 = 1000;

/// The offset and the limit.
pub fn bounds(page: Page) -> (usize, usize) {
    (page.offset as usize, page.limit.unwrap_or(USUAL).min(LARGEST) as usize)
}

/// `fetch` returns one page and the length of the whole list.
pub fn all_pages<T>(mut fetch: impl FnMut(Page) -> Result<(Vec<T>, u32)>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    loop {
        let (page, total) = fetch(Page { offset: all.len() as u32, limit: Some(LARGEST) })?;
        let exhausted = page.is_empty();
        all.extend(page);
        if exhausted || all.len() >= total as usize {
            return Ok(all);
        }
    }
}
