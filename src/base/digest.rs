//! Hashes that do not depend on line ends, which git changes on checkout.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::base::error::{IoContext, Result};
use crate::base::files::FileSystem;

#[derive(Clone, Debug)]
pub struct Fingerprint {
    pub sha256: String,
    /// Counts every byte, so it tells line ends apart.
    pub length: u64,
}

pub fn of_text(text: &str) -> Fingerprint {
    // Reading from memory cannot fail.
    of_reader(text.as_bytes()).unwrap_or(Fingerprint { sha256: String::new(), length: 0 })
}

/// Enough of a text's hash to tell it from its neighbours.
pub fn short(text: &str) -> String {
    of_text(text).sha256.chars().take(12).collect()
}

pub fn of_file(files: &dyn FileSystem, path: &Path) -> Result<Fingerprint> {
    let file = files.open(path).cannot("read", path)?;
    of_reader(BufReader::with_capacity(64 << 10, file.bytes)).cannot("read", path)
}

fn of_reader(mut reader: impl BufRead) -> io::Result<Fingerprint> {
    let (mut hasher, mut length) = (Sha256::new(), 0);
    // Carriage returns that are not hashed yet, since a line feed may follow them, even in the next chunk.
    let mut held = 0;
    while let chunk @ [_, ..] = reader.fill_buf()? {
        // The test is much quicker than the split, and most files have no carriage return.
        if held == 0 && !chunk.contains(&b'\r') {
            hasher.update(chunk);
        } else {
            for (index, piece) in chunk.split(|byte| *byte == b'\r').enumerate() {
                held += usize::from(index > 0);
                let Some(first) = piece.first() else { continue };
                if *first != b'\n' {
                    hasher.update(b"\r".repeat(held));
                }
                held = 0;
                hasher.update(piece);
            }
        }
        let count = chunk.len();
        length += count as u64;
        reader.consume(count);
    }
    hasher.update(b"\r".repeat(held));
    Ok(Fingerprint { sha256: hex(&hasher.finalize()), length })
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_carriage_returns_before_a_line_feed_are_left_out() {
        let hash = |text: &str, chunk| of_reader(BufReader::with_capacity(chunk, text.as_bytes())).unwrap().sha256;
        assert_eq!(hash("abc", 8), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
        for chunk in 1..8 {
            assert_eq!(hash("a\r\nb\r\r\n", chunk), hash("a\nb\n", 8));
            assert_eq!(hash("a\rb\r", chunk), hash("a\rb\r", 8));
            assert_ne!(hash("a\rb", chunk), hash("ab", 8));
            assert_ne!(hash("a\r", chunk), hash("a", 8));
        }
    }
}
