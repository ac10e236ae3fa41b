//! Reads LSP frames so that a bad one costs that message only.
//!
//! The LSP library's own reader stops for good at a malformed frame, and buffers any length.

use std::io;

use bstr::ByteSlice;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use turnback_engine::error::{Error, ErrorCode};
use turnback_protocol::MAX_FRAME_BYTES;

const MAX_HEADER_LINE_BYTES: u64 = 8 << 10;
const LENGTH: &str = "content-length:";

pub struct Frames<R> {
    input: R,
    /// What is left of a refused frame's body.
    to_skip: u64,
}

impl<R: AsyncBufRead + Unpin> Frames<R> {
    pub fn new(input: R) -> Self {
        Self { input, to_skip: 0 }
    }

    /// The next body, or why it is refused. The end of the input is an error.
    pub async fn next(&mut self) -> io::Result<Result<Vec<u8>, Error>> {
        let mut skipped = (&mut self.input).take(std::mem::take(&mut self.to_skip));
        tokio::io::copy_buf(&mut skipped, &mut tokio::io::sink()).await?;
        let Some(length) = self.header().await? else {
            return Ok(Err(malformed("it has no valid Content-Length header")));
        };
        if length > MAX_FRAME_BYTES as u64 {
            self.to_skip = length;
            let limit = MAX_FRAME_BYTES >> 20;
            let message = format!("A frame of {length} bytes is over the limit of {limit} MiB");
            return Ok(Err(Error::new(ErrorCode::OverLimit, message, "Send less in one message.")));
        }
        let mut body = Vec::new();
        if ((&mut self.input).take(length).read_to_end(&mut body).await? as u64) < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Ok(body))
    }

    /// The length is looked for anywhere in a line, which finds the next frame after a body of unknown length.
    async fn header(&mut self) -> io::Result<Option<u64>> {
        let (mut length, mut lines) = (None, 0);
        let mut line = Vec::new();
        loop {
            line.drain(..line.len().saturating_sub(if line.ends_with(b"\n") { 0 } else { 64 }));
            if (&mut self.input).take(MAX_HEADER_LINE_BYTES).read_until(b'\n', &mut line).await?
                == 0
            {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            line.make_ascii_lowercase();
            if let Some((_, value)) = line.rsplit_once_str(LENGTH) {
                length = value.trim().to_str().ok().and_then(|value| value.parse().ok());
            }
            match line.trim().is_empty() {
                true if lines > 0 => return Ok(length),
                true => {}
                false => lines += 1,
            }
        }
    }
}

pub fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::bad_input(
        format!("A frame from a client is malformed: {cause}"),
        "Send one JSON-RPC 2.0 message, nested at most 127 levels deep, after a Content-Length header.",
    )
}
