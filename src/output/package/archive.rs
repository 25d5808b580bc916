//! A gzipped tar file whose bytes depend on nothing but the files' names, contents and run bits.

use std::fs;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use flate2::{Compression, GzBuilder};
use sha2::{Digest, Sha256};

use super::PackedFiles;
use crate::base::digest;
use crate::base::error::{Error, IoContext, Result};
use crate::syntax::emit::Content;

/// The start of 1980. Some tools take a file from 1970 for one that has no time.
const DEFAULT_TIME: u64 = 315_532_800;

/// The time of every entry, in seconds since 1970.
pub fn time() -> Result<u64> {
    let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_TIME);
    };
    let seconds = text.to_str().and_then(|text| text.parse().ok());
    seconds.ok_or_else(|| Error::Usage(format!("SOURCE_DATE_EPOCH is `{}`, not a number of seconds", text.display())))
}

/// Puts the files in the folder `top` of a new archive, and returns its SHA-256.
pub(super) fn write(archive: &Path, top: &str, files: &PackedFiles, modified: u64) -> Result<String> {
    let created = BufWriter::new(fs::File::create(archive).cannot("create", archive)?);
    let mut tar = tar::Builder::new(GzBuilder::new().write(created, Compression::default()));
    for (path, file) in files {
        let mut append = |size: u64, bytes: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(if file.executable { 0o755 } else { 0o644 });
            header.set_mtime(modified);
            header.set_uid(0);
            header.set_gid(0);
            let mut bytes = bytes.take(size);
            tar.append_data(&mut header, format!("{top}/{path}"), &mut bytes)?;
            if bytes.limit() == 0 { Ok(()) } else { Err(io::Error::other("it changed while it was read")) }
        };
        match &file.content {
            Content::Text(text) => append(text.len() as u64, &mut text.as_bytes()).cannot("write", archive)?,
            Content::Copy(from) => {
                fs::File::open(from).and_then(|mut it| append(it.metadata()?.len(), &mut it)).cannot("pack", from)?;
            }
            Content::Framed(..) | Content::Entries(_) => return Err(Error::Bug(format!("{path} is not a whole file"))),
        }
    }
    tar.into_inner().and_then(|gzip| gzip.finish()?.flush()).cannot("write", archive)?;
    sha256(archive).cannot("read", archive)
}

/// Of every byte, unlike the hashes of the output's manifest, which skip line ends.
fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (BufReader::new(fs::File::open(path)?), Sha256::new());
    while let chunk @ [_, ..] = file.fill_buf()? {
        hasher.update(chunk);
        let count = chunk.len();
        file.consume(count);
    }
    Ok(digest::hex(&hasher.finalize()))
}
