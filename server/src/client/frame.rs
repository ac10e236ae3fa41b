//! LSP's framing over blocking streams.

use std::io::{self, BufRead, ErrorKind, Read, Write};

use bstr::ByteSlice;
use turnback_protocol::MAX_FRAME_BYTES;

const MAX_HEADER_LINE: u64 = 8 << 10;

pub fn write(output: &mut impl Write, body: &[u8]) -> io::Result<()> {
    let header = format!("Content-Length: {}\r\n\r\n", body.len());
    output.write_all(&[header.as_bytes(), body].concat())?;
    output.flush()
}

/// The next body. A bad header is `InvalidData`, after which reading may go on.
pub fn read(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let length = read_header(input)?;
    let mut body = Vec::new();
    if input.take(length as u64).read_to_end(&mut body)? < length {
        return Err(closed());
    }
    Ok(body)
}

fn read_header(input: &mut impl BufRead) -> io::Result<usize> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_LINE).read_until(b'\n', &mut line)? == 0 {
            return Err(closed());
        }
        if line.trim().is_empty() {
            break;
        }
        // The remains of a bad frame may come before the name.
        if let Some((_, value)) = line.to_ascii_lowercase().rsplit_once_str("content-length:") {
            length = value.trim().to_str().ok().and_then(|value| value.parse().ok());
        }
    }
    length.filter(|&length| length <= MAX_FRAME_BYTES).ok_or_else(|| {
        let message = format!("a frame needs a Content-Length of at most {MAX_FRAME_BYTES}");
        io::Error::new(ErrorKind::InvalidData, message)
    })
}

fn closed() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "the connection was closed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_goes_on_after_a_bad_frame() {
        let mut bytes = b"Content-Length: 99999999999\r\n\r\nleft over".to_vec();
        write(&mut bytes, b"{}").unwrap();
        bytes.extend(b"Content-Length: 5\r\n\r\ncut");
        let mut input = bytes.as_slice();

        assert_eq!(read(&mut input).unwrap_err().kind(), ErrorKind::InvalidData);
        assert_eq!(read(&mut input).unwrap(), b"{}");
        assert_eq!(read(&mut input).unwrap_err().kind(), ErrorKind::UnexpectedEof);
    }
}
