//! Standard output and error. A reader that went away, as `head` does, is no failure.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

use crate::error::{IoContext, Result};

static LOST: OnceLock<ErrorKind> = OnceLock::new();

pub fn print(text: &str) {
    let mut stdout = io::stdout().lock();
    let error = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).err();
    if let Some(kind) = error.map(|error| error.kind()).filter(|kind| *kind != ErrorKind::BrokenPipe) {
        LOST.get_or_init(|| kind);
    }
}

/// Fails when some output could not be written: a report that a full disk cut short must not pass for a whole one.
pub fn finish() -> Result<()> {
    LOST.get().map_or(Ok(()), |kind| Err(io::Error::from(*kind))).cannot("write to", "standard output".as_ref())
}

pub fn eprint(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn stderr_has_colour() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
